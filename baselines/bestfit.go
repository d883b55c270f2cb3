package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// BestFit takes the node with least free CPU, then least free memory. For a split VM both nodes count.
var BestFit env.Policy = bestFit{func(o *env.Observation, action int) (float64, float64) {
	return room(o, action, trace.CPU), room(o, action, trace.Mem)
}}

type bestFit struct{ Cost }

func (b bestFit) Place(o *env.Observation) int { return b.lowest(o, o.Tightest()) }
