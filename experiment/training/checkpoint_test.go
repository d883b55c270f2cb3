package training

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/safetensors"
)

var update = flag.Bool("update", false, "write the checkpoint in testdata, for a new format version")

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
	if *update {
		o := counterRun(t, t.TempDir())
		interrupt(t, o, 5000)
		envtest.Must(0, os.WriteFile(filepath.Join("testdata", keptCheckpoint), read(t, o.Dir, checkpointFile), 0o666))(t)
	}
	kept := read(t, "testdata", keptCheckpoint)
	saved, _, err := decodeCheckpoint(kept)
	if err != nil || saved.Steps != 5000 {
		t.Fatalf("got %+v, %v", saved, err)
	}
	if curve := envtest.Must(resumeFrom(t, kept))(t).Curve; len(curve) != 4 || curve[1] != saved.Curve[1] || curve[3].Loss != 78 {
		t.Errorf("the curve is %v", curve)
	}
}

func TestABadCheckpointIsRefused(t *testing.T) {
	kept := read(t, "testdata", keptCheckpoint)
	flipped := slices.Clone(kept)
	flipped[len(flipped)-1] ^= 1
	for want, data := range map[string][]byte{
		"cut short":                kept[:len(kept)-1],
		"checksum":                 flipped,
		"use a newer vmsched":      bytes.Replace(kept, []byte(`"version":"1"`), []byte(`"version":"2"`), 1),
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
		file.Metadata["crc32"] = checksum(file)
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
