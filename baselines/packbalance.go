package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// PackBalance takes the PM with least free CPU, then the node with most free CPU on any such PM.
var PackBalance env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	c := o.Cluster
	return c.PMFree(c.PM(action), trace.CPU).Float(), -c.Free(action)[trace.CPU].Float()
})
