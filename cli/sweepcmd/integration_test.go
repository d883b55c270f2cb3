//go:build integration

package sweepcmd

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

const (
	anyPort   = "127.0.0.1:0"
	sweepJobs = 6
	tiny      = "set: {trace: requests.csv, train: {steps: 60000, validations: 2, validation_episodes: 20}, eval.episodes: 20}\n"
	search    = "scenarios: recovering\nseeds: [1, 2, 3]\ngrid: {agent.name: [a2c, dqn]}\n"
)

// save writes a sweep or a benchmark beside a trace made from seed, and returns its file.
func save(t *testing.T, seed uint64, text string) string {
	var requests strings.Builder
	if err := trace.Synthesize(seed, 20_000).Write(&requests, trace.RowForm); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string]string{"requests.csv": requests.String(), "file.yaml": tiny + text} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "file.yaml")
}

// example is a sweep, with what it gives on one machine.
type example struct{ file, want string }

func newExample(t *testing.T, seed uint64) example {
	file, out := save(t, seed, search), t.TempDir()
	start(t, "sweep", "-config", file, "-out", out).exits(0)
	e := example{file, fingerprint(t, out)}
	if n := strings.Count(e.want, "policy.safetensors"); n != sweepJobs {
		t.Fatalf("the local sweep has %d policies", n)
	}
	return e
}

func (e example) submit(t *testing.T, out string, flags ...string) *process {
	return start(t, append([]string{"sweep", "-config", e.file, "-out", out}, flags...)...)
}

// check waits for a submitter, which must count every job once and write what the local sweep did.
func (e example) check(submitter *process, out string) {
	submitter.Helper()
	submitter.exits(0)
	counts := regexp.MustCompile(`(\d+/\d+), \S+ done`).FindAllStringSubmatch(submitter.output(), -1)
	if want := fmt.Sprintf("%d/%[1]d", sweepJobs); len(counts) == 0 || counts[len(counts)-1][1] != want {
		submitter.Errorf("the count of jobs did not end at %s", want)
	}
	if got := fingerprint(submitter.T, out); got != e.want {
		submitter.Errorf("got:\n%swant:\n%s", got, e.want)
	}
}

func TestWorkersGiveWhatOneMachineGives(t *testing.T) {
	t.Parallel()
	e := newExample(t, 1)
	for name, test := range map[string]func(*testing.T, example, string){
		"three workers":                      threeWorkers,
		"a worker is killed in mid-job":      killedWorker,
		"the server is killed and restarted": killedServer,
		"the server comes back empty":        emptiedServer,
		"a worker cannot write":              fullWorker,
		"the submitter is killed":            killedSubmitter,
		"a listening submitter is killed":    killedListener,
		"two submitters share the workers":   twoSubmitters,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, e, t.TempDir())
		})
	}
}

func threeWorkers(t *testing.T, e example, out string) {
	url := serve(t, anyPort, t.TempDir()).url()
	workers := []*process{worker(t, url), worker(t, url), worker(t, url)}
	e.check(e.submit(t, out, "-nats", url), out)
	if finished(workers...) != sweepJobs || min(finished(workers[0]), finished(workers[1]), finished(workers[2])) == 0 {
		t.Error("the workers did not share the jobs, each run once")
	}
	status := start(t, "sweep", "status", "-nats", url)
	status.exits(0)
	if !strings.Contains(status.output(), "Jobs waiting: 0. Jobs taken: 0. Workers: 3.") {
		t.Error("the status is wrong")
	}
}

func killedWorker(t *testing.T, e example, out string) {
	url := serve(t, anyPort, t.TempDir()).url()
	doomed, submitter := worker(t, url), e.submit(t, out, "-nats", url)
	doomed.await(`training .*\n$`)
	doomed.kill()
	if strings.Count(doomed.output(), " training ") == finished(doomed) {
		t.Fatal("the worker was not killed in mid-job")
	}
	worker(t, url)
	e.check(submitter, out)
}

func killedServer(t *testing.T, e example, out string) {
	store := t.TempDir()
	server := serve(t, anyPort, store)
	url := server.url()
	w, submitter := worker(t, url), e.submit(t, out, "-nats", url)
	w.await(`(?s)finished.*training`)
	server.kill()
	w.await("lost the NATS server")
	serve(t, url, store)
	e.check(submitter, out)
}

func emptiedServer(t *testing.T, e example, out string) {
	server := serve(t, anyPort, t.TempDir())
	url := server.url()
	w, submitter := worker(t, url), e.submit(t, out, "-nats", url)
	w.await(`(?s)finished.*training`)
	server.kill()
	serve(t, url, t.TempDir())
	e.check(submitter, out)
}

// fullWorker stands for a full disk with a limit on the size of one worker's files.
func fullWorker(t *testing.T, e example, out string) {
	url := serve(t, anyPort, t.TempDir()).url()
	launch(t, exec.Command("sh", "-c", `ulimit -f 64 && exec "$0" worker -nats "$1" -dir .`, program, url)).await("ready for jobs")
	submitter := e.submit(t, out, "-nats", url)
	submitter.await("cannot run jobs.*file too large")
	worker(t, url)
	e.check(submitter, out)
}

func killedSubmitter(t *testing.T, e example, out string) {
	url := serve(t, anyPort, t.TempDir()).url()
	w, first := worker(t, url), e.submit(t, out, "-nats", url)
	first.await(` done`)
	first.kill()
	w.await(`(?s)(finished.*){3}`) // results arrive while nobody listens
	e.check(e.submit(t, out, "-nats", url), out)
	if n := finished(w); n != sweepJobs {
		t.Errorf("%d jobs were trained %d times", sweepJobs, n)
	}
}

func killedListener(t *testing.T, e example, out string) {
	first := e.submit(t, out, "-listen", anyPort)
	url := first.url()
	worker(t, url)
	first.await(` done`)
	first.kill()
	e.check(e.submit(t, out, "-listen", url), out)
}

func twoSubmitters(t *testing.T, e example, out string) {
	other, otherOut := newExample(t, 2), t.TempDir()
	url := serve(t, anyPort, t.TempDir()).url()
	a, b := e.submit(t, out, "-nats", url), other.submit(t, otherOut, "-nats", url)
	a.await("submitting")
	b.await("submitting")
	worker(t, url)
	worker(t, url)
	e.check(a, out)
	other.check(b, otherOut)
}

func TestAJobThatAlwaysFailsIsReportedAndBlocksNothing(t *testing.T) {
	t.Parallel()
	file, out := save(t, 1, `scenarios: fading
seeds: 1
grid: {agent.name: a2c, train.init: [requests.csv, ""]}`), t.TempDir()
	submitter := start(t, "sweep", "-config", file, "-out", out, "-listen", anyPort)
	w := worker(t, submitter.url())
	submitter.exits(1)
	if !regexp.MustCompile(`1 of the jobs failed:\n.*train.init.*after 3 tries`).MatchString(submitter.output()) {
		t.Error("the failure is not reported")
	}
	if got := fingerprint(t, out); finished(w) != 1 || !strings.Contains(got, "best.yaml") {
		t.Errorf("the sound job gave:\n%s", got)
	}
}

func TestTheBenchmarkOnWorkersIsThatOfEval(t *testing.T) {
	t.Parallel()
	file, local, out := save(t, 1, "scenarios: [fading]\nlearners: [a2c]\nseeds: [1, 2]"), t.TempDir(), t.TempDir()
	start(t, "eval", "-benchmark", file, "-out", local).exits(0)
	submitter := start(t, "sweep", "-benchmark", file, "-out", out, "-listen", anyPort)
	w := worker(t, submitter.url())
	submitter.exits(0)
	if got, want := fingerprint(t, out), fingerprint(t, local); got != want || finished(w) != 2 {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestTrainAndEvalDoNotBuildNATS(t *testing.T) {
	t.Parallel()
	packages := string(envtest.Must(exec.Command("go", "list", "-deps", "../../train", "../../eval").Output())(t))
	if !strings.Contains(packages, "experiment/jobs") || strings.Contains(packages, "nats-io") {
		t.Errorf("they import:\n%s", packages)
	}
}
