//go:build integration

package onnx_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// python runs Python in dir and returns its output. A warning fails the test too.
func python(t *testing.T, dir string, input []byte, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(cmp.Or(os.Getenv("VMSCHED_PYTHON"), "python3"), args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil || strings.Contains(complaints.String(), "graph.cc") {
		t.Fatalf("python: %v\n%s", err, &complaints)
	}
	return strings.TrimSpace(string(out))
}

// export writes policy.onnx into a new directory, which it returns.
func export(t *testing.T, p *policy.Policy) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "policy.onnx"), envtest.Must(onnx.Encode(p))(t), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

type inputs map[string]any

// inputsOf returns the model's inputs for an observation, with the given number of resources.
func inputsOf(p *policy.Policy, layout env.Layout, o *env.Observation, resources int) inputs {
	amounts := func(v *trace.Vector) (row []float64) {
		for _, q := range v[:resources] {
			row = append(row, q.Float())
		}
		return row
	}
	c := o.Cluster
	free, capacity := make([][][]float64, c.PMs()), make([][]float64, c.PMs())
	for action := range c.Actions() {
		pm := c.PM(action)
		free[pm], capacity[pm] = append(free[pm], amounts(c.Free(action))), amounts(c.Capacity(pm))
	}
	in := inputs{"free": free, "capacity": capacity, "request": amounts(&o.Request.Size)}
	if c.Nodes() == 2 {
		in["double_thr"] = layout.SplitAbove.Float()
	}
	addConstraints(in, o)
	if p.Schema.Positions {
		types := make([]int, c.PMs())
		for pm := range types {
			types[pm] = slices.IndexFunc(layout.Machines, func(m env.Machine) bool { return m.Power == c.Machine(pm).Power })
		}
		in["pm_type"] = types
	}
	return in
}

type answer struct {
	action  int
	split   bool
	scores  []float64
	refusal string // onnxruntime's error
}

// run returns what onnxruntime makes of each set of inputs.
func run(t *testing.T, p *policy.Policy, calls []inputs) []answer {
	t.Helper()
	var text []byte
	for _, call := range calls {
		text = append(append(text, envtest.Must(json.Marshal(call))(t)...), '\n')
	}
	var answers []answer
	for line := range strings.Lines(python(t, ".", text, "testdata/run.py", filepath.Join(export(t, p), "policy.onnx"))) {
		fields := strings.Fields(line)
		if fields[0] == "error" {
			answers = append(answers, answer{refusal: line})
			continue
		}
		a := answer{action: int(envtest.Number(t, fields[0])), split: fields[1] == "1"}
		for _, field := range fields[2:] {
			a.scores = append(a.scores, envtest.Number(t, field))
		}
		answers = append(answers, a)
	}
	if len(answers) != len(calls) {
		t.Fatalf("%d answers to %d calls", len(answers), len(calls))
	}
	return answers
}

// tolerance is how far a score may differ from Go's, relative to 1 or to the largest of its decision.
const tolerance = 4e-5

// checkAgreement fails unless the model has Go's mask and scores on every state, and takes Go's
// action or one that all but ties with it.
func checkAgreement(t *testing.T, p *policy.Policy, layout env.Layout, states []*env.Observation, resources int) {
	t.Helper()
	calls := make([]inputs, len(states))
	for i, o := range states {
		calls[i] = inputsOf(p, layout, o, resources)
	}
	nearTies, worst := 0, 0.0
	for i, got := range run(t, p, calls) {
		o := states[i]
		want, scale := policytest.Scores(p, o), 1.0
		for action, score := range want {
			if o.Legal(action) {
				scale = max(scale, math.Abs(score))
			}
		}
		near := func(a, b float64) bool {
			if a != b {
				worst = max(worst, math.Abs(a-b)/scale)
			}
			return a == b || math.Abs(a-b) <= tolerance*scale
		}
		if !slices.EqualFunc(got.scores, want, near) || got.split != o.Request.Split || got.action != policytest.Best(got.scores) {
			t.Fatalf("inputs %v\ngot %+v\nwant the scores %v", calls[i], got, want)
		}
		if action := p.Place(o); got.action != action {
			if nearTies++; !near(want[got.action], want[action]) || !p.Schema.Flat && interchangeable(o.Cluster, action, got.action) {
				t.Fatalf("inputs %v\ngot %+v\nwant action %d", calls[i], got, action)
			}
		}
	}
	t.Logf("%d states, %d near-ties decided otherwise, scores within %.1e", len(states), nearTies, worst)
	if nearTies > len(states)/100 {
		t.Errorf("%d of %d decisions differ: too many for near-ties", nearTies, len(states))
	}
}

// interchangeable reports whether two actions name the same node of PMs that are alike: an exact tie.
func interchangeable(c *env.Cluster, a, b int) bool {
	return a%c.Nodes() == b%c.Nodes() && *c.Free(a) == *c.Free(b) && *c.Free(c.Sibling(a)) == *c.Free(c.Sibling(b)) &&
		*c.Machine(c.PM(a)) == *c.Machine(c.PM(b))
}
