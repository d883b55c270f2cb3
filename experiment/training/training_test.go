package training

import (
	"bytes"
	"errors"
	"image/png"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
)

func TestTheExportedPolicyIsTheBestOnValidation(t *testing.T) {
	for scenario, best := range map[string]func([]float64) float64{"env_args={}": slices.Max[[]float64], "env_args={allow_release: true, wait: true}": slices.Min[[]float64]} {
		o := options(t, t.TempDir(), scenario, "agent.learning_rate=0.3")
		summary := envtest.Must(Run(t.Context(), o))(t)
		var scores []float64
		for _, point := range summary.Curve {
			scores = append(scores, point.Validation)
		}
		p := envtest.Must(policy.Load(experiment.PolicyPath(o.Dir)))(t)
		score := evaluation.MeasureOf(&o.Sim.Scenario).Score(envtest.Run(t, o.Sim, p, o.Sim.WholeEpisodes(o.Sim.Trace.Splits().Validation, 6)...))
		if score != best(scores) || summary.Validation != score || slices.Min(scores) == slices.Max(scores) || !p.Info.Synthetic {
			t.Errorf("%s: the policy scores %v and the curve is %v", scenario, score, scores)
		}
		if saved := envtest.Must(ReadSummary(o.Dir))(t); saved.Steps < 12000 || saved.Seconds <= 0 || len(timeless(t, o.Dir)) != len(scores)+1 {
			t.Errorf("%s: the summary is %+v", scenario, saved)
		}
		envtest.Must(png.DecodeConfig(bytes.NewReader(read(t, o.Dir, curveFile))))(t)
	}
}

func TestARewardAgainstTheObjectiveNeedsKeepLast(t *testing.T) {
	trained := envtest.Must(Run(t.Context(), options(t, t.TempDir())))(t)
	for keep, wantFirst := range map[string]bool{"best": true, "last": false} {
		var log strings.Builder
		o := options(t, t.TempDir(), "agent.reward=spread", "agent.learning_rate=0.3", "train.init="+trained.Dir, "train.keep="+keep)
		o.Log, o.Registry.Rewards["spread"] = &log, func(step *env.Transition) float64 { return step.Cluster.Free(step.Action)[trace.CPU].Float() }
		summary := envtest.Must(Run(t.Context(), o))(t)
		if (summary.BestSteps == 0) != wantFirst || (summary.BestSteps == summary.Steps) == wantFirst || strings.Contains(log.String(), "train.keep") != wantFirst {
			t.Errorf("%s keeps step %d:\n%s", keep, summary.BestSteps, &log)
		}
	}
}

func TestTheSavedConfigRepeatsARunOnAnyCoresAndAnyTestSplit(t *testing.T) {
	first := options(t, t.TempDir())
	envtest.Must(Run(t.Context(), first))(t)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	c := envtest.Must(config.Parse(first.Registry.Algorithms, ConfigFile, read(t, first.Dir, ConfigFile)))(t)
	altered := envtest.Must(c.Trace.Read())(t)
	for i := altered.Splits().Test.Start; i < len(altered.VMs); i++ {
		altered.VMs[i].Flavor = 0
	}
	second := Options{Config: c, Sim: envtest.Must(c.SimulatorOn(altered))(t), Registry: first.Registry, Dir: t.TempDir()}
	envtest.Must(Run(t.Context(), second))(t)
	if !bytes.Equal(read(t, first.Dir, experiment.PolicyFile), read(t, second.Dir, experiment.PolicyFile)) {
		t.Error("the policies differ")
	}
}

func TestEveryLearnerResumesExactly(t *testing.T) {
	for _, algorithm := range experiment.Builtin().Algorithms {
		t.Run(algorithm.Name, func(t *testing.T) {
			t.Parallel()
			sets := []string{"agent=" + algorithm.Name}
			if slices.Contains(algorithm.Only, "fleet") {
				sets = append(sets, "env_args.allow_release=true", "env_args.fleet=true", "agent.requests=500")
			}
			// One round shows how many steps make a few of them.
			probe := options(t, "", sets...)
			learner := envtest.Must(probe.Config.Agent.Settings.NewLearner(agents.Task{Sim: probe.Sim, Steps: 1}))(t)
			probe.Config.Train.Steps = max(4*envtest.Must(learner.Learn())(t).Steps, 24_000)
			whole, broken := probe, probe
			whole.Dir, broken.Dir = t.TempDir(), t.TempDir()
			envtest.Must(Run(t.Context(), whole))(t)
			interrupt(t, broken, probe.Config.Train.Steps/3)
			paused := len(read(t, broken.Dir, checkpointFile))
			envtest.Must(Run(t.Context(), broken.resumed()))(t)
			if !bytes.Equal(read(t, whole.Dir, experiment.PolicyFile), read(t, broken.Dir, experiment.PolicyFile)) || !slices.Equal(timeless(t, whole.Dir), timeless(t, broken.Dir)) {
				t.Errorf("the runs differ:\n%v\n%v", timeless(t, whole.Dir), timeless(t, broken.Dir))
			}
			if finished := len(read(t, broken.Dir, checkpointFile)); finished >= paused {
				t.Errorf("the finished checkpoint has %d bytes and the paused one %d", finished, paused)
			}
		})
	}
}

func TestResumeForgetsWhatCameAfterTheCheckpoint(t *testing.T) {
	o := options(t, t.TempDir())
	interrupt(t, o, 5000)
	old := read(t, o.Dir, checkpointFile)
	envtest.Must(Run(t.Context(), o.resumed()))(t)
	want, metrics := contents(t, o.Dir), timeless(t, o.Dir)
	if err := os.WriteFile(filepath.Join(o.Dir, checkpointFile), old, 0o666); err != nil {
		t.Fatal(err)
	}
	envtest.Must(Run(t.Context(), o.resumed()))(t)
	got := contents(t, o.Dir)
	if got[experiment.PolicyFile] != want[experiment.PolicyFile] || len(got[EventsFile+".000002"]) != len(want[EventsFile+".000001"]) || got[EventsFile] != want[EventsFile] || !slices.Equal(timeless(t, o.Dir), metrics) {
		t.Errorf("the metrics are\n%s", got[MetricsFile])
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	dir := t.TempDir()
	o := options(t, dir)
	interrupt(t, o, 5000)
	before := contents(t, dir)
	edited := o
	edited.Sim = envtest.Must(o.Config.SimulatorOn(trace.Synthesize(9, 6000)))(t)
	for want, other := range map[string]Options{
		"already holds a run":                   o,
		"train.seed was 1 and is now 2":         options(t, dir, "train.seed=2").resumed(),
		"agent.gamma was":                       options(t, dir, "agent.gamma=0.123").resumed(),
		"agent.name was a2c and is now dqn":     options(t, dir, "agent=dqn").resumed(),
		"requests in the trace synthetic have ": edited.resumed(),
	} {
		_, err := Run(t.Context(), other)
		wantError(t, err, want)
	}
	if !maps.Equal(contents(t, dir), before) {
		t.Error("the directory changed")
	}
	o.Dir = filepath.Dir(dir)
	_, err := Run(t.Context(), o.resumed())
	wantError(t, err, "is not empty")
}

func TestASecondRunFindsTheDirectoryInUse(t *testing.T) {
	o := options(t, t.TempDir())
	var second error
	envtest.Must(Run(t.Context(), o.hooked(func(round int, _ *agents.Progress) {
		if round == 1 {
			_, second = Run(t.Context(), o.resumed())
		}
	})))(t)
	wantError(t, second, "in use by another process")
}

func TestEachRunGetsANewDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, want := range []string{"fading-a2c-1", "fading-a2c-1-2"} {
		if got := envtest.Must(Run(t.Context(), options(t, "", "train.steps=1")))(t).Dir; got != filepath.Join("runs", want) {
			t.Errorf("got %s", got)
		}
	}
}

func TestNaNStopsTheRunAndKeepsThePolicy(t *testing.T) {
	badLoss := options(t, t.TempDir()).hooked(func(round int, p *agents.Progress) {
		if round == 2 {
			p.Loss = math.NaN()
		}
	})
	badWeight := options(t, t.TempDir())
	badWeight.Config.Agent.Settings = &counter{Spoil: true}
	for want, o := range map[string]Options{"the loss is NaN": badLoss, "a weight is NaN": badWeight} {
		_, err := Run(t.Context(), o)
		wantError(t, err, want)
		envtest.Must(policy.Load(experiment.PolicyPath(o.Dir)))(t)
		if _, unfinished := ReadSummary(o.Dir); !errors.Is(err, ErrDiverged) || !errors.Is(unfinished, os.ErrNotExist) {
			t.Errorf("got %v, and %v for the summary", err, unfinished)
		}
	}
}

func TestInitStartsWhereTheOtherRunEnded(t *testing.T) {
	first := envtest.Must(Run(t.Context(), options(t, t.TempDir())))(t)
	second := envtest.Must(Run(t.Context(), options(t, t.TempDir(), "train.seed=2", "train.init="+first.Dir)))(t)
	if second.Curve[0].Validation != first.Validation || first.Curve[0].Validation == first.Validation {
		t.Errorf("the curves are %v and %v", first.Curve, second.Curve)
	}
}

func TestARemixChangesTrainingButNotValidationAndResumesExactly(t *testing.T) {
	plain := envtest.Must(Run(t.Context(), options(t, t.TempDir())))(t)
	whole, broken := options(t, t.TempDir(), "train.remix=20000"), options(t, t.TempDir(), "train.remix=20000")
	remixed := envtest.Must(Run(t.Context(), whole))(t)
	if remixed.Curve[1].Loss == plain.Curve[1].Loss || !bytes.Equal(read(t, plain.Dir, "baselines.csv"), read(t, whole.Dir, "baselines.csv")) {
		t.Errorf("the curves are %v and %v", plain.Curve, remixed.Curve)
	}
	interrupt(t, broken, 5000)
	envtest.Must(Run(t.Context(), broken.resumed()))(t)
	if !slices.Equal(timeless(t, whole.Dir), timeless(t, broken.Dir)) {
		t.Error("the resumed run differs")
	}
}

func TestAFullDiskDamagesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	whole, o := options(t, t.TempDir()), options(t, t.TempDir(), "train.checkpoint_seconds=0")
	envtest.Must(Run(t.Context(), whole))(t)
	for _, name := range []string{checkpointFile, MetricsFile} {
		_, err := Run(t.Context(), o.resumed().hooked(func(round int, _ *agents.Progress) {
			if round == 1 {
				envtest.Must(0, os.Symlink("/dev/full", filepath.Join(o.Dir, name+".partial")))(t)
			}
		}))
		wantError(t, err, name+": no space left on device")
	}
	envtest.Must(Run(t.Context(), o.resumed()))(t)
	names := strings.Join(slices.Collect(maps.Keys(contents(t, o.Dir))), " ")
	if !bytes.Equal(read(t, whole.Dir, experiment.PolicyFile), read(t, o.Dir, experiment.PolicyFile)) || strings.Contains(names, "partial") {
		t.Errorf("the policy differs, or a part is left among %s", names)
	}
}
