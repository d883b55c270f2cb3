// Package policytest holds the networks, clusters and states on which policies are tested.
package policytest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Kind is a kind of network.
type Kind struct {
	Name             string
	Flat, Afterstate bool
	Model            mlp.Model
}

// The kinds of network.
var (
	Shared = Kind{Name: "shared"}
	Flat   = Kind{Name: "flat", Flat: true}
	Kinds  = []Kind{
		Shared, Flat, {Name: "shared-afterstate", Afterstate: true}, {Name: "flat-afterstate", Flat: true, Afterstate: true},
		{Name: "set", Model: mlp.Set{}}, {Name: "set-attention-afterstate", Afterstate: true, Model: mlp.Set{Attention: true}},
	}
)

// Untrained returns a policy for sim with random weights and biases.
func Untrained(t testing.TB, sim *env.Simulator, kind Kind) *policy.Policy {
	t.Helper()
	spec := features.NewSpec(sim, kind.Flat, kind.Afterstate, 3)
	spec.Scarcity = true
	schema := envtest.Must(features.Compile(spec, nil))(t)
	random := rand.New(rand.NewPCG(1, 2))
	network := mlp.New([]int{schema.Inputs, 12, 8, schema.Outputs}, 1, random)
	if kind.Model != nil {
		network.Model = kind.Model
		network.Params = make([]float32, envtest.Must(network.Size())(t))
		kind.Model.Init(network, random)
	}
	for i := range network.Params {
		network.Params[i] += 0.1 * random.Float32()
	}
	return policy.New(schema, network)
}

// Uniform returns the recovering scenario on a short synthetic trace, with pms PMs.
func Uniform(t testing.TB, pms int) *env.Simulator {
	t.Helper()
	scenario := env.Scenario{Layout: env.Uniform(pms, 40, 90, 10), Release: true}
	return envtest.Simulator(t, scenario, trace.Synthesize(1, 20_000))
}

// Mixed returns a scenario with PMs of three sizes, all four resources, and amounts that no float holds exactly.
func Mixed(t testing.TB, pms, nodes int) *env.Simulator {
	t.Helper()
	size := func(cpu, mem, gpu, disk float64) trace.Vector {
		return trace.Vector{trace.Amount(cpu), trace.Amount(mem), trace.Amount(gpu), trace.Amount(disk)}
	}
	capacities := []trace.Vector{size(9.6, 24, 2, 300), size(16, 30.5, 0, 500), size(6.3, 48, 1, 120)}
	flavors := []trace.Vector{
		size(0.1, 0.3, 0, 0), size(0.7, 1025.0/1024, 0.1, 10), size(2.1, 6, 0, 40),
		size(1.2, 6145.0/1024, 0.3, 0), size(3.2, 12, 0, 100), size(4, 2, 0.5, 5),
	}
	scenario := env.Scenario{Nodes: nodes, SplitAbove: trace.Amount(6), Release: true}
	for pm := range pms {
		scenario.Machines = append(scenario.Machines, env.Machine{Capacity: capacities[pm%len(capacities)]})
	}
	random, requests := rand.New(rand.NewPCG(3, 4)), make([]trace.Request, 5000)
	for i := range requests {
		requests[i] = trace.Request{
			Size: flavors[random.IntN(len(flavors))], Arrival: trace.Time(i), Lifetime: trace.Time(random.IntN(50 * pms)),
		}
	}
	return envtest.Simulator(t, scenario, trace.New("mixed", requests))
}

// Each runs a test for each kind of network on each kind of cluster.
func Each(t *testing.T, test func(t *testing.T, sim *env.Simulator, p *policy.Policy)) {
	for _, cluster := range []struct {
		name string
		sim  *env.Simulator
	}{
		{"uniform", Uniform(t, 5)}, {"one PM", Uniform(t, 1)}, {"mixed", Mixed(t, 7, 2)},
		{"one node", Mixed(t, 4, 1)}, {"large", Mixed(t, 70, 2)},
	} {
		for _, kind := range Kinds {
			t.Run(cluster.name+"/"+kind.Name, func(t *testing.T) { test(t, cluster.sim, Untrained(t, cluster.sim, kind)) })
		}
	}
}

// States returns n observations, each with a cluster of its own, that a policy meets in the test
// split. They are spaced by the cluster's size, so that a few reach from an empty cluster to a full one.
func States(t testing.TB, sim *env.Simulator, p env.Policy, n int) (states []*env.Observation) {
	t.Helper()
	e, episodes := sim.NewEnv(nil), env.Episodes(sim.Trace.Splits().Test, 50)
	for step, episode := 0, 0; len(states) < n; step++ {
		if e.Done() {
			envtest.Must(e.Reset(episodes[episode%len(episodes)]))(t)
			episode++
			continue
		}
		o := e.Observation()
		if step%len(sim.Scenario.Machines) == 0 {
			states = append(states, o.Cluster.Clone().ObserveRequest(o.Request))
		}
		envtest.Must(e.Step(p.Place(o)))(t)
	}
	return states
}

// Scores returns a policy's score for each action.
func Scores(p env.Scorer, o *env.Observation) []float64 {
	scores := make([]float64, o.Cluster.Actions())
	p.Scores(scores, o)
	return scores
}

// Best returns the first position of the highest score.
func Best(scores []float64) int { return slices.Index(scores, slices.Max(scores)) }
