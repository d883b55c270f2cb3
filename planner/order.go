package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
)

// The VMs of a class can stand in for each other, so a state says only which VMs leave each PM, and which
// classes arrive there. An opening is the place of one such arrival. A VM can leave as soon as any opening of
// its class is free, and by leaving it may free others.
type opening struct {
	class int
	place place
}

// batch is some VMs that leave one PM, after which the PM has new openings or is worth more.
type batch struct {
	leaving []int
	opens   []opening
	gain    int
	after   *batch  // the PM's batch before it
	yield   float64 // the bulk of the openings less that of the VMs
	enables bool    // it opens places, or a later batch of its PM does
	done    bool
}

// schedule is a legal order of batches. The first has no VM to move.
type schedule struct {
	batches      []*batch
	value, moves int
}

func (s *schedule) losesTo(value, moves int) bool {
	return value > s.value || value == s.value && moves < s.moves
}

// orderer finds schedules for states.
type orderer struct {
	*problem
	cluster *env.Cluster // as at the start
	slots   []env.Slot   // by VM
	stock   stock
}

func newOrderer(p *problem) *orderer {
	return &orderer{problem: p, cluster: p.start.Clone(), slots: p.startSlots(), stock: make(stock, p.classes)}
}

// order returns a schedule that leads to a state, or nil if it finds none, and the work that this took.
func (o *orderer) order(s *state) (_ *schedule, work int) {
	work = 10 * changeWork * len(s.away)
	var pms []int
	for _, v := range s.away {
		pms = append(pms, o.cluster.PM(o.vms[v].home.action), o.cluster.PM(s.at[v].action))
	}
	slices.Sort(pms)
	first := new(batch)
	var waiting []*batch
	for _, pm := range slices.Compact(pms) {
		var whole bool
		if waiting, whole = o.appendBatches(waiting, first, s, pm); !whole {
			return nil, work
		}
	}
	for _, b := range slices.Backward(waiting) {
		if b.enables = b.enables || len(b.opens) > 0; !b.enables {
			b.yield = math.Inf(-1)
		} else if b.after != nil {
			b.after.enables = true
		}
	}
	// Batches that open more than they take go first, and those that no other waits for go last.
	slices.SortStableFunc(waiting, func(a, b *batch) int { return cmp.Compare(b.yield, a.yield) })
	clear(o.stock)
	batches := append([]*batch{first}, waiting...)
	made, looks := o.stock.runAll(o.problem, batches)
	if made < len(batches) {
		return nil, work + looks
	}
	return &schedule{batches, s.value, len(s.away)}, work + looks
}

// appendBatches plays the changes to one PM by themselves. The openings that are free from the start go to
// first. It returns false if some guest never fits, as can happen where limits differ within a group.
func (o *orderer) appendBatches(batches []*batch, first *batch, s *state, pm int) (_ []*batch, whole bool) {
	c := o.cluster
	var leaving []int
	for v := o.firstVM[pm]; v < o.firstVM[pm+1]; v++ {
		if s.isAway(v) {
			leaving = append(leaving, v)
		}
	}
	slices.SortStableFunc(leaving, func(a, b int) int { return s.awayAt[a] - s.awayAt[b] })
	guests, worth := slices.Clone(s.guests[pm]), o.startWorth[pm]
	var admitted []env.Slot
	admit := func(b *batch) {
		guests = slices.DeleteFunc(guests, func(v int) bool {
			r, at := o.vms[v].request, s.at[v]
			if !fitsOn(c, at, r) {
				return false
			}
			admitted = append(admitted, c.Restore(env.VM{Request: r, ID: env.Anonymous, Action: at.action, Cards: at.cards}))
			b.opens = append(b.opens, opening{o.vms[v].class, at})
			b.yield += o.bulk[o.vms[v].class]
			return true
		})
	}
	admit(first)
	current, from := new(batch), 0
	for i, v := range leaving {
		c.Remove(o.slots[v])
		current.yield -= o.bulk[o.vms[v].class]
		admit(current)
		current.gain = min(o.aim.worth(c, pm), s.worth[pm]) - worth
		if len(current.opens) > 0 || current.gain > 0 || i == len(leaving)-1 {
			worth += current.gain
			current.leaving = leaving[from : i+1]
			batches = append(batches, current)
			current, from = &batch{after: current}, i+1
		}
	}
	for _, slot := range admitted {
		c.Remove(slot)
	}
	for _, v := range leaving {
		o.slots[v] = c.Restore(env.VM{Request: o.vms[v].request, ID: v, Action: o.vms[v].home.action, Cards: o.vms[v].home.cards})
	}
	return batches, len(guests) == 0
}

// fitsOn reports whether a VM fits at a place, on just those cards.
func fitsOn(c *env.Cluster, at place, r *env.Request) bool {
	for card := range at.cards.All() {
		if c.PMCards(c.PM(at.action))[card] < perCard(r) {
			return false
		}
	}
	return c.Fits(at.action, r)
}

// stock counts the free openings of each class.
type stock []int

// run makes a batch if its turn has come and there are openings for its VMs.
func (s stock) run(p *problem, b *batch) bool {
	if b.after != nil && !b.after.done {
		return false
	}
	for i, v := range b.leaving {
		if s[p.vms[v].class] == 0 {
			for _, taken := range b.leaving[:i] {
				s[p.vms[taken].class]++
			}
			return false
		}
		s[p.vms[v].class]--
	}
	for _, o := range b.opens {
		s[o.class]++
	}
	b.done = true
	return true
}

// undo takes batches back.
func (s stock) undo(p *problem, batches []*batch) {
	for _, b := range batches {
		for _, v := range b.leaving {
			s[p.vms[v].class]++
		}
		for _, o := range b.opens {
			s[o.class]--
		}
		b.done = false
	}
}

// runAll makes the earliest batch that can be made, again and again, and reorders the batches to match.
// It returns how many it has made, and how many it has looked at in vain.
func (s stock) runAll(p *problem, batches []*batch) (made, looks int) {
	for ; made < len(batches); made++ {
		rest := batches[made:]
		at := slices.IndexFunc(rest, func(b *batch) bool { return s.run(p, b) })
		if at < 0 {
			break
		}
		next := rest[at]
		copy(rest[1:], rest[:at])
		rest[0] = next
		looks += at
	}
	return made, looks
}
