package env

import "cmp"

// Move is the migration of one VM.
type Move struct {
	Slot   Slot
	From   int // the action that it leaves
	Choice int // where it goes: an action, or what OnCard returns

	cards Cards // those that it leaves
	after Slot  // the VM before it in the list of the PM that it leaves
}

// Draft makes moves on a cluster, within a budget, and can take them back. Nothing else may change the
// cluster meanwhile.
type Draft struct {
	cluster *Cluster
	most    int // Fleet.Savings
	budget  int
	made    []Move
	asked   Observation
}

// NewDraft returns a draft of at most budget moves.
func NewDraft(c *Cluster, budget int) *Draft { return &Draft{cluster: c, budget: budget} }

func (d *Draft) reset(c *Cluster, budget int) { d.cluster, d.budget, d.made = c, budget, d.made[:0] }

// Moves returns the moves so far, in order. It holds until the draft changes.
func (d *Draft) Moves() []Move { return d.made }

// Left returns the number of moves that the budget still covers.
func (d *Draft) Left() int { return d.budget - len(d.made) }

// Most returns the largest budget that can be saved up.
func (d *Draft) Most() int { return max(cmp.Or(d.most, MaxCredits), d.budget) }

// Move makes a move, as [Cluster.Move] does.
func (d *Draft) Move(slot Slot, choice int) error {
	if d.Left() <= 0 {
		return ErrNoCredit
	}
	before, after := VM{}, NoSlot
	if uint(slot) < uint(len(d.cluster.vms)) {
		before, after = d.cluster.vms[slot], d.cluster.links[slot].previous
	}
	if err := d.cluster.Move(slot, choice); err != nil {
		return err
	}
	d.made = append(d.made, Move{Slot: slot, From: before.Action, Choice: choice, cards: before.Cards, after: after})
	return nil
}

// Undo takes back all but the first keep moves. It restores even the order of each PM's VMs, so that no
// later decision depends on what was tried.
func (d *Draft) Undo(keep int) {
	c := d.cluster
	for ; len(d.made) > keep; d.made = d.made[:len(d.made)-1] {
		m := &d.made[len(d.made)-1]
		c.vacate(m.Slot)
		c.vms[m.Slot].Action, c.vms[m.Slot].Cards = m.From, m.cards
		c.occupy(m.Slot)
		c.unlink(m.Slot)
		c.link(m.Slot, m.after)
		c.reportMove(m.Slot)
	}
}

// Elsewhere returns where a policy would place a running VM among the other PMs that are on, or -1 if it
// fits on none of them. The cluster must be elastic.
func (d *Draft) Elsewhere(slot Slot, policy Policy) int {
	c := d.cluster
	vm := c.VM(slot)
	home := c.PM(vm.Action)
	defer c.bar(home, c.pms[home].barred)
	c.bar(home, true)
	d.asked = Observation{Cluster: c, Request: vm.Request, Placed: vm.ID, first: notSought}
	choice := policy.Place(&d.asked)
	if action, _ := SplitChoice(choice); c.Fits(action, vm.Request) && c.On(c.PM(action)) {
		return choice
	}
	// A policy may prefer a PM that is off although one that is on has room.
	c.barSpares(true)
	defer c.barSpares(false)
	if d.asked.FirstLegal() < 0 {
		return -1
	}
	return policy.Place(&d.asked)
}

func (c *Cluster) bar(pm int, barred bool) {
	c.pms[pm].barred = barred
	c.touch(pm)
}

func (c *Cluster) barSpares(barred bool) {
	for _, pm := range c.elastic.spare {
		if pm >= 0 {
			c.bar(pm, barred)
		}
	}
}

// Restore puts a VM on its action and its cards with no check, for a search that has taken it off
// there or keeps its own account of what is legal.
func (c *Cluster) Restore(vm VM) Slot { return c.add(vm.Request, vm.ID, vm.Action, vm.Cards, vm.Since) }
