package training

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
)

// hook is called after each round of a learner, with the rounds that this process has run.
type hook func(round int, progress *agents.Progress)

type hookedSettings struct {
	agents.Settings `yaml:",inline"`
	hook            hook
}

type hookedLearner struct {
	agents.Learner
	hook   hook
	rounds int
}

func (s hookedSettings) NewLearner(task agents.Task) (agents.Learner, error) {
	learner, err := s.Settings.NewLearner(task)
	return &hookedLearner{Learner: learner, hook: s.hook}, err
}

func (l *hookedLearner) Learn() (agents.Progress, error) {
	progress, err := l.Learner.Learn()
	l.rounds++
	l.hook(l.rounds, &progress)
	return progress, err
}

// options returns a tiny run of A2C in dir.
func options(t testing.TB, dir string, assignments ...string) Options {
	t.Helper()
	registry := experiment.Builtin()
	c := configtest.Load(t, registry, append([]string{"agent=a2c"}, assignments...)...)
	return Options{Config: c, Sim: envtest.Must(c.Simulator())(t), Registry: registry, Dir: dir}
}

func (o Options) resumed() Options {
	o.Resume = true
	return o
}

func (o Options) hooked(h hook) Options {
	c := *o.Config
	c.Agent.Settings = hookedSettings{c.Agent.Settings, h}
	o.Config = &c
	return o
}

// interrupt cancels a run once it has trained on some steps.
func interrupt(t testing.TB, o Options, steps int64) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, o.hooked(func(_ int, p *agents.Progress) {
		if p.Steps >= steps {
			cancel()
		}
	}))
	wantError(t, err, "continue with -resume")
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q", err, text)
	}
}

func read(t testing.TB, dir, name string) []byte {
	t.Helper()
	return envtest.Must(os.ReadFile(filepath.Join(dir, name)))(t)
}

// contents returns every file of a directory.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, entry := range envtest.Must(os.ReadDir(dir))(t) {
		if entry.Name() != lockFile {
			files[entry.Name()] = string(read(t, dir, entry.Name()))
		}
	}
	return files
}

// timeless returns metrics.csv without its seconds.
func timeless(t testing.TB, dir string) (rows []string) {
	for line := range strings.Lines(string(read(t, dir, MetricsFile))) {
		cells := strings.SplitN(line, ",", 3)
		rows = append(rows, cells[0]+","+cells[2])
	}
	return rows
}

// counter is a learner whose state never changes its form. Its loss is the sum of its past rounds.
type counter struct {
	Spoil bool `yaml:"spoil"` // its weights become NaN in the second round

	policy *policy.Policy
	rounds []int32
	steps  int64
}

func (*counter) Validate() error { return nil }

func (c *counter) NewLearner(task agents.Task) (agents.Learner, error) {
	learner, err := experiment.Builtin().Algorithms[0].Defaults().NewLearner(task)
	if err != nil {
		return nil, err
	}
	return &counter{Spoil: c.Spoil, policy: learner.Policy()}, nil
}

func (c *counter) Learn() (agents.Progress, error) {
	c.rounds, c.steps = append(c.rounds, int32(len(c.rounds)+1)), c.steps+1000
	if c.Spoil && len(c.rounds) == 2 {
		c.policy.Network.Params[0] = float32(math.NaN())
	}
	progress := agents.Progress{Steps: c.steps}
	for _, round := range c.rounds {
		progress.Loss += float64(round)
	}
	return progress, nil
}

func (c *counter) Policy() *policy.Policy { return c.policy }

func (c *counter) Sync(a agents.Archive) {
	a.Sync("rounds", &c.rounds)
	a.Sync("steps", &c.steps)
}
