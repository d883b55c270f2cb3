package baselines

import (
	"math/rand/v2"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Random takes any legal action with equal chance. Its draws are seeded by the observation, so an
// episode repeats exactly.
var Random env.Policy = env.PolicyFunc(func(o *env.Observation) int {
	free := o.Cluster.TotalFree()
	var source rand.PCG
	source.Seed(uint64(free[trace.CPU])<<20+uint64(o.Placed), uint64(free[trace.Mem])<<20+uint64(o.Request.Size[trace.CPU]))
	first := o.FirstLegal()
	for first >= 0 {
		if action := first + int(source.Uint64()%uint64(o.Cluster.Actions()-first)); o.Legal(action) {
			return action
		}
	}
	return first
})
