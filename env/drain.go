package env

import (
	"cmp"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

const (
	// drainPeriod is the number of requests from one round of Drain to the next.
	drainPeriod = 20
	// drainTries is the number of PMs that may fail to empty before a round gives up.
	drainTries = 4
)

// Drain is how a policy moves VMs unless it is a [Mover]. Every 20 requests it empties the PMs with the
// fewest VMs, for as long as the credits last, and the policy places their VMs on the other PMs that are on.
// A PM is emptied whole or not at all. Kubernetes' descheduler and Karpenter do roughly this.
func Drain(policy Policy, o *Observation, d *Draft) {
	if o.Placed%drainPeriod != 0 {
		return
	}
	c := o.Cluster
	var candidates []int
	for pm := range c.PMs() {
		if c.On(pm) && c.Count(pm) <= d.Left() && c.Movable(pm) {
			candidates = append(candidates, pm)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return c.Count(a) - c.Count(b) })
	failures := 0
	for _, pm := range candidates {
		if !d.Empty(pm, policy) {
			failures++
		}
		if failures == drainTries {
			return
		}
	}
}

// Movable reports whether all that a PM holds is known, and none of it is pinned.
func (c *Cluster) Movable(pm int) bool {
	for slot := range c.Slots(pm) {
		if c.vms[slot].Request.Terms.Pinned {
			return false
		}
	}
	return !c.pms[pm].foreign
}

// Empty moves all the VMs of a PM, the largest first, to where a policy would place them among the other
// PMs that are on. If that cannot be done it moves none, and returns false.
func (d *Draft) Empty(pm int, policy Policy) bool {
	c, before := d.cluster, len(d.made)
	if c.Count(pm) > d.Left() {
		return false
	}
	slots := slices.SortedStableFunc(c.Slots(pm), func(a, b Slot) int {
		x, y := &c.vms[a].Request.Size, &c.vms[b].Request.Size
		return cmp.Or(cmp.Compare(y[trace.GPU], x[trace.GPU]), slices.Compare(y[:], x[:]))
	})
	for _, slot := range slots {
		if choice := d.Elsewhere(slot, policy); choice < 0 || d.Move(slot, choice) != nil {
			d.Undo(before)
			return false
		}
	}
	return true
}
