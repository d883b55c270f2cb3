package agents_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/agents/ppo"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
	"github.com/vmsched/vmsched/policy/onnx"
)

func init() {
	mlp.Register(nn.NewModel("mine", func(b *nn.Builder) nn.Node {
		hidden := gorgonia.Must(gorgonia.Tanh(b.MLP(b.Features, 1, b.Hidden...)))
		return gorgonia.Must(gorgonia.Mul(hidden, b.Weights(hidden.Shape()[1], 1, 0.01)))
	}))
}

func TestEveryKindOfNetworkLearnsUnderEveryLearnerAndIsSaved(t *testing.T) {
	sim := even(t)
	for _, network := range []string{"set", "set-attention", "mine"} {
		for _, algorithm := range experiment.Builtin().Algorithms {
			if algorithm.Only != nil {
				continue
			}
			for sign, wantNodes := range map[float64]int{1: 4, -1: 1} {
				s := with(t, with(t, algorithm.Defaults(), quickHabit), "{hidden: [8], network: "+network+"}")
				task := agents.Task{Sim: sim, Seed: 1, Steps: 3000, Rewards: habit(sign, func(int) {})}
				p := envtest.Must(policy.Decode(train(t, s, task).Encode()))(t)
				if got := nodesUsed(t, sim, p, env.Episode{Start: 250, Requests: 4}); got != wantNodes || p.Network.ModelName() != network {
					t.Errorf("%s with %s and the sign %g put 4 VMs on %d nodes", algorithm.Name, network, sign, got)
				}
				if _, err := onnx.Encode(p); strings.Contains(fmt.Sprint(err), "mine") != (network == "mine") {
					t.Errorf("exporting %s: %v", network, err)
				}
			}
		}
	}
}

func TestAFeatureOfOnesOwnReachesThePolicyFile(t *testing.T) {
	sim := even(t)
	task := agents.Task{Sim: sim, Steps: 1, ExtraFeatures: map[string]features.Feature{
		"left": func(in features.Inputs) features.Expr {
			return in.After(0, trace.CPU).Times(in.Constant(10)).Plus(in.Before(1, trace.CPU).Total().Over(in.PMs()))
		},
		"gpus": func(in features.Inputs) features.Expr { return in.Need(trace.GPU) },
	}}
	p := envtest.Must(policy.Decode(train(t, with(t, ppo.Algorithm.Defaults(), "{envs: 16, extra_features: [left]}"), task).Encode()))(t)
	c := envtest.Must(env.NewCluster(sim.Scenario.Layout))(t)
	envtest.Must(0, c.SetFree(0, 1, trace.Size(2, 2)))(t)
	decision := p.Schema.NewEncoder().Encode([]*env.Observation{c.Observe(trace.Size(1, 1))})
	inputs := p.Schema.Features(&decision.Records)
	// The three distinct actions leave 3, 1 and 3 cores, and the PMs' second nodes have 3 on average.
	if got := inputs.Row(inputs.Rows - 1); !slices.Equal(got, []float32{33, 13, 33}) {
		t.Errorf("the feature is %v", got)
	}

	for changes, want := range map[string]string{
		"extra_features: [lost]":                  `unknown feature "lost"`,
		"extra_features: [left, gpus]":            "the feature gpus",
		"{extra_features: [left], network: flat}": "the feature left",
		"{network: set, hidden: []}":              "the network set: it needs a hidden layer",
	} {
		if _, err := with(t, ppo.Algorithm.Defaults(), changes).NewLearner(task); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", changes, err)
		}
	}
}
