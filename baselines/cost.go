package baselines

import (
	"math"

	"github.com/vmsched/vmsched/env"
)

// Cost makes a policy of a cost for each legal action: the lowest wins, and the second cost breaks ties
// in the first. It is asked about every legal action, so it may depend on anything in the observation.
type Cost func(o *env.Observation, action int) (first, second float64)

// Place implements env.Policy.
func (cost Cost) Place(o *env.Observation) int {
	best := cost.lowest(o, max(o.FirstLegal(), 0), o.Cluster.Actions())
	return orFirstLegal(best.Choice, o)
}

// lowest returns the best of the actions in [from, to).
func (cost Cost) lowest(o *env.Observation, from, to int) env.Rank {
	best := env.Unranked
	for action := from; action < to; action++ {
		if !o.Legal(action) || !considered(o.Cluster, o.Cluster.PM(action)) {
			continue
		}
		rank := env.Rank{Choice: action}
		rank.First, rank.Second = cost(o, action)
		if best.Choice < 0 || rank.Beats(&best) {
			best = rank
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

// considered reports whether a rule weighs a PM. In a fleet it leaves aside those that are off.
func considered(c *env.Cluster, pm int) bool { return !c.Elastic() || c.On(pm) }

// orFirstLegal returns a rule's choice or, if it has none, the lowest legal action, which is then on a PM that is off.
func orFirstLegal(choice int, o *env.Observation) int {
	if choice < 0 {
		return o.FirstLegal()
	}
	return choice
}

// LocalCost is the policy of a cost that depends only on the action's PM, with its VMs, and on the size
// and the constraints of the request. It makes the same choices as the Cost, and on a large cluster it
// is far quicker, since it looks again only at the PMs that have changed.
func LocalCost(cost Cost) env.Scorer {
	return &local{cost, env.Ranking{Of: func(o *env.Observation, pm int) env.Rank {
		nodes := o.Cluster.Nodes()
		return cost.lowest(o, pm*nodes, (pm+1)*nodes)
	}}}
}

type local struct {
	Cost
	ranking env.Ranking
}

func (l *local) Place(o *env.Observation) int {
	const fewPMs = 16 // up to which keeping the costs saves nothing
	if o.Cluster.PMs() <= fewPMs {
		return l.Cost.Place(o)
	}
	return orFirstLegal(l.ranking.Best(o).Choice, o)
}

// room returns what is free of a resource on the nodes that the request would use at action.
func room(o *env.Observation, action, resource int) float64 {
	free := o.Cluster.Free(action)[resource]
	if o.Request.Split {
		free += o.Cluster.Free(action + 1)[resource]
	}
	return free.Float()
}
