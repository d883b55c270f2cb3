package env

import "github.com/vmsched/vmsched/env/trace"

// Outcome is the result of an episode. It leaves out the VMs that are played but not counted.
type Outcome struct {
	Episode Episode
	// Value is the scenario's objective and Bound is the best that any policy could reach. Shortfall is
	// the distance between them. Bound and Shortfall are NaN where the scenario has no bound.
	Value, Bound, Shortfall float64

	Counted        trace.Span // the VMs that were handled and counted
	Allocations    int
	LeftOut        int          // VMs that fit on no empty PM
	Used, Capacity trace.Vector // at the end
	PMs            int          // at the end
	Hours          float64      // from the first arrival to the end
	Income         float64
	Wait           float64 // seconds, summed over the requests
	PMHours        float64
	AwakeHours     float64 // PM-hours with a VM on the PM, in a fleet or where power is measured
	Return         float64 // the sum of the rewards, if there are any

	Cut       bool // the episode reached Episode.End before it was over
	Truncated bool // it did, or its bound did
	Full      bool // it ended at a VM that fit nowhere
	Blocked   bool // it ended with a queue that no release would free

	// Where VMs wait: the longest that one stood at the head of the queue, and its number.
	LongestHold trace.Time
	HeldBy      int

	// Where VMs are turned away.
	Rejected   int
	Rejections []int32 // the numbers of those VMs
	// What all the requests, and the rejected ones, would have paid until their release or the episode's end.
	RequestedIncome, LostIncome float64
	GPUsAtFullDemand            float64 // per cent allocated when the requests had asked for them all

	// In a fleet: the PMs that are on, and the fewest that could hold the pooled demand.
	PMsOn, Fewest       float64 // averaged over time
	PMsPeak, FewestPeak int     // the most right after any placement
	Stretches           []Stretch
	Cost                float64
	Moves               int
	MovedGB             float64 // the memory of the VMs that were moved

	// Where every PM has a power model.
	KWh       float64
	CoreHours float64 // allocated
	Work      float64 // core-hours, each weighted by its PM's throughput
}

// RejectionRate returns the share of the requests that were rejected.
func (o *Outcome) RejectionRate() float64 {
	return float64(o.Rejected) / float64(max(o.Rejected+o.Allocations, 1))
}

// LostShare returns the share of the requested income that rejections lost. Where no request would have
// paid anything, each counts alike.
func (o *Outcome) LostShare() float64 {
	if o.RequestedIncome == 0 {
		return o.RejectionRate()
	}
	return o.LostIncome / o.RequestedIncome
}
