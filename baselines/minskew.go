package baselines

import (
	"math"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// MinSkew takes the PM where the gap between the free shares of CPU and memory grows least, since such a
// gap strands one of the two. Then it takes the PM with least free CPU, and there the node with most.
var MinSkew env.Policy = LocalCost(func(o *env.Observation, action int) (float64, float64) {
	c, size := o.Cluster, &o.Request.Size
	pm := c.PM(action)
	// Over a common denominator the gaps are whole numbers, so that equal ones tie.
	cpu, mem := float64(c.Capacity(pm)[trace.CPU]), float64(c.Capacity(pm)[trace.Mem])
	before := float64(c.PMFree(pm, trace.CPU))*mem - float64(c.PMFree(pm, trace.Mem))*cpu
	after := before - (float64(size[trace.CPU])*mem - float64(size[trace.Mem])*cpu)
	tieBreak := float64(c.PMFree(pm, trace.CPU))
	if c.Free(action)[trace.CPU] < c.Free(c.Sibling(action))[trace.CPU] {
		tieBreak += 0.5 // less than any difference between PMs
	}
	return (math.Abs(after) - math.Abs(before)) / (cpu * mem), tieBreak
})
