// Package handcase is an episode small enough to work every learner's targets out by hand, for tests.
//
// VMs of 1, 2, 3 and 4 cores arrive at a small PM and a large one, and always fit on both. A step earns
// its VM's cores, and γ is 1/2. Networks are linear in two features: the VM's cores, and whether an
// action is on the large PM.
package handcase

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// The two ways in which the episode ends.
var (
	// Truncated may read no VM after the fourth, so its targets bootstrap from the decision on that one.
	Truncated = env.Episode{End: 4}
	// Terminated is over after the third VM.
	Terminated = env.Episode{End: 4, Requests: 3}
)

// Sampling returns the settings of one environment and linear networks.
func Sampling() agents.Sampling {
	s := agents.DefaultSampling()
	s.Hidden, s.Reward, s.Gamma, s.Envs = nil, "cpu", 0.5, 1
	return s
}

// Replay returns settings under which one round leaves the first three steps to replay, each of which
// looks to the episode's end.
func Replay() agents.Replay {
	return agents.Replay{BufferSize: 100, BatchSize: 64, TrainFrequency: 6, NStep: 3, TargetFrequency: 100}
}

// Task returns the task, with PMs of 10 and 11 cores.
func Task(t *testing.T, afterstate bool) agents.Task {
	scenario := envtest.Scenario("fading")
	scenario.Layout = env.Layout{Nodes: 1, Machines: []env.Machine{{Capacity: trace.Size(10, 100)}, {Capacity: trace.Size(11, 100)}}}
	var requests []trace.Request
	for vm := range 10 { // the first four are the training split
		requests = append(requests, trace.Request{Size: trace.Size(float64(1+vm%4), 1), Lifetime: trace.Never})
	}
	sim := envtest.Simulator(t, scenario, trace.New("hand", requests))

	graph := &features.Graph{State: 1, Outputs: []int{0, 3}, Nodes: []features.Node{
		{Kind: features.Need},
		{Kind: features.Capacity},
		{Kind: features.Constant, Value: 10},
		{Kind: features.Operation, Op: kernel.Sub, A: 1, B: 2},
	}}
	if afterstate { // only a PM that takes the VM has a value
		graph.Nodes = append(graph.Nodes, features.Node{Kind: features.Placing}, features.Node{Kind: features.Operation, Op: kernel.Mul, A: 3, B: 4})
		graph.Outputs[1] = 5
	}
	schema := envtest.Must(features.Compile(features.NewSpec(sim, false, afterstate, 0), graph))(t)
	return agents.Task{Sim: sim, Steps: 1e9, Features: schema}
}

// Begin makes the only environment play an episode.
func Begin(t *testing.T, samplers agents.Samplers, episode env.Episode) {
	envtest.Must(0, samplers[0].Envs.Reset(0, episode))(t)
}

// standardization returns what a feature x becomes for the core's networks: scale * x + shift.
func standardization(c *agents.Core, feature int) (scale, shift float32) {
	probe := &mlp.Network{Widths: []int{2, 1}, Params: make([]float32, 3)}
	probe.Params[feature] = 1
	c.Fold(probe)
	return probe.Params[feature], probe.Params[2]
}

// SetLead makes a scorer give lead to an action on the large PM, and 0 to all else.
func SetLead(c *agents.Core, scorer *mlp.Network, lead float32) {
	scale, shift := standardization(c, 1)
	copy(scorer.Params, []float32{0, lead / scale, -lead * shift / scale})
}

// SetValue makes a critic value a decision at perCore for each core of its VM.
func SetValue(c *agents.Core, critic *mlp.Network, perCore float32) {
	scale, shift := standardization(c, 0)
	copy(critic.Params, []float32{0, perCore / scale, -perCore * shift / scale})
}

// Check fails unless each of the steps has the value that is wanted for it, and all of those occur.
func Check(t *testing.T, what string, steps []int32, got []float32, want ...float64) {
	t.Helper()
	seen := map[int32]bool{}
	for j, step := range steps {
		if int(step) >= len(want) || !Near(float64(got[j]), want[step]) {
			t.Fatalf("%s: step %d has %g, want those of %v", what, step, got[j], want)
		}
		seen[step] = true
	}
	if len(seen) != len(want) {
		t.Errorf("%s: only the steps %v occur", what, seen)
	}
}

// CheckMetric fails unless progress has a metric with this name and value.
func CheckMetric(t *testing.T, progress agents.Progress, name string, want float64) {
	t.Helper()
	for _, metric := range progress.Metrics {
		if metric.Name == name && Near(metric.Value, want) {
			return
		}
	}
	t.Errorf("want %s = %g among %v", name, want, progress.Metrics)
}

// Near reports whether two numbers agree as well as float32 lets them.
func Near(got, want float64) bool { return math.Abs(got-want) <= 1e-4*max(1, math.Abs(want)) }

// OnPolicy returns the settings of a rollout of four steps, with λ = 1/2.
func OnPolicy() agents.OnPolicy {
	return agents.OnPolicy{Sampling: Sampling(), NumSteps: 4, GAELambda: 0.5}
}

// RolloutCase is an episode and what a rollout must make of it, with a critic that gives 8 for each core.
type RolloutCase struct {
	Episode env.Episode
	Steps   int
	Returns []float64
	// Advantages are those of the first three steps, before they are normalised.
	Advantages [3]float64
}

// RolloutCases returns a case for each ending. The values are 8, 16, 24 and 32, so the first two errors
// are 1 + 16/2 - 8 = 1 and 2 + 24/2 - 16 = -2. The third is 3 + 32/2 - 24 = -5, or 3 - 24 at a
// termination. An advantage is its error plus a quarter of the next advantage.
func RolloutCases() map[string]RolloutCase {
	return map[string]RolloutCase{
		"truncated":  {Truncated, 4, []float64{8.1875, 12.75, 19, 32}, [3]float64{0.1875, -3.25, -5}},
		"terminated": {Terminated, 3, []float64{7.1875, 8.75, 3}, [3]float64{-0.8125, -7.25, -21}},
	}
}

// Check fails unless a rollout and the one update that was made from all of it agree with the case.
func (c RolloutCase) Check(t *testing.T, r *agents.Rollout, progress agents.Progress) {
	t.Helper()
	mean, deviation := moments(c.Advantages[:])
	normalized, squares := make([]float64, c.Steps), 0.0 // the truncated step's stays 0
	for i, advantage := range c.Advantages {
		normalized[i] = (advantage - mean) / deviation
		squares += advantage * advantage
	}
	Check(t, "returns", r.Steps, r.Returns.Row(0), c.Returns...)
	Check(t, "advantages", r.Steps, r.Advantages.Row(0), normalized...)
	CheckMetric(t, progress, "value_loss", squares/float64(c.Steps))
	_, spread := moments(c.Returns[:3])
	CheckMetric(t, progress, "explained_variance", 1-deviation*deviation/spread/spread)
	CheckMetric(t, progress, "entropy", Entropy)
}

func moments(values []float64) (mean, deviation float64) {
	var squares float64
	for _, x := range values {
		mean += x / float64(len(values))
		squares += x * x / float64(len(values))
	}
	return mean, math.Sqrt(squares - mean*mean)
}

// An actor with the lead Ln3 takes the small PM with the chance 1/4, and has this Entropy.
const (
	Ln3     = 1.0986122886681098
	Entropy = 2*math.Ln2 - 0.75*Ln3
)
