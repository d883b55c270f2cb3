//go:build integration

package onnx_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy/onnx"
)

// twoPMs returns inputs on which a VM fits anywhere, with some of them replaced. A nil removes one.
func twoPMs(changes inputs) inputs {
	in := inputs{
		"free": [][][]float64{{{40, 90}, {8, 16}}, {{8, 16}, {30, 60}}}, "capacity": [][]float64{{40, 90}, {40, 90}},
		"request": []float64{4, 8}, "double_thr": 10,
	}
	maps.Copy(in, changes)
	maps.DeleteFunc(in, func(_ string, value any) bool { return value == nil })
	return in
}

func TestEdgeCasesHaveDefinedAnswers(t *testing.T) {
	const refused = -3 // by onnxruntime
	free := func(cpu0, cpu1 any) [][][]any { return [][][]any{{{cpu0, 90}, {0, 90}}, {{0, 90}, {cpu1, 90}}} }
	cases := []struct {
		name    string
		changes inputs
		want    int
	}{
		{"too large", inputs{"request": []float64{41, 8}}, onnx.NoRoom},
		{"room on one node only for a split VM", inputs{"request": []float64{20, 12}}, onnx.NoRoom},
		{"at the threshold a VM is whole", inputs{"request": []float64{40, 10}}, 0},
		{"another threshold", inputs{"request": []float64{40, 12}, "double_thr": 32}, 0},
		{"never split", inputs{"request": []float64{40, 90}, "double_thr": "inf"}, 0},
		{"an exact fit despite rounding", inputs{"free": free(0, 0.29999999999999993), "request": []float64{0.30000000000000004, 1}}, 3},
		{"a thousandth short", inputs{"free": free(0, 3.999)}, onnx.NoRoom},
		{"negative request", inputs{"request": []float64{-1, 8}}, onnx.Invalid},
		{"negative free", inputs{"free": free(-1, 8)}, onnx.Invalid},
		{"more free than capacity", inputs{"free": free(41, 8)}, onnx.Invalid},
		{"NaN free", inputs{"free": free("nan", 8)}, onnx.Invalid},
		{"NaN threshold", inputs{"double_thr": "nan"}, onnx.Invalid},
		{"infinite amounts", inputs{"free": free(0, "inf"), "capacity": [][]any{{40, 90}, {"inf", 90}}}, 3},
		{"no threshold", inputs{"double_thr": nil}, refused},
		{"a GPU that the cluster does not list", inputs{"request": []float64{4, 8, 1}}, refused},
		{"no memory", inputs{"request": []float64{4}}, refused},
		{"a capacity too many", inputs{"capacity": [][]float64{{40, 90}, {40, 90}, {40, 90}}}, refused},
		{"a free PM too few", inputs{"free": [][][]float64{{{40, 90}, {40, 90}}}}, refused},
		{"one node", inputs{"free": [][][]float64{{{40, 90}}, {{40, 90}}}}, refused},
	}
	var calls []inputs
	for _, c := range cases {
		calls = append(calls, twoPMs(c.changes))
	}
	for _, kind := range policytest.Kinds {
		for i, got := range run(t, policytest.Untrained(t, policytest.Uniform(t, 2), kind), calls) {
			if got.refusal != "" {
				got.action = refused
			}
			scored := slices.ContainsFunc(got.scores, func(score float64) bool { return !math.IsInf(score, -1) })
			if got.action != cases[i].want || scored != (got.action >= 0) {
				t.Errorf("%s, %s: got %+v, want action %d", kind.Name, cases[i].name, got, cases[i].want)
			}
		}
	}
}

func TestTiesGoToTheLowestLegalAction(t *testing.T) {
	for _, kind := range policytest.Kinds {
		p := policytest.Untrained(t, policytest.Uniform(t, 2), kind)
		clear(p.Network.Params)
		// The sorted view puts PM 1 first.
		got := run(t, p, []inputs{twoPMs(nil), twoPMs(inputs{"free": [][][]float64{{{2, 90}, {40, 90}}, {{8, 16}, {8, 16}}}})})
		if got[0].action != 0 || got[1].action != 1 {
			t.Errorf("%s: got %+v, want actions 0 and 1", kind.Name, got)
		}
	}
}

func TestFlatModelRefusesAnotherNumberOfPMs(t *testing.T) {
	if got := run(t, policytest.Untrained(t, policytest.Uniform(t, 5), policytest.Flat), []inputs{twoPMs(nil)})[0]; got.refusal == "" {
		t.Errorf("got %+v, want an error", got)
	}
}
