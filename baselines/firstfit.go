package baselines

import "github.com/vmsched/vmsched/env"

// FirstFit takes the lowest legal action.
var FirstFit env.Policy = firstFit{}

type firstFit struct{}

// lowestOn is first-fit in a fleet, where the PMs that are on come first.
var lowestOn = LocalCost(func(*env.Observation, int) (float64, float64) { return 0, 0 })

func (firstFit) Place(o *env.Observation) int {
	first := o.FirstLegal()
	if c := o.Cluster; !c.Elastic() || first < 0 || c.On(c.PM(first)) {
		return first
	}
	return lowestOn.Place(o)
}
