package env

import "github.com/vmsched/vmsched/env/trace"

// Outcome is the result of an episode.
type Outcome struct {
	Episode Episode
	// Value is the scenario's objective and Bound is its value on the pool. Shortfall is the distance
	// between them. Bound and Shortfall are NaN where the scenario has no bound.
	Value, Bound, Shortfall float64

	Allocations    int
	Used, Capacity trace.Vector // at the end
	PMs            int          // at the end
	Income         float64
	Wait           float64 // seconds, summed over the requests
	PMHours        float64
	Return         float64 // the sum of the rewards, if there are any

	Truncated bool // the episode or its bound reached Episode.End before it was over
	Oversized bool // it ended at a VM too large for every empty PM
	Blocked   bool // it ended with a queue that no release would free

	// Under Reject, after the warm-up.
	Rejected   int
	Rejections []int32 // the numbers of the rejected VMs
	LostIncome float64 // what they would have paid until their release or the episode's end

	// Where every PM has a power model.
	KWh        float64
	AwakeHours float64 // PM-hours with a VM on the PM
	CoreHours  float64 // allocated
	Work       float64 // core-hours, each weighted by its PM's throughput
}

// RejectionRate returns the share of the counted requests that were rejected.
func (o *Outcome) RejectionRate() float64 {
	return float64(o.Rejected) / float64(max(o.Rejected+o.Allocations, 1))
}
