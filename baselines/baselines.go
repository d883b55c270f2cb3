// Package baselines holds the heuristics that learned policies are compared with.
// Every tie goes to the lowest action.
package baselines

import (
	"iter"
	"math"

	"github.com/vmsched/vmsched/env"
)

// Heuristic is a rule with a name.
type Heuristic struct {
	Name string
	// New returns the rule for a simulator. It may read the training split, and no other.
	New func(sim *env.Simulator) (env.Policy, error)
}

// Fixed returns the Heuristic of a policy that needs to know nothing about the simulator.
func Fixed(name string, policy env.Policy) Heuristic {
	return Heuristic{name, func(*env.Simulator) (env.Policy, error) { return policy, nil }}
}

// All returns the heuristics that suit every scenario.
func All() []Heuristic {
	return []Heuristic{
		Fixed("first-fit", FirstFit),
		Fixed("best-fit", BestFit),
		Fixed("worst-fit", WorstFit),
		Fixed("pack-balance", PackBalance),
		Fixed("balance-fit", BalanceFit),
		Fixed("dot-product", DotProduct),
		{"fgd", func(sim *env.Simulator) (env.Policy, error) { return NewFGD(sim), nil }},
		Fixed("random", Random),
	}
}

// Cost makes a policy of a cost for each legal action: the lowest wins, and the second cost breaks
// ties in the first. It may depend on the type and state of the action's PM, but not on its number.
type Cost func(o *env.Observation, action int) (first, second float64)

// Place implements env.Policy.
func (cost Cost) Place(o *env.Observation) int { return cost.lowest(o, o.Candidates()) }

func (cost Cost) lowest(o *env.Observation, actions iter.Seq[int]) int {
	best, bestFirst, bestSecond := -1, 0.0, 0.0
	for action := range actions {
		first, second := cost(o, action)
		if best < 0 || first < bestFirst || first == bestFirst && (second < bestSecond || second == bestSecond && action < best) {
			best, bestFirst, bestSecond = action, first, second
		}
	}
	return best
}

// Scores implements env.Scorer with the first cost, negated.
func (cost Cost) Scores(dst []float64, o *env.Observation) {
	for action := range dst {
		dst[action] = math.Inf(-1)
		if o.Legal(action) {
			first, _ := cost(o, action)
			dst[action] = -first
		}
	}
}

// room returns what is free of a resource on the nodes that the request would use at action.
func room(o *env.Observation, action, resource int) float64 {
	free := o.Cluster.Free(action)[resource]
	if o.Request.Split {
		free += o.Cluster.Free(action + 1)[resource]
	}
	return free.Float()
}
