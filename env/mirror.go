package env

import (
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// NewMirror returns an empty cluster that follows a real one. To a policy it is a fleet, but it never
// grows by itself, and Offer says which of its PMs take a VM. Its owner adds VMs with Adopt.
func NewMirror(layout Layout) (*Cluster, error) {
	c, err := NewCluster(layout)
	if err == nil {
		c.elastic.mirror, c.restricted = true, true
	}
	return c, err
}

// Offer makes r legal, where it fits, on the offered PMs of a mirror that are on, and on the lowest
// offered PM of each type that is off. It holds until the mirror changes.
func (c *Cluster) Offer(r *Request, offered []bool) {
	hasSpare := make([]bool, len(c.catalog.machines))
	for pm := range c.pms {
		if !c.free[pm<<c.shift].Holds(&r.need) && !c.free[c.Sibling(pm<<c.shift)].Holds(&r.need) {
			continue // it is not legal anyway, and a change would cost every policy's cache
		}
		state := &c.pms[pm]
		open := offered[pm]
		if open && !c.On(pm) {
			open, hasSpare[state.machine] = !hasSpare[state.machine], true
		}
		if state.barred == open {
			c.bar(pm, !open)
		}
	}
}

// Withdraw takes a PM of a mirror out of the last offer.
func (c *Cluster) Withdraw(pm int) { c.bar(pm, true) }

// SetMachine changes the type of a mirror's PM, or adds a PM if pm is PMs(). The PM keeps its VMs, and
// so it keeps its GPUs too while it has any VM. m must be valid in a Layout.
func (c *Cluster) SetMachine(pm int, m Machine) {
	if pm == c.PMs() {
		c.catalog = c.catalog.with(pm, m)
		c.Grow(1)
		return
	}
	before := *c.Capacity(pm)
	if c.On(pm) {
		m.Capacity[trace.GPU] = max(m.Capacity[trace.GPU], before[trace.GPU])
	}
	if m == *c.Machine(pm) {
		return
	}
	slots := slices.Collect(c.Slots(pm))
	for _, slot := range slots {
		c.vacate(slot)
	}
	c.catalog = c.catalog.with(pm, m)
	c.pms[pm].machine = c.catalog.listed[pm]
	if m.Capacity[trace.GPU] > before[trace.GPU] {
		c.pms[pm].firstCard = int32(len(c.cards))
		c.cards = append(c.cards, slices.Repeat([]trace.Quantity{trace.Unit}, c.cardsPerNode(pm)*c.Nodes())...)
	}
	for action := pm * c.Nodes(); action < (pm+1)*c.Nodes(); action++ {
		c.free[action] = m.Capacity
		c.prints[action] = c.nodePrint(action)
		for _, total := range []*trace.Vector{&c.total.free, &c.total.capacity} {
			total.Sub(&before)
			total.Add(&m.Capacity)
		}
	}
	for _, slot := range slices.Backward(slots) {
		vm := &c.vms[slot]
		vm.Cards = vm.Cards.renumbered(int(before[trace.GPU]/trace.Unit), c.cardsPerNode(pm))
		c.occupy(slot)
	}
	c.touch(pm)
}

// renumbered returns the same cards of a PM whose nodes had some cards each, and now have more.
func (s Cards) renumbered(had, have int) Cards {
	onFirstNode := s & (1<<had - 1)
	return onFirstNode | s>>had<<have
}

// with returns a catalog in which pm, or the PM after the last, is of type m.
func (c *catalog) with(pm int, m Machine) *catalog {
	other := &catalog{layout: c.layout, machines: c.machines, listed: slices.Clone(c.listed)}
	other.layout.Machines, other.layout.Names = slices.Clone(c.layout.Machines), nil
	number := slices.Index(c.machines, m)
	if number < 0 {
		number = len(c.machines)
		other.machines = append(slices.Clip(c.machines), m)
	}
	if pm == len(c.listed) {
		other.listed, other.layout.Machines = append(other.listed, 0), append(other.layout.Machines, m)
	}
	other.listed[pm], other.layout.Machines[pm] = int32(number), m
	return other
}
