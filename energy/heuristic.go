package energy

import (
	"errors"
	"math"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
)

// Heuristic is Policy under its name. It suits the scenarios whose PMs all have a power model.
var Heuristic = baselines.Heuristic{Name: "energy", New: func(sim *env.Simulator) (env.Policy, error) {
	if !sim.Scenario.Metered() {
		return nil, errNoPower
	}
	return Policy, nil
}}

var errNoPower = errors.New("every PM needs a power model, such as cluster_args.power")

// Policy looks at the awake PMs that stay within their optimal point in every resource, and takes
// the one that leaves the largest sum of the awake PMs' distances to their optimal points. If there
// is none it wakes a PM, and if it cannot, it takes the PM that passes its optimal point least.
var Policy env.Policy = baselines.LocalCost(cost)

var full = shares{1, 1, 1, 1, 1, 1, 1, 1}

// A distance between shares is below 3, so these keep the three kinds of choice apart.
const (
	wakingCost   = 3
	crowdingCost = 6
)

func cost(o *env.Observation, action int) (float64, float64) {
	c := o.Cluster
	pm := c.PM(action)
	optimal, used := c.Machine(pm).Power.Optimal(), c.Utilization(pm)
	if optimal == (shares{}) {
		optimal = full
	}
	var before, after, excess float64 // squared distances
	for r, capacity := range c.Capacity(pm) {
		if capacity == 0 || optimal[r] == 0 {
			continue
		}
		room := optimal[r] - used[r]
		left := room - float64(o.Request.Size[r])/(float64(capacity)*float64(c.Nodes()))
		before += room * room
		after += left * left
		if left < -rounding {
			excess += left * left
		}
	}
	switch {
	case !c.On(pm):
		return wakingCost + math.Sqrt(excess), 0
	case excess > 0:
		return crowdingCost + math.Sqrt(excess), 0
	}
	// Only this PM's term of the sum changes. Rounding makes changes that are equal tie.
	return math.Round((math.Sqrt(before)-math.Sqrt(after))/rounding) * rounding, 0
}
