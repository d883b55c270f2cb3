package training

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy/features"
)

var update = flag.Bool("update", false, "write the checkpoints in testdata, for a new format version")

const keptCheckpoint = "checkpoint-v1.safetensors"

// counterRun depends on no built-in learner's state, and not on the shape of the synthetic trace.
func counterRun(t testing.TB, dir string) Options {
	registry := experiment.Builtin()
	registry.Algorithms = []agents.Algorithm{{Name: "counter", Defaults: func() agents.Settings { return new(counter) }}}
	c := configtest.Load(t, registry, "agent=counter", "N=1")
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(8, 8), Lifetime: trace.Never}}, 400)
	return Options{Config: c, Sim: envtest.Must(c.SimulatorOn(trace.New("even", requests)))(t), Registry: registry, Dir: dir}
}

func resumeFrom(t testing.TB, data []byte) (*Summary, error) {
	o := counterRun(t, t.TempDir())
	envtest.Must(0, os.WriteFile(filepath.Join(o.Dir, checkpointFile), data, 0o666))(t)
	return Run(t.Context(), o.resumed())
}

func TestTheFirstFormatStillResumes(t *testing.T) {
	kept := read(t, "testdata", keptCheckpoint)
	saved, _, err := decodeCheckpoint(kept)
	if err != nil || saved.Steps != 5000 {
		t.Fatalf("got %+v, %v", saved, err)
	}
	if curve := envtest.Must(resumeFrom(t, kept))(t).Curve; len(curve) != 4 || !reflect.DeepEqual(curve[1], saved.Curve[1]) || curve[3].Loss != 78 {
		t.Errorf("the curve is %v", curve)
	}
}

// Each sample was saved halfway through a run with the smallest settings that its learner takes.
func TestEveryLearnersFormatsStillResume(t *testing.T) {
	replay := []string{"agent.envs=2", "agent.buffer_size=64", "agent.n_step=2", "agent.batch_size=8"}
	for name, settings := range map[string][]string{
		"dqn": replay, "sac": replay, "schedq": append([]string{"agent.guidance_size=16"}, replay...),
		"a2c": {"agent.envs=2", "agent.num_steps=8"},
		"ppo": {"agent.envs=2", "agent.num_steps=8", "agent.batch_size=8"},
		"es":  {"agent.pairs=2", "agent.episodes=1"},
	} {
		if *update {
			o := options(t, t.TempDir(), append([]string{"agent=" + name, "N=1", "agent.hidden=[2]", "train.steps=1000"}, settings...)...)
			interrupt(t, o, 500)
			envtest.Must(0, os.WriteFile(filepath.Join("testdata", sampleName(checkpointVersion, name)), read(t, o.Dir, checkpointFile), 0o666))(t)
		}
		for _, version := range []string{"1", "2"} {
			t.Run(name+"/"+version, func(t *testing.T) { resumeSample(t, sampleName(version, name)) })
		}
	}
}

func sampleName(version, learner string) string {
	return "checkpoint-v" + version + "-" + learner + ".safetensors"
}

func resumeSample(t *testing.T, sample string) {
	kept := read(t, "testdata", sample)
	saved, before, err := decodeCheckpoint(kept)
	if err != nil {
		t.Fatal(err)
	}
	o := Options{Registry: experiment.Builtin(), Dir: t.TempDir(), Resume: true}
	o.Config = envtest.Must(config.Parse(o.Registry.Algorithms, sample, []byte(saved.Identity.Config)))(t)
	o.Sim = envtest.Must(o.Config.Simulator())(t)
	envtest.Must(0, os.WriteFile(filepath.Join(o.Dir, checkpointFile), kept, 0o666))(t)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err = Run(stopped, o)
	wantError(t, err, fmt.Sprint("saved at step ", saved.Steps))
	_, after, _ := decodeCheckpoint(read(t, o.Dir, checkpointFile))
	for name := range before.tensors {
		name = strings.TrimSuffix(name, compressedSuffix)
		// In format 1 SchedQ had no critic, so the optimiser begins again. value.online repeated the actor.
		if sample == sampleName("1", "schedq") && (strings.HasPrefix(name, "learner.adam.") || name == "learner.value.online") {
			continue
		}
		if !bytes.Equal(envtest.Must(before.bytes(name))(t), envtest.Must(after.bytes(name))(t)) {
			t.Errorf("%s was not restored", name)
		}
	}
	if curve := envtest.Must(Run(t.Context(), o))(t).Curve; len(curve) != 4 || !reflect.DeepEqual(curve[1], saved.Curve[1]) {
		t.Errorf("the curve is %v", curve)
	}
}

// otherRelease stands for a release that declares other features for the same settings.
type otherRelease struct {
	agents.Settings `yaml:",inline"`
}

func (s otherRelease) NewLearner(task agents.Task) (_ agents.Learner, err error) {
	if task.Features, err = features.Compile(features.NewSpec(task.Sim, false, false, 1), nil); err != nil {
		return nil, err
	}
	return s.Settings.NewLearner(task)
}

func TestAResumedRunKeepsItsFeatures(t *testing.T) {
	other := options(t, t.TempDir())
	other.Config.Agent.Settings = otherRelease{other.Config.Agent.Settings}
	envtest.Must(Run(t.Context(), other))(t)
	want := timeless(t, other.Dir)
	other.Dir = t.TempDir()
	interrupt(t, other, 5000)
	envtest.Must(Run(t.Context(), options(t, other.Dir).resumed()))(t)
	if got := timeless(t, other.Dir); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABadCheckpointIsRefused(t *testing.T) {
	kept := read(t, "testdata", keptCheckpoint)
	flipped := slices.Clone(kept)
	flipped[len(flipped)-1] ^= 1
	for want, data := range map[string][]byte{
		"cut short":                kept[:len(kept)-1],
		"checksum":                 flipped,
		"use a newer vmsched":      bytes.Replace(kept, []byte(`"version":"1"`), []byte(`"version":"9"`), 1),
		"not a vmsched checkpoint": safetensors.File{}.Encode(),
	} {
		_, err := resumeFrom(t, data)
		wantError(t, err, want)
	}
}

// FuzzCheckpoint mends the checksum, so as to reach what lies behind it.
func FuzzCheckpoint(f *testing.F) {
	file := envtest.Must(safetensors.Decode(read(f, "testdata", keptCheckpoint)))(f)
	f.Add(file.Metadata["run"], file.Tensors["learner.rounds"].Data)
	f.Add(`{"best": 3, "finished": true}`, []byte{1})
	f.Fuzz(func(t *testing.T, run string, rounds []byte) {
		file.Metadata["run"], file.Tensors["learner.rounds"] = run, safetensors.Bytes(rounds)
		file.Seal(runKey)
		c, state, err := decodeCheckpoint(file.Encode())
		if err != nil {
			return
		}
		learner := new(counter)
		if learner.Sync(state); (state.err == nil) != (len(rounds)%4 == 0) || c.Finished && c.Best >= len(c.Curve) {
			t.Errorf("got %+v, %v", c, state.err)
		}
	})
}
