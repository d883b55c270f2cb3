package jobs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
)

func planned(t *testing.T, assignments ...string) Job {
	t.Helper()
	p := &Planner{Registry: experiment.Builtin()}
	return envtest.Must(p.Job("job", configtest.Load(t, p.Registry, append([]string{"agent=a2c"}, assignments...)...)))(t)
}

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	envtest.Must(0, os.WriteFile(path, []byte(text), 0o666))(t)
	return path
}

func TestAKeyChangesWithContentAndNotWithPlace(t *testing.T) {
	const requests = "cpu,mem,at,lt\n1,2,0,5\n"
	key := func(trace, init string, more ...string) string {
		return planned(t, append(more, "trace="+file(t, "t.csv", trace), "train.init="+file(t, "p", init))...).Key
	}
	first := key(requests, "weights")
	if key(strings.ReplaceAll(requests, "\n", "\r\n"), "weights", "eval.episodes=3", "train.checkpoint_seconds=1") != first {
		t.Error("the key depends on what cannot change the result")
	}
	for change, other := range map[string]string{
		"trace": key(requests+"1,2,3,4\n", "weights"), "init": key(requests, "other weights"),
		"seed": key(requests, "weights", "train.seed=2"), "load": key(requests, "weights", "trace.load=2"), "gamma": key(requests, "weights", "agent.gamma=0.1"),
	} {
		if other == first {
			t.Errorf("the key ignores the %s", change)
		}
	}
}

func TestNamesStayInTheirDirectory(t *testing.T) {
	for label, want := range map[string]string{"../../a b/c:": "a-b-c", "..": "unnamed", "-rf": "rf", strings.Repeat("x", 300): strings.Repeat("x", 80)} {
		if got := safeName(label); got != want {
			t.Errorf("%q gives %q", label, got)
		}
	}
}

// counting is an Executor that notes how many jobs it is given.
type counting struct {
	*Planner
	given int
}

func (c *counting) Execute(ctx context.Context, jobs []Job, out string, done func(Job, error)) error {
	c.given = len(jobs)
	return c.Planner.Execute(ctx, jobs, out, done)
}

func TestAFailureStopsNoOtherJobAndOnlyItRunsAgain(t *testing.T) {
	jobs := []Job{planned(t, "agent.reward=none"), planned(t), planned(t), planned(t, "train.seed=2")}
	executor, out := &counting{Planner: &Planner{Registry: experiment.Builtin()}}, t.TempDir()
	for _, want := range []int{3, 1} {
		var failures Failures
		if err := Run(t.Context(), executor, jobs, out, io.Discard); !errors.As(err, &failures) || len(failures) != 1 || executor.given != want {
			t.Fatalf("%d jobs ran, want %d: %v", executor.given, want, err)
		}
	}
	if seed := envtest.Must(jobs[3].Summary(out))(t).Seed; seed != 2 {
		t.Errorf("the seed is %d", seed)
	}
}

func TestAnInterruptionIsNoFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Run(ctx, &Planner{Registry: experiment.Builtin()}, []Job{planned(t)}, t.TempDir(), io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedJobIsMendedOrTrainedAgain(t *testing.T) {
	job, out := planned(t, "train.steps=2000"), t.TempDir()
	path := func(name string) string { return filepath.Join(out, job.Name, name) }
	run := func() []byte {
		envtest.Must(0, Run(t.Context(), &Planner{Registry: experiment.Builtin()}, []Job{job}, out, io.Discard))(t)
		return envtest.Must(os.ReadFile(path(experiment.PolicyFile)))(t)
	}
	const checkpoint = "checkpoint.safetensors"
	want := run()
	for name, damage := range map[string]func() error{
		"policy": func() error { return os.Truncate(path(experiment.PolicyFile), 100) },
		"checkpoint": func() error {
			return errors.Join(os.Remove(path(training.SummaryFile)), os.Truncate(path(checkpoint), 100))
		},
		"missing checkpoint": func() error { return errors.Join(os.Remove(path(training.SummaryFile)), os.Remove(path(checkpoint))) },
	} {
		envtest.Must(0, damage())(t)
		if !bytes.Equal(run(), want) {
			t.Errorf("%s: the policy differs", name)
		}
	}
}
