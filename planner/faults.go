package planner

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Faults says in what ways a PM holds more than it could have been given, each as a phrase such as
// "node 0 is overfull by 2 cores". A plan adds to no fault, and does not set out to mend one.
func Faults(c *env.Cluster, pm int) (faults []string) {
	for node := range c.Nodes() {
		for resource, free := range c.Free(pm*c.Nodes() + node) {
			if free >= 0 || resource == trace.GPU {
				continue
			}
			unit := "of an extra resource"
			if resource < trace.Extra {
				unit = trace.UnitNames[resource]
			}
			faults = append(faults, fmt.Sprintf("node %d is overfull by %g %s", node, (-free).Float(), unit))
		}
	}
	for card, free := range c.PMCards(pm) {
		if free < 0 {
			faults = append(faults, fmt.Sprintf("card %d is overfull by %g GPUs", card, (-free).Float()))
		}
	}
	for slot := range c.Slots(pm) {
		terms := &c.VM(slot).Request.Terms
		if terms.Limit > 0 && c.InGroup(pm, terms.Group) > terms.Limit {
			faults = append(faults, fmt.Sprintf("it holds %d VMs of the group %q, whose limit is %d", c.InGroup(pm, terms.Group), terms.Group, terms.Limit))
		}
		if !c.Machine(pm).Labels.Satisfy(terms.Accepts) {
			faults = append(faults, fmt.Sprintf("it lacks the label %q, which a VM on it asks for", terms.Accepts))
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}
