package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// BalanceFit takes the PM whose nodes differ most in room, and there the roomier node if it is
// legal. It is first-fit for a split VM, and when no PM's nodes differ. Shares are compared in
// float64, rounding included, which is what reproduces SPANE's published figures.
var BalanceFit env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	c := o.Cluster
	lead := roomShare(c, action) - roomShare(c, c.Sibling(action))
	switch {
	case o.Request.Split:
		return 0, 0
	case lead < 0 && o.Legal(c.Sibling(action)):
		return lead, 1
	}
	return min(lead, -lead), 0
})

// roomShare returns the lesser of a node's free shares of CPU and memory.
func roomShare(c *env.Cluster, action int) float64 {
	free, capacity := c.Free(action), c.Capacity(c.PM(action))
	return min(float64(free[trace.CPU])/float64(capacity[trace.CPU]), float64(free[trace.Mem])/float64(capacity[trace.Mem]))
}
