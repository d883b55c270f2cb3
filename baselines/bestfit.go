package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// BestFit takes the node with least free CPU, then least free memory. For a split VM both nodes count.
var BestFit env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	return room(o, action, trace.CPU), room(o, action, trace.Mem)
})
