package baselines

import (
	"math/rand/v2"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Random takes any legal action with equal chance. Its draws are seeded by the observation, so an
// episode repeats exactly.
var Random env.Policy = env.PolicyFunc(func(o *env.Observation) int {
	c, first := o.Cluster, FirstFit.Place(o)
	if first < 0 || !considered(c, c.PM(first)) {
		return first
	}
	var source rand.PCG
	free := c.TotalFree()
	source.Seed(uint64(free[trace.CPU])<<20+uint64(o.Placed), uint64(free[trace.Mem])<<20+uint64(o.Request.Size[trace.CPU]))
	for range maxDraws(c) {
		action := first + int(source.Uint64()%uint64(c.Actions()-first))
		if o.Legal(action) && considered(c, c.PM(action)) {
			return action
		}
	}
	legal := make([]int, 0, 256) // on the stack, unless there are more
	for lowest := first; lowest >= 0; lowest = o.NextLegal(lowest) {
		for action := lowest; c.PM(action) == c.PM(lowest); action++ {
			if o.Legal(action) && considered(c, c.PM(action)) {
				legal = append(legal, action)
			}
		}
	}
	return legal[source.Uint64()%uint64(len(legal))]
})

// maxDraws returns the number of misses after which so few actions are legal that listing them is quicker.
func maxDraws(c *env.Cluster) int { return 200 + c.Actions()/128 }
