package planner

import (
	"math/bits"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// transfer is a move that has yet to pass the cluster's checks.
type transfer struct {
	vm int
	to place
}

// plan turns a schedule into moves that have all been made on a copy of the cluster.
func (p *problem) plan(s *schedule) *Plan {
	c, moves := p.replay(p.transfers(bestFirst(p, s.batches)))
	for i := len(moves) - 1; i >= 0; i-- {
		if !p.mayBeIdle(c, moves[i]) {
			continue
		}
		fewer := make([]transfer, 0, len(moves))
		for _, m := range slices.Concat(moves[:i], moves[i+1:]) {
			fewer = append(fewer, transfer{c.VM(m.Slot).ID, place{m.To, m.Cards}})
		}
		if other, kept := p.replay(fewer); p.last(kept) >= p.last(moves) {
			c, moves, i = other, kept, len(kept) // moves that were needed only for this one are idle now
		}
	}
	plan := &Plan{Moves: moves, Before: p.figure(p.startValue), After: p.last(moves), Stuck: p.stuck(c, len(moves))}
	for i := range moves {
		moves[i].Slot = p.vms[c.VM(moves[i].Slot).ID].given
	}
	return plan
}

// last returns the figure after some moves.
func (p *problem) last(moves []Move) int {
	if len(moves) == 0 {
		return p.figure(p.startValue)
	}
	return moves[len(moves)-1].Figure
}

// transfers gives each VM that leaves the opening of its class that has been free for longest.
func (p *problem) transfers(batches []*batch) (transfers []transfer) {
	free := make([][]place, p.classes)
	for _, b := range batches {
		for _, v := range b.leaving {
			class := p.vms[v].class
			if to := free[class][0]; to != p.vms[v].home {
				transfers = append(transfers, transfer{v, to})
			}
			free[class] = free[class][1:]
		}
		for _, o := range b.opens {
			free[o.class] = append(free[o.class], o.place)
		}
	}
	return transfers
}

// replay makes on a copy of the cluster those transfers that it allows.
func (p *problem) replay(transfers []transfer) (*env.Cluster, []Move) {
	c, value := p.start.Clone(), p.startValue
	worth := slices.Clone(p.startWorth)
	var moves []Move
	for _, t := range transfers {
		m := Move{Slot: p.vms[t.vm].slot, From: p.vms[t.vm].home.action, To: t.to.action, Choice: t.to.action}
		// Whole cards are all alike, and the cluster picks them. It may thus have taken the one that was meant to be shared.
		if r := p.vms[t.vm].request; r.SharesCard() && fitsOn(c, t.to, r) {
			m.Choice = env.OnCard(m.To, bits.TrailingZeros64(uint64(t.to.cards)))
		}
		if c.Move(m.Slot, m.Choice) != nil {
			continue
		}
		for _, pm := range []int{c.PM(m.From), c.PM(m.To)} {
			now := p.aim.worth(c, pm)
			value += now - worth[pm]
			worth[pm] = now
		}
		m.Cards, m.Figure = c.VM(m.Slot).Cards, p.figure(value)
		moves = append(moves, m)
	}
	return c, moves
}

// mayBeIdle reports whether the cluster at the end of a plan would be as good without one of its moves.
// The move may still be needed on the way there.
func (p *problem) mayBeIdle(c *env.Cluster, m Move) bool {
	from, to, moved := c.PM(m.From), c.PM(m.To), *c.VM(m.Slot)
	worth := func() int { return p.aim.worth(c, from) + p.aim.worth(c, to) }
	with, stayed := worth(), moved
	stayed.Action, stayed.Cards = m.From, p.vms[moved.ID].home.cards
	c.Remove(m.Slot)
	c.Restore(stayed) // in the same slot, which is the latest to be freed
	// A node that is overfull without the move, and was not so at the start, has guests that need it.
	idle := worth() >= with && (c.Free(m.From).Holds(&trace.Vector{}) || !p.start.Free(m.From).Holds(&trace.Vector{}))
	c.Remove(m.Slot)
	c.Restore(moved)
	return idle
}

// stuck explains each VM that is still on a PM to drain, in the cluster at the end of a plan.
func (p *problem) stuck(c *env.Cluster, moves int) (stuck []Stuck) {
	d, is := p.aim.(draining)
	if !is {
		return nil
	}
	for _, pm := range d.wanted(p) {
		for _, slot := range slices.Sorted(c.Slots(pm)) {
			v := c.VM(slot).ID
			stuck = append(stuck, Stuck{p.vms[v].given, p.reason(c, v, moves)})
		}
	}
	return stuck
}

func (p *problem) reason(c *env.Cluster, v, moves int) string {
	r := p.vms[v].request
	fits := func(terms trace.Terms) bool {
		return c.ObserveRequest(new(c.Layout().RequestWith(r.Size, terms))).FirstLegal() >= 0
	}
	unlimited := r.Terms
	unlimited.Limit = 0
	switch {
	case r.Terms.Pinned:
		return "it is pinned"
	case !p.anyCouldHold(v) && r.Terms.Accepts != "":
		return "no other open PM with a label that it accepts is large enough"
	case !p.anyCouldHold(v):
		return "no other open PM is large enough"
	case fits(r.Terms):
		return "the moves are used up"
	case fits(unlimited):
		return "every PM with room has reached the limit of its group"
	case moves == p.budget:
		return "no PM has room, and the moves are used up"
	}
	return "no PM has room, and the search found no moves that make some"
}
