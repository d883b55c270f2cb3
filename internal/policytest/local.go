package policytest

import (
	"math/rand/v2"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Constrained returns a fleet or a packing on mixed PMs, whose requests have cards, limits and labels,
// come in batches, and in a fleet span days.
func Constrained(t testing.TB, seed uint64, fleet bool) *env.Simulator {
	t.Helper()
	const pms, vms = 40, 1500
	random := rand.New(rand.NewPCG(seed, 0))
	scenario := env.Scenario{Layout: envtest.RandomLayout(random, pms), Rules: env.Packing{Inflate: 1.3}, SkipOversized: true}
	if fleet {
		scenario.Rules, scenario.Release = env.Fleet{}, true
	}
	var requests []trace.Request
	for now := 0.0; len(requests) < vms; now += 900 * random.Float64() {
		r := trace.Request{Arrival: trace.Seconds(now), Lifetime: trace.Seconds(60 + 40_000*random.ExpFloat64())}
		r.Size, r.Terms = envtest.RandomRequest(random)
		for range 1 + random.IntN(5) {
			requests = append(requests, r)
		}
	}
	requested := trace.New("constrained", requests)
	requested.Extras = []string{"rdma"}
	return envtest.Simulator(t, scenario, requested)
}

// UntrainedLocal returns a policy of local features with random weights, which is loath to switch a PM on.
func UntrainedLocal(t testing.TB, sim *env.Simulator) *policy.Policy {
	t.Helper()
	schema := envtest.Must(features.Compile(features.NewLocalSpec(sim, nil), nil))(t)
	network := mlp.New([]int{schema.Inputs, 1}, 1, rand.New(rand.NewPCG(1, 2)))
	network.Params[0] = -2
	return policy.New(schema, network)
}

// EachLocal runs a test on fleets and packings of one and of two NUMA nodes a PM.
func EachLocal(t *testing.T, test func(t *testing.T, sim *env.Simulator, p *policy.Policy)) {
	for name, fleet := range map[string]bool{"fleet": true, "packing": false} {
		for seed, nodes := uint64(0), 1; nodes <= 2; seed++ {
			if sim := Constrained(t, seed, fleet); sim.Scenario.Nodes == nodes {
				t.Run(name+[]string{"/one node", "/two nodes"}[nodes-1], func(t *testing.T) { test(t, sim, UntrainedLocal(t, sim)) })
				nodes++
			}
		}
	}
}

// Play lets p play a whole trace, and shows each decision to visit before it is made.
func Play(t testing.TB, sim *env.Simulator, p env.Policy, visit func(e *env.Env, choice int)) {
	t.Helper()
	e := sim.NewEnv(nil)
	for o := envtest.Must(e.Reset(env.Episode{}))(t); !e.Done(); {
		choice := p.Place(o)
		visit(e, choice)
		envtest.Must(e.Step(choice))(t)
	}
}
