package features

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// The horizons of package lifetime.
const (
	soon = iota
	later
	last
)

// lasts returns the chance that the request is still running at a horizon.
func (t *terms) lasts(horizon int) expr { return t.g.add(Node{Kind: Lasts, Slot: horizon}) }

// emptied is about the chance that the PM's VMs have all left by a horizon. The eighth power stands in for
// the exponential function.
func (t *terms) emptied(horizon int) expr {
	staying := t.g.add(Node{Kind: StayingVMs, Slot: horizon})
	return t.g.constant(1).over(staying.scale(lifetime.StayingRate / 8).add(1)).squared().squared().squared()
}

// risk weighs the request's chance to stay for days against the room that it is expected to hold. Near 1
// it may keep a PM on and takes little room; near -1 it takes much room and then leaves.
func (t *terms) risk() expr {
	held := t.lasts(soon).plus(t.lasts(later)).plus(t.lasts(last)).add(0.02).times(t.size)
	return t.lasts(last).over(held).squash(0.9).scale(2).add(-1)
}

// lifetimes declares how the request's prospects go with those of the PM, which has a rank by its number.
func (t *terms) lifetimes(rank expr) {
	own := t.g.constant(1)
	if !slices.Contains(t.Local.Without, "batches") {
		own = own.over(t.g.input(Mates, 0).scale(lifetime.MateWeight).add(1))
	}
	pinning := own.over(t.size.add(0.1)).scale(3)
	for h := range lifetime.Horizons {
		t.term("lifetimes", fmt.Sprint("pins/", h), t.lasts(h).times(t.emptied(h)).times(pinning))
	}

	// few falls more slowly than emptied, and so still ranks the PMs that are sure to stay on.
	emptied := t.emptied(last)
	few := t.g.constant(6).over(t.g.add(Node{Kind: StayingVMs, Slot: last}).add(3))
	load := t.g.add(Node{Kind: StayingCores, Slot: last}).over(t.g.input(Capacity, trace.CPU).scale(float64(t.Nodes)))
	ebb := t.g.input(Ebb, t.Local.Main).squash(0.05)
	t.term("lifetimes", "empties-later", t.emptied(later).scale(2))
	t.term("lifetimes", "empties", emptied.scale(2))
	t.term("lifetimes", "empties-in-ebb", ebb.times(emptied).scale(4))
	t.term("lifetimes", "empties-while-idle", t.idle().add(-0.3).times(emptied).scale(8))
	t.term("lifetimes", "few", few)
	t.term("lifetimes", "few-in-ebb", ebb.times(few).scale(2))
	t.term("lifetimes", "load", load.scale(2))

	longLived := t.lasts(later).squash(0.2).add(-0.4)
	t.term("lifetimes", "alike", longLived.times(load).scale(4))
	t.term("lifetimes", "free", longLived.times(t.free()).scale(4))
	t.term("lifetimes", "large", t.large.add(-0.4).times(emptied).scale(6))
	if t.Nodes == 2 {
		t.term("lifetimes", "split", t.g.input(Split, 0).times(emptied).scale(3))
	}
	t.term("lifetimes", "rank", rank.times(t.risk()))
	t.term("lifetimes", "rank-soon", rank.times(t.lasts(soon).add(-0.4)).scale(2))

	// Moves empty a PM most cheaply if few of its VMs stay, and those are large.
	staying := t.g.add(Node{Kind: StayingVMs, Slot: later}).add(1)
	nodesEach := t.g.add(Node{Kind: StayingCores, Slot: later}).over(t.g.input(Capacity, trace.CPU)).add(0.1).over(staying)
	t.term("lifetimes", "alike-in-size", nodesEach.squash(0.1).times(t.large.add(-0.4)).scale(16))
	t.term("lifetimes", "few-soon", t.g.constant(16).over(t.g.add(Node{Kind: StayingVMs, Slot: soon}).add(8)).squared())

	// Room on the PMs that stay on anyway is kept for the risky requests, when the cluster or the PM has little.
	scarce := t.g.constant(1).over(t.g.input(Shelter, 0).scale(25).add(1)).squared()
	nearlyFull := t.after.sum(t.usable).scale(11 / float64(t.Nodes)).not().positive()
	t.term("lifetimes", "reserve", scarce.times(t.risk()).times(emptied).scale(10))
	t.term("lifetimes", "headroom", nearlyFull.times(t.risk()).times(emptied.not()).scale(-4))
}
