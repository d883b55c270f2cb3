package baselines

import "github.com/vmsched/vmsched/env"

// FirstFit takes the lowest legal action.
var FirstFit env.Policy = firstFit{}

type firstFit struct{}

// Place passes over the PMs of a fleet that are off, unless none that is on has room.
func (firstFit) Place(o *env.Observation) int {
	c, first := o.Cluster, o.FirstLegal()
	if !c.Elastic() {
		return first
	}
	for action := first; action >= 0; action = o.NextLegal(action) {
		if c.On(c.PM(action)) {
			return action
		}
	}
	return first
}
