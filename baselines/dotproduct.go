package baselines

import "github.com/vmsched/vmsched/env"

// DotProduct takes the node whose free resources have the largest dot product with the request,
// both as shares of the node's capacity. For a split VM both nodes count.
var DotProduct env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	product := 0.0
	for r, capacity := range o.Cluster.Capacity(o.Cluster.PM(action)) {
		if capacity > 0 && o.Request.PerNode[r] > 0 {
			product += o.Request.PerNode[r].Float() * room(o, action, r) / (capacity.Float() * capacity.Float())
		}
	}
	return -product, 0
})
