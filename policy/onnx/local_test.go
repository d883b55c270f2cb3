//go:build integration

package onnx_test

import (
	"math"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// nested returns a tensor as JSON lists.
func nested(t onnx.Tensor) any {
	switch len(t.Shape) {
	case 0:
		return t.Data[0]
	case 1:
		return t.Data
	}
	return slices.Collect(slices.Chunk(t.Data, t.Shape[1]))
}

func TestAModelOfLocalFeaturesDecidesAsGoDoes(t *testing.T) {
	policytest.EachLocal(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		type decision struct {
			choices []int32
			made    int
			score   float64
		}
		var calls []inputs
		var decisions []decision
		policytest.Play(t, sim, p, func(e *env.Env, choice int) {
			tensors, choices := onnx.LocalInputs(p, e.Observation())
			call := inputs{}
			for name, tensor := range tensors {
				call[name] = nested(tensor)
			}
			action, _ := env.SplitChoice(choice)
			calls = append(calls, call)
			decisions = append(decisions, decision{choices, slices.Index(choices, int32(choice)), policytest.Scores(p, e.Observation())[action]})
		})
		nearTies := 0
		for i, got := range run(t, p, calls) {
			want := decisions[i]
			near := func(score float64) bool { return math.Abs(score-want.score) <= tolerance*max(1, math.Abs(want.score)) }
			if len(got.scores) != len(want.choices) || !near(got.scores[want.made]) || !near(got.scores[got.action]) {
				t.Fatalf("inputs %v\ngot %+v\nwant %+v", calls[i], got, want)
			}
			if got.action != want.made {
				nearTies++
			}
		}
		if t.Logf("%d decisions, %d near-ties decided otherwise", len(calls), nearTies); nearTies > len(calls)/100 {
			t.Error("too many for near-ties")
		}
	})
}
