package features

import "github.com/vmsched/vmsched/env/trace"

// Declare returns the features of a valid spec. A policy file stores its own, so these may change freely.
func (s *Spec) Declare() *Graph {
	d := declaration{s, &Graph{known: map[Node]int{}}}
	switch {
	case s.Local != nil:
		return s.declareTerms().g
	case s.Flat:
		d.flat()
	case s.Afterstate:
		d.sharedValue()
	default:
		d.sharedScore()
	}
	return d.g
}

type declaration struct {
	*Spec
	g *Graph
}

// pm holds what is free: by node, then by resource. The node that the action names comes first.
type pm [][]expr

// flat declares the sorted cluster, and the request unless the network values the cluster alone.
func (d declaration) flat() {
	for slot := range d.PMs * d.Nodes {
		for _, r := range d.Resources {
			d.g.output(d.g.add(Node{Kind: SortedFree, Resource: r, Slot: slot}).over(d.unit(r)))
		}
	}
	if !d.Afterstate {
		d.request()
		d.g.output(d.scaled(d.each(Need))...)
		d.g.output(zip(d.leftOver(), d.each(TotalCapacity), d.share)...)
	}
	d.g.State = len(d.g.Outputs)
}

// sharedScore declares the cluster and the request, then what one action makes of its PM.
func (d declaration) sharedScore() {
	before, after := d.before(), d.after(d.each(Need))
	d.request()
	d.pool()
	for _, probe := range d.Probes {
		d.g.output(d.slots(before, probe).total().squash(2))
	}
	for _, measure := range d.measures(before) {
		d.g.output(measure.total().over(d.g.input(PMCount, 0)))
	}
	d.g.State = len(d.g.Outputs)

	d.nodes(after)
	for _, change := range zip(d.measures(after), d.measures(before), expr.minus) {
		d.g.output(change.over(d.bulk()))
	}
	d.g.output(d.empty(before))
	d.position()
	for _, probe := range d.Probes {
		lost := d.slots(before, probe).minus(d.slots(after, probe))
		d.g.output(lost.min(d.g.constant(2)), d.slack(after, probe))
	}
	if d.Scarcity {
		d.scarcity(before, after)
	}
}

// sharedValue declares one PM of the cluster as it would stand after the placement.
func (d declaration) sharedValue() {
	need := d.each(Need)
	for i := range need {
		need[i] = need[i].times(d.g.input(Placing, 0))
	}
	after := d.after(need)
	d.pool()
	d.g.State = len(d.g.Outputs)

	d.nodes(d.fullerFirst(after))
	d.g.output(d.measures(after)...)
	d.g.output(d.empty(after))
	d.position()
	for _, probe := range d.Probes {
		d.g.output(d.slots(after, probe).squash(2), d.slack(after, probe))
	}
}

// request declares the request's size, shape and kind.
func (d declaration) request() {
	need := d.scaled(d.each(Need))
	for _, amount := range need {
		d.g.output(amount.squash(0.1))
	}
	d.g.output(d.share(need[trace.Mem].minus(need[trace.CPU]), need[trace.Mem].plus(need[trace.CPU])), d.g.input(Split, 0))
}

// pool declares what the whole cluster has left after the placement.
func (d declaration) pool() {
	left := d.scaled(d.leftOver())
	for _, amount := range left {
		d.g.output(amount.squash(2))
	}
	d.g.output(d.share(left[trace.Mem].minus(left[trace.CPU]), left[trace.Mem].plus(left[trace.CPU])))
}

func (d declaration) position() {
	if d.Positions {
		d.g.output(d.g.input(Position, 0).squash(4))
	}
}

// scarcity declares what an action takes, measured against what the other PMs have: the slots that it
// costs, of which the cluster's last count most, and how far its PM stands out as the one with most room.
func (d declaration) scarcity(before, after pm) {
	for _, probe := range d.Probes {
		all, lost := d.slots(before, probe).total(), d.slots(before, probe).minus(d.slots(after, probe))
		d.g.output(all.squash(2).minus(all.minus(lost).squash(2)).scale(4))
	}
	if d.Typical != (trace.Vector{}) {
		mild := d.typicalRoom(before).squared()
		sharp := mild.squared().squared()
		d.g.output(d.share(mild, mild.total()), sharp.over(sharp.total().max(d.g.constant(tiny*tiny*tiny*tiny))))
	}
}

// nodes declares what is free on each node, with more detail near zero.
func (d declaration) nodes(p pm) {
	for _, node := range p {
		for _, amount := range d.scaled(node) {
			d.g.output(amount, amount.squash(0.1))
		}
	}
}

// measures returns ways in which a PM's free resources are hard to use, or easy.
func (d declaration) measures(p pm) []expr {
	var lopsided, usable []expr
	for _, node := range p {
		free := d.scaled(node)
		least := fold(free[:2], expr.min)
		usable, lopsided = append(usable, least), append(lopsided, fold(free, expr.max).minus(least))
	}
	room := fold(usable, expr.plus)
	measures := []expr{fold(lopsided, expr.plus), room.squared().scale(0.25)}
	if d.Typical != (trace.Vector{}) {
		measures = append(measures, d.typicalRoom(p))
	}
	if len(p) == 2 {
		measures = append(measures, usable[0].gap(usable[1]))
	}
	return measures
}

// typicalRoom returns the nodes' worth of the most common flavour that a PM holds.
func (d declaration) typicalRoom(p pm) expr {
	return fold(d.rooms(p, Probe{PerNode: d.Typical}), expr.plus)
}

// bulk returns the request's size, by which changes to a PM are measured.
func (d declaration) bulk() expr {
	return fold(d.scaled(d.size()), expr.max).max(d.g.constant(tiny))
}

// empty returns 1 for a PM with nothing on it.
func (d declaration) empty(p pm) expr {
	var used []expr
	for _, node := range p {
		used = append(used, zip(d.each(Capacity), node, expr.minus)...)
	}
	return fold(used, expr.max).less(d.g.constant(tiny))
}

// rooms returns how many times the probe fits, with fractions: on each node, or on both if it is split.
func (d declaration) rooms(p pm, probe Probe) (rooms []expr) {
	if probe.Split {
		p = pm{zip(p[0], p[1], expr.min)}
	}
	for _, node := range p {
		var times []expr
		for i, r := range d.Resources {
			if probe.PerNode[r] > 0 {
				times = append(times, node[i].over(d.g.constant(probe.PerNode[r].Float())))
			}
		}
		rooms = append(rooms, fold(times, expr.min))
	}
	return rooms
}

// slots returns how many VMs of the probe's size fit.
func (d declaration) slots(p pm, probe Probe) expr {
	rooms := d.rooms(p, probe)
	for i := range rooms {
		rooms[i] = rooms[i].floor()
	}
	return fold(rooms, expr.plus)
}

// slack returns the room, in probes, that is left once the slots are filled.
func (d declaration) slack(p pm, probe Probe) expr {
	return fold(d.rooms(p, probe), expr.plus).minus(d.slots(p, probe))
}

func (d declaration) before() pm {
	return pm{d.each(OwnFree), d.each(SiblingFree)}[:d.Nodes]
}

func (d declaration) after(need []expr) pm {
	p := d.before()
	p[0] = zip(p[0], need, expr.minus)
	if d.Nodes == 2 {
		p[1] = zip(p[1], need, func(free, need expr) expr { return free.minus(need.times(d.g.input(Split, 0))) })
	}
	return p
}

// fullerFirst orders a PM's nodes by what is free, so that it looks the same from either.
func (d declaration) fullerFirst(p pm) pm {
	if len(p) == 1 {
		return p
	}
	key := func(node []expr) expr { return node[trace.CPU].scale(4096).plus(node[trace.Mem]) }
	swap := key(p[1]).less(key(p[0]))
	moved := zip(p[1], p[0], func(second, first expr) expr { return second.minus(first).times(swap) })
	return pm{zip(p[0], moved, expr.plus), zip(p[1], moved, expr.minus)}
}

// size returns what the request takes from all its nodes.
func (d declaration) size() []expr {
	size := d.each(Need)
	for i := range size {
		size[i] = size[i].times(d.g.input(Split, 0).plus(d.g.constant(1)))
	}
	return size
}

func (d declaration) leftOver() []expr { return zip(d.each(TotalFree), d.size(), expr.minus) }

// each returns an input for each resource.
func (d declaration) each(kind Kind) []expr {
	inputs := make([]expr, len(d.Resources))
	for i, r := range d.Resources {
		inputs[i] = d.g.input(kind, r)
	}
	return inputs
}

func (d declaration) unit(resource int) expr { return d.g.constant(d.Scale[resource].Float()) }

// scaled returns amounts in nodes.
func (d declaration) scaled(amounts []expr) []expr {
	scaled := make([]expr, len(amounts))
	for i, r := range d.Resources {
		scaled[i] = amounts[i].scale(1 / d.Scale[r].Float())
	}
	return scaled
}

// tiny is less than any real amount, and keeps divisors off zero.
const tiny = 1e-5

func (d declaration) share(part, whole expr) expr { return part.over(whole.max(d.g.constant(tiny))) }
