package tracecmd

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/experiment"
)

const (
	sample       = "vmid,cpu,mem,at,lt\na,2,4,0,60\nb,2,4,30,\nc,0.5,1,90,10\n"
	sampleSHA256 = "20aa246492a3c5b87ef65bde4aaa7209df819ab03b68f9be25e79507340529a9"
)

// inSampleDir moves to an empty directory that holds sample.csv.
func inSampleDir(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFile(t, "sample.csv", sample)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// expect runs a command line and checks that its output, warnings and error hold each wanted text.
func expect(t *testing.T, line string, fails bool, wanted ...string) string {
	t.Helper()
	var out strings.Builder
	err := Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &out, Err: &out}, strings.Fields(line)...)
	if (err != nil) != fails {
		t.Fatalf("%s: got error %v", line, err)
	}
	if err != nil {
		out.WriteString(err.Error())
	}
	for _, want := range wanted {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s: no %q in\n%s", line, want, &out)
		}
	}
	return out.String()
}

func TestStatsGivesFlavoursLifetimesAndPeakLoad(t *testing.T) {
	inSampleDir(t)
	expect(t, "stats -format csv sample.csv", false, "\nall,,,3,1,1,10,10,60,60\n", "\n\"2 cores, 4 GB\",2,4,2,0.6666666666666666,1,60,60,60,60\n")
	expect(t, "stats sample.csv -plot plot.svg", false, "sample: 3 VMs in 1.5 minutes", "Peak load: 4 cores, 8 GB.")
	if plot, _ := os.ReadFile("plot.svg"); !strings.Contains(string(plot), "sample: lifetimes") {
		t.Error("the plot has no panel of lifetimes")
	}
	expect(t, "stats sample.csv -set trace.load=3", false, "9 VMs")
}

func TestOneVMThatIsNeverDeletedCanBePlotted(t *testing.T) {
	inSampleDir(t)
	writeFile(t, "one.csv", "cpu,mem,gpu,at,lt\n0,1,1,0,\n")
	expect(t, "stats one.csv -plot plot.svg", false, "0 cores, 1 GB, 1 GPU", "warning: one: no VM is ever deleted")
}

func TestConvertMapsColumnsAndKeepsTheRequests(t *testing.T) {
	inSampleDir(t)
	writeFile(t, "own.csv", "name;milli;mem;start;end\nc;500;1;90;100\na;2000;4;0;60\nb;2000;4;30;\n")
	writeFile(t, "own.yaml", "trace: {cpu: {column: milli, per: 1000}}")
	expect(t, "convert -config own.yaml -layout events -out events.csv.gz own.csv", false, "warning: own: rows earlier")
	if got := expect(t, "convert events.csv.gz", false); got != sample {
		t.Errorf("got\n%s", got)
	}
}

func TestAFileIsReplacedOnlyWithForce(t *testing.T) {
	inSampleDir(t)
	expect(t, "synth -vms 10 -out sample.csv", true, "-force")
	expect(t, "convert -out sample.csv sample.csv", true, "-force")
	expect(t, "convert -force -out sample.csv absent.csv", true, "absent.csv")
	expect(t, "stats sample.csv", false, "sample: 3 VMs")
	expect(t, "synth -force -vms 10 -out sample.csv", false)
	expect(t, "stats sample.csv", false, "sample (synthetic): 10 VMs")
}

func TestBadArgumentsAreExplained(t *testing.T) {
	expect(t, "synth -vms 0", true, "from 1 to")
	expect(t, "synth -layout event", true, "events")
	expect(t, "convert", true, "name a trace")
	expect(t, "stats a.csv b.csv", true, "one trace at a time")
}

func TestAFetchedTraceIsUsedByName(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, sample) }))
	entries := catalog.Entries
	t.Cleanup(func() { server.Close(); catalog.Entries = entries })
	catalog.Entries = []catalog.Entry{{Name: "tiny", About: "three VMs", Licence: "CC0", URL: server.URL, SHA256: sampleSHA256}}

	expect(t, "fetch", false, "three VMs")
	expect(t, "fetch tinny", true, "tiny")
	expect(t, "stats tiny", true, "vmsched trace fetch tiny")
	expect(t, "fetch tiny", false, "Licence: CC0")
	expect(t, "stats -trace tiny", false, "tiny: 3 VMs")
}

func TestColumnsSaysWhatWasTakenAndWhatWasLeft(t *testing.T) {
	inSampleDir(t)
	writeFile(t, "own.csv", "Name,vCPUs,RAM (MB),rdma,Owner,Start,End\na,2,4096,3,me,0,60\n")
	writeFile(t, "hosts.csv", "Host,Cores,Memory,Rack\nh,8,32,r1\n")
	expect(t, "stats -columns -nodes hosts.csv -set trace.extra.rdma=rdma -plot plot.svg own.csv", false,
		`hosts.csv: took "Host" for id, "Cores" for cpu, "Memory" for mem; left "Rack"`,
		`own: took "Name" for id, "vCPUs" for cpu, "RAM (MB)" for mem, "rdma" for extra.rdma, "Start" for time, "End" for release; left "Owner"`,
		"Peak load: 2 cores, 4 GB, 3 rdma.")
}
