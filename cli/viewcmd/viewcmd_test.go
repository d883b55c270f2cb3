package viewcmd

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

const quick = "-config fading -set trace.vms=5000 -set eval.episodes=10 -policy best-fit "

func run(t testing.TB, args string) (warnings string, err error) {
	var stderr strings.Builder
	err = Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: io.Discard, Err: &stderr}, strings.Fields(args)...)
	return stderr.String(), err
}

func TestPageOpensOnTheEpisodeAskedFor(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"":            `"recordings":[{"start":3000,`,
		"-start 3179": `"recordings":[{"start":3179,`,
		"-start 7":    `"recordings":[{"start":7,`,
		"-no-spread":  `"recordings":[{"start":3000,`,
	} {
		envtest.Must(run(t, quick+"-out page.html "+args))(t)
		if page := envtest.Must(os.ReadFile("page.html"))(t); !strings.Contains(string(page), want) {
			t.Errorf("%q: the page lacks %s", args, want)
		}
	}
}

func TestTraceTooShortToEvaluateIsStillShown(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("tiny.csv", []byte("vmid,cpu,mem,at,lt\na,1,2,0,5\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	warnings := envtest.Must(run(t, "-config fading -trace tiny.csv -policy first-fit -out page.html"))(t)
	if _, err := os.Stat("page.html"); err != nil || !strings.Contains(warnings, "no spread") {
		t.Errorf("got %v and %q", err, warnings)
	}
}

func TestBadInputIsExplainedAndWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"-config fading":                   "name a policy",
		quick + "-policy best-fat":         "best-fit",
		quick + "-start 5000":              "from 0 to 4999",
		quick + "-start soon":              "number of a VM",
		quick + "-start worst -no-spread":  "needs the spread",
		quick + "-port 8080":               "give one of them",
		quick + "-episodes absent.csv":     "absent.csv",
		quick + "runs":                     "put -policy before it",
		quick + "-plan plan.csv":           "does not go with -plan",
		quick + "-set eval.past=first-fit": "only a fleet",
		"-config fleet -set trace.vms=2000 -set eval.past=first-fit -policy best-fit -start 5": "cannot start at VM 5",
		"-config fleet -plan plan.csv": "give -state",
		"absent":                       "directory of runs",
		".":                            "found no run",
	} {
		if _, err := run(t, args+" -out page.html"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
		if left := envtest.Must(os.ReadDir("."))(t); len(left) > 0 {
			t.Fatalf("%s: it left %v", args, left)
		}
	}
}

func TestPlanMustSuitItsState(t *testing.T) {
	t.Chdir(t.TempDir())
	const state = "vm,pm,node,cpu,mem,gpu,cards\na,left,0,30,4,0.5,0\nb,right,0,30,4,0.6,0\n"
	for rows, want := range map[string]string{
		"":                                      "",
		"a,left,0,right,1,3":                    "",
		"a,left,0,right,1,2\na,right,1,left,0,": "",
		"c,left,0,right,1,":                     `plan.csv:2: vm: the state has no VM "c"`,
		"a,right,0,left,1,":                     "is on PM left",
		"a,left,0,middle,0,":                    "middle",
		"a,left,0,right,2,":                     "no node 2",
		"a,left,0,right,0,":                     "cannot be moved",
		"a,left,0,right,1,0":                    "cannot be moved",
	} {
		plan := "vm,from_pm,from_node,to_pm,to_node,cards\n" + rows
		if err := cmp.Or(os.WriteFile("state.csv", []byte(state), 0o666), os.WriteFile("plan.csv", []byte(plan), 0o666)); err != nil {
			t.Fatal(err)
		}
		_, err := run(t, "-config fleet -set cluster_args.GPU=2 -state state.csv -plan plan.csv -out page.html")
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", rows, err, want)
		}
	}
	if _, err := run(t, "-config fleet -state state.csv -plan plan.csv -out plan.csv"); err == nil || !strings.Contains(err.Error(), "-out") {
		t.Errorf("writing over the plan gives %v", err)
	}
}

// BenchmarkFiftyPMs writes the page of two policies on 50 PMs, with the spread of results.
func BenchmarkFiftyPMs(b *testing.B) {
	b.Chdir(b.TempDir())
	for b.Loop() {
		envtest.Must(run(b, "-config recovering -set cluster_args.N=50 -policy pack-balance -policy best-fit -out page.html"))(b)
	}
}

func TestWithoutOutItServesAtThePrintedAddress(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stdout, printed := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		err := Command(experiment.Builtin()).Run(ctx, cli.Console{Out: printed, Err: io.Discard}, strings.Fields(quick+"-start worst")...)
		printed.CloseWithError(err)
		stopped <- err
	}()
	address := envtest.Must(bufio.NewReader(stdout).ReadString('\n'))(t)
	response := envtest.Must(http.Get(strings.TrimSpace(address)))(t)
	defer response.Body.Close()
	if page := envtest.Must(io.ReadAll(response.Body))(t); !strings.Contains(string(page), `"served":true`) {
		t.Errorf("got %.200s", page)
	}
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
