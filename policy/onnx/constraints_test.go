//go:build integration

package onnx_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy/onnx"
)

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// addConstraints adds the optional inputs that an observation needs.
func addConstraints(in inputs, o *env.Observation) {
	c, terms := o.Cluster, o.Request.Terms
	var closed, held []float64
	var labels [][]float64
	var cards [][][]float64
	for pm := range c.PMs() {
		closed, held = append(closed, indicator(c.Barred(pm))), append(held, float64(c.InGroup(pm, terms.Group)))
		labels, cards = append(labels, nil), append(cards, make([][]float64, c.Nodes()))
		for _, label := range terms.Accepts.List() {
			labels[pm] = append(labels[pm], indicator(c.Machine(pm).Labels.Satisfy(trace.Labels(label))))
		}
		for node := range cards[pm] {
			cards[pm][node] = make([]float64, c.Layout().LargestNode()[trace.GPU]/trace.Unit)
			for card, free := range c.NodeCards(pm*c.Nodes() + node) {
				cards[pm][node][card] = free.Float()
			}
		}
	}
	if slices.Contains(closed, 1) {
		in["closed"] = closed
	}
	if terms.Limit > 0 {
		in["group_vms"], in["limit"] = held, terms.Limit
	}
	if terms.Accepts != "" {
		in["labels"], in["accepts"] = labels, slices.Repeat([]float64{1}, len(labels[0]))
	}
	if len(cards[0][0]) > 0 {
		in["cards"] = cards
	}
	if terms.Split != trace.SplitByMemory && c.Nodes() == 2 {
		in["own_split"] = indicator(o.Request.Split)
	}
}

func TestTheModelKeepsEveryConstraint(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 4 {
		scenario := env.Scenario{Layout: envtest.RandomLayout(rng, 8), Release: true, Rules: env.Rejecting{}}
		sim := envtest.Simulator(t, scenario, envtest.RandomTrace(rng, 100, 8))
		p := policytest.Untrained(t, sim, policytest.Shared)
		checkAgreement(t, p, scenario.Layout, policytest.States(t, sim, p, 400), trace.Resources)
	}
}

func TestAConstraintThatCannotBeCheckedIsInvalid(t *testing.T) {
	gpus := func(free, asked float64) inputs {
		node := []float64{40, 90, free}
		return twoPMs(inputs{"free": [][][]float64{{node, node}, {node, node}}, "capacity": [][]float64{{40, 90, 2}, {40, 90, 2}}, "request": []float64{1, 1, asked}})
	}
	p := policytest.Untrained(t, policytest.Uniform(t, 2), policytest.Shared)
	got := run(t, p, []inputs{gpus(0.6, 0.6), gpus(1.5, 1), twoPMs(inputs{"limit": 1}), gpus(2, 2)})
	if got[0].action != onnx.Invalid || got[1].action != onnx.Invalid || got[2].action != onnx.Invalid || got[3].action < 0 {
		t.Errorf("%+v", got)
	}
}
