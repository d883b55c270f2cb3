package baselines

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// typicalFlavors caps the flavours that FGD weighs, so that a decision stays quick on any trace.
const typicalFlavors = 64

// NewFGD returns fragmentation gradient descent (Weng et al., USENIX ATC 2023): it places a VM where
// the free resources that a typical request cannot use grow least. Typical requests are the most
// common flavours of the training split, weighted by frequency. Resources count as shares of the
// cluster's capacity, and on a cluster with GPUs only those count, as in the paper.
func NewFGD(sim *env.Simulator) env.Policy {
	typical := sim.CommonFlavors(typicalFlavors)
	return Cost(func(o *env.Observation, action int) (float64, float64) {
		c := o.Cluster
		before := [2]trace.Vector{*c.Free(action), *c.Free(c.Sibling(action))}
		after := before
		after[0].Sub(&o.Request.PerNode)
		if o.Request.Split {
			after[1].Sub(&o.Request.PerNode)
		}
		return fragmentation(c, after[:c.Nodes()], typical) - fragmentation(c, before[:c.Nodes()], typical), 0
	})
}

// fragmentation returns the expected free resources of a PM's nodes that a request cannot use.
func fragmentation(c *env.Cluster, nodes []trace.Vector, typical []env.Flavor) float64 {
	total, gpus := 0.0, c.TotalCapacity()[trace.GPU] > 0
	for n := range nodes {
		free, sibling, unusable := &nodes[n], &nodes[len(nodes)-1-n], 0.0
		for i := range typical {
			f := &typical[i]
			if !free.Holds(&f.PerNode) || f.Split && !sibling.Holds(&f.PerNode) || gpus && f.Size[trace.GPU] == 0 {
				unusable += f.Share
			}
		}
		for r, capacity := range c.TotalCapacity() {
			if capacity > 0 && (!gpus || r == trace.GPU) {
				total += unusable * float64(free[r]) / float64(capacity)
			}
		}
	}
	return total
}
