package env

import (
	"fmt"
	"iter"

	"github.com/vmsched/vmsched/env/trace"
)

// VM is a running VM.
type VM struct {
	Request *Request
	ID      int // what its owner calls it: in a simulator, its number
	Action  int // where it is
	Cards   Cards
	Since   trace.Time
}

// link joins the VMs of a PM in a list, and the unused slots in another.
type link struct{ next, previous Slot }

// Slot names a running VM in its cluster. Once the VM has left, a later one may get the same.
type Slot int32

// NoSlot is the Slot of no VM.
const NoSlot Slot = -1

// Anonymous is the ID of a VM that has none.
const Anonymous = -1

// VM returns a running VM. The caller must not change it, and it holds until the cluster changes.
func (c *Cluster) VM(slot Slot) *VM { return &c.vms[slot] }

// Count returns the number of VMs on a PM.
func (c *Cluster) Count(pm int) int { return int(c.pms[pm].vms) }

// Slots yields the VMs on a PM, the latest to come there first. The PM must not change meanwhile.
func (c *Cluster) Slots(pm int) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		ring := c.pms[pm].ring
		for slot := c.links[ring].next; slot != ring && yield(slot); slot = c.links[slot].next {
		}
	}
}

// Start puts a VM where a choice says: an action, or what OnCard returns. The cluster keeps r.
// An illegal choice is an error and changes nothing.
func (c *Cluster) Start(choice int, r *Request, id int) (Slot, error) {
	action, cards, err := c.resolve(choice, r)
	if err != nil {
		return NoSlot, err
	}
	return c.add(r, id, action, cards, c.Now), nil
}

// resolve returns the action and the cards that a legal choice stands for.
func (c *Cluster) resolve(choice int, r *Request) (action int, cards Cards, err error) {
	action, card := SplitChoice(choice)
	legal := c.Fits(action, r)
	if legal && r.perCard > 0 {
		cards = c.chooseCards(action, card, r)
	}
	if !legal || cards == 0 && (r.perCard > 0 || card != anyCard) {
		return 0, 0, illegal(choice, r)
	}
	return action, cards, nil
}

func illegal(choice int, r *Request) error {
	action, card := SplitChoice(choice)
	where := fmt.Sprint(action)
	if card != anyCard {
		where += fmt.Sprintf(" (card %d)", card)
	}
	return fmt.Errorf("%w %s for a VM of %g cores and %g GB", ErrIllegalAction, where, r.Size[trace.CPU].Float(), r.Size[trace.Mem].Float())
}

// Adopt records a VM that is running already, even where it could not be placed: on a PM that is
// closed, overfull or past a limit. What is free may then be negative.
func (c *Cluster) Adopt(resident *Resident, id int) (Slot, error) {
	r := new(c.Layout().RequestWith(resident.Size, resident.Terms))
	if resident.PM < 0 || resident.PM >= c.PMs() || resident.Node < 0 || resident.Node >= c.Nodes() {
		return NoSlot, fmt.Errorf("VM %s: the cluster has no node %d on PM %d", resident.Name, resident.Node, resident.PM)
	}
	action := resident.PM * c.Nodes()
	if !r.Split {
		action += resident.Node
	}
	cards, err := c.heldCards(action, resident.Cards, r)
	if err != nil {
		return NoSlot, fmt.Errorf("VM %s on PM %d: %w", resident.Name, resident.PM, err)
	}
	return c.add(r, id, action, cards, c.Now-resident.Age), nil
}

func (c *Cluster) add(r *Request, id, action int, cards Cards, since trace.Time) Slot {
	if c.unused == NoSlot {
		c.addSlots()
	}
	slot := c.unused
	c.unused = c.links[slot].next
	vm := &c.vms[slot]
	vm.Request, vm.ID, vm.Action, vm.Cards, vm.Since = r, id, action, cards, since
	c.account(slot, r, action, 1)
	for _, w := range c.followers.witnesses {
		w.Arrived(c, slot)
	}
	return slot
}

// addSlots fills the empty list of unused slots, the lowest first.
func (c *Cluster) addSlots() {
	const added = 32
	first := len(c.vms)
	c.vms, c.links = append(c.vms, make([]VM, added)...), append(c.links, make([]link, added)...)
	for slot := first; slot < len(c.links); slot++ {
		c.links[slot].next = Slot(slot + 1)
	}
	c.unused, c.links[len(c.links)-1].next = Slot(first), NoSlot
}

// Remove ends a running VM, and frees what it held.
func (c *Cluster) Remove(slot Slot) {
	for _, w := range c.followers.witnesses {
		w.Leaving(c, slot)
	}
	c.vacate(slot)
	c.recycle(slot)
}

// Move takes a running VM to the place that a choice names, which must be legal while the VM still
// holds its old one. An illegal move, or that of a pinned VM, is an error and changes nothing.
func (c *Cluster) Move(slot Slot, choice int) error {
	if uint(slot) >= uint(len(c.vms)) || c.vms[slot].Request == nil {
		return fmt.Errorf("%w: no VM runs in slot %d", ErrIllegalAction, slot)
	}
	vm := &c.vms[slot]
	if vm.Request.Terms.Pinned {
		return fmt.Errorf("%w: VM %d is pinned", ErrIllegalAction, vm.ID)
	}
	action, cards, err := c.resolve(choice, vm.Request)
	if err != nil {
		return err
	}
	c.vacate(slot)
	vm.Action, vm.Cards = action, cards
	c.occupy(slot)
	c.reportMove(slot)
	return nil
}

// Place is Start for a caller that keeps no slots.
func (c *Cluster) Place(choice int, r *Request) error {
	_, err := c.Start(choice, new(*r), Anonymous)
	return err
}

// Release is Remove for a caller that keeps no slots: it ends a VM like r at action. If the cluster
// knows none, because SetFree has accounted for it, the resources are given back all the same.
func (c *Cluster) Release(action int, r *Request) {
	action, _ = SplitChoice(action)
	pm := c.PM(action)
	for slot := range c.Slots(pm) {
		if vm := &c.vms[slot]; vm.Action == action && vm.Request.kind == r.kind && vm.Request.Terms == r.Terms {
			c.Remove(slot)
			return
		}
	}
	for node := action; node < action+r.nodes(); node++ {
		free := c.free[node]
		free.Add(&r.PerNode)
		_ = c.SetFree(pm, node%c.Nodes(), free) // it refuses only a VM that cannot have been there
	}
}

// occupy takes what a VM needs at its action, and lists it on that PM.
func (c *Cluster) occupy(slot Slot) { c.account(slot, c.vms[slot].Request, c.vms[slot].Action, 1) }

// vacate undoes occupy.
func (c *Cluster) vacate(slot Slot) { c.account(slot, c.vms[slot].Request, c.vms[slot].Action, -1) }

// account counts a VM in, with a count of 1, or out, with -1. It runs twice for every VM, so it touches
// only the resources that the VM has.
func (c *Cluster) account(slot Slot, r *Request, action int, count int32) {
	sign := trace.Quantity(-count)
	cpu, mem, hash := sign*r.need[trace.CPU], sign*r.need[trace.Mem], uint64(sign)*r.print
	free := &c.free[action]
	free[trace.CPU] += cpu
	free[trace.Mem] += mem
	c.prints[action] += hash
	if r.Split {
		free = &c.free[action+1]
		free[trace.CPU] += cpu
		free[trace.Mem] += mem
		c.prints[action+1] += hash
	}
	c.total.free[trace.CPU] += sign * r.Size[trace.CPU]
	c.total.free[trace.Mem] += sign * r.Size[trace.Mem]

	pm := c.PM(action)
	state := &c.pms[pm]
	before := state.vms
	state.vms += count
	if count > 0 {
		c.link(slot, state.ring)
	} else {
		c.unlink(slot)
	}
	if r.Terms.Group != "" {
		c.countInBucket(pm, r, count)
	}
	if r.constrained {
		c.addOtherResources(&c.vms[slot], sign)
	}
	if min(before, state.vms) == 0 && !state.foreign {
		c.switched(pm)
	}
	c.touch(pm)
}

func (c *Cluster) addOtherResources(vm *VM, sign trace.Quantity) {
	r := vm.Request
	for resource := trace.Mem + 1; resource < trace.Resources; resource++ {
		c.total.free[resource] += sign * r.Size[resource]
		for node := range r.nodes() {
			c.free[vm.Action+node][resource] += sign * r.need[resource]
		}
	}
	c.addToCards(c.PM(vm.Action), vm.Cards, sign*r.perCard)
}

// link puts a VM into a PM's list, after the given entry.
func (c *Cluster) link(slot, after Slot) {
	links := c.links
	next := links[after].next
	links[slot] = link{next, after}
	links[after].next, links[next].previous = slot, slot
}

func (c *Cluster) unlink(slot Slot) {
	links := c.links
	old := links[slot]
	links[old.previous].next, links[old.next].previous = old.next, old.previous
}

func (c *Cluster) recycle(slot Slot) {
	c.vms[slot].Request, c.links[slot].next = nil, c.unused
	c.unused = slot
}
