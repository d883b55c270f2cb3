package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// WorstFit takes the node with most free CPU, then most free memory. For a split VM both nodes count.
var WorstFit env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	return -room(o, action, trace.CPU), -room(o, action, trace.Mem)
})
