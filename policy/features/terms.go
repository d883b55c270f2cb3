package features

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Families names the sets of local features that can be left out, to see what each is worth.
func Families() []string {
	return []string{"lifetimes", "batches", "order", "fit", "stranding", "room", "cards", "labels", "limits"}
}

// Terms names the features of a local spec, in order. A name is its family, a slash and what it measures,
// and then perhaps another slash and what it measures that of.
func (s *Spec) Terms() []string { return s.declareTerms().names }

// terms declares local features. Each is a cost of a placement, scaled so that a weight near 1 matters.
type terms struct {
	declaration
	names []string

	before, after pm   // in nodes
	main          int  // the position of Local.Main among the resources
	size          expr // of the request, in nodes
	large         expr // from 0 for the smallest request towards 1
	// per scales a change to a PM. In a fleet it divides by the size, and in packing it counts cards.
	per expr
}

func (s *Spec) declareTerms() *terms {
	t := &terms{declaration: declaration{s, &Graph{known: map[Node]int{}}}, main: slices.Index(s.Resources, s.Local.Main)}
	for _, node := range t.declaration.before() {
		t.before = append(t.before, t.scaled(node))
	}
	for _, node := range t.declaration.after(t.each(Need)) {
		t.after = append(t.after, t.scaled(node))
	}
	t.size = t.bulk().max(t.g.constant(1e-3))
	t.large = t.size.squash(0.15)
	if s.Local.Fleet {
		t.per = t.g.constant(1).over(t.size)
		t.fleet()
	} else {
		t.per = t.g.constant(4)
		t.packing()
	}
	for _, appetite := range s.Local.Appetites {
		t.stranding(appetite)
	}
	t.cards()
	t.constraints()
	return t
}

// term declares a feature, unless its family is left out.
func (t *terms) term(family, name string, cost expr) {
	if !slices.Contains(t.Local.Without, family) {
		t.names = append(t.names, family+"/"+name)
		t.g.output(cost)
	}
}

func (a expr) add(x float64) expr { return a.plus(a.g.constant(x)) }
func (a expr) positive() expr     { return a.max(a.g.constant(0)) }
func (a expr) not() expr          { return a.g.constant(1).minus(a) }

// whole rounds down, but not a number that is only a rounding error short of the next.
func (a expr) whole() expr { return a.add(1e-4).floor() }

// sum adds up a measure over a PM's nodes.
func (p pm) sum(measure func(node []expr) expr) expr {
	sum := measure(p[0])
	for _, node := range p[1:] {
		sum = sum.plus(measure(node))
	}
	return sum
}

// change returns what the placement adds to a measure of the nodes.
func (t *terms) change(measure func(node []expr) expr) expr {
	return t.after.sum(measure).minus(t.before.sum(measure)).times(t.per)
}

// usable returns the free share of the resource that a node has least of.
func (t *terms) usable(node []expr) expr {
	return fold(zip(node, t.scaled(t.each(Capacity)), func(free, capacity expr) expr {
		return free.add(tiny).over(capacity.add(tiny))
	}), expr.min)
}

// free returns the usable share of the PM before the placement.
func (t *terms) free() expr { return t.before.sum(t.usable).scale(1 / float64(t.Nodes)) }

// idle returns the share of the PMs that are on that the demand does not need.
func (t *terms) idle() expr { return fold(t.each(Busy), expr.max).not() }

func (t *terms) fleet() {
	off := t.empty(t.declaration.before())
	t.term("power", "on", off.scale(10))
	t.term("power", "on-for-little", off.times(t.per).scale(10))
	t.term("power", "on-while-idle", off.times(t.idle().add(-0.2).positive()).scale(1000))
	t.term("power", "on-in-ebb", off.times(t.g.input(Ebb, t.Local.Main)).scale(100))
	t.term("power", "on-small", off.times(t.scaled(t.each(Capacity))[t.main].not()).scale(10))
	t.fit()
	t.room()

	rank := t.g.input(Index, 0).over(t.g.input(PMsOn, 0).add(4)).squash(8).scale(24)
	t.term("order", "rank", rank)
	t.term("order", "rank-large", rank.times(t.large.add(-0.4)).scale(2))
	t.lifetimes(rank)
	t.term("batches", "mates", t.g.input(Mates, 0).squash(1).scale(2))
	t.term("batches", "kin", t.g.input(Kin, 0))
}

// fit declares how tightly the request fits.
func (t *terms) fit() {
	free, left := t.free(), t.usable(t.after[0])
	t.term("fit", "free", free.scale(2))
	t.term("fit", "free-squared", free.squared().scale(2))
	t.term("fit", "free-large", free.times(t.large).scale(2))
	t.term("fit", "left", left.squash(0.1))
	t.term("fit", "full", left.less(t.g.constant(1e-3)))
	if t.Nodes == 2 {
		gap := func(p pm) expr { return t.usable(p[0]).gap(t.usable(p[1])) }
		t.term("fit", "gap", gap(t.after).minus(gap(t.before)).times(t.per).scale(0.5))
	}
}

// room declares what the PM can still take of each probe, and of the probe that fills it best.
func (t *terms) room() {
	var before, after []expr
	for i, probe := range t.Probes {
		nodes := 1.0
		if probe.Split {
			nodes = 2
		}
		slots := func(p pm) expr {
			rooms := t.rooms(p, probe)
			for node := range rooms {
				rooms[node] = rooms[node].whole()
			}
			return fold(rooms, expr.plus)
		}
		had, has := slots(t.declaration.before()), slots(t.declaration.after(t.each(Need)))
		slot := nodes * probe.PerNode[t.Local.Main].Float() / t.Scale[t.Local.Main].Float()
		before, after = append(before, had.scale(slot)), append(after, has.scale(slot))
		one := t.g.constant(1)
		t.term("room", fmt.Sprint("slots/", i), before[i].minus(after[i]).over(t.size.max(t.g.constant(slot))))
		t.term("room", fmt.Sprint("last/", i), had.min(one).minus(has.min(one)))
	}
	if len(t.Probes) > 0 {
		taken := t.scaled(t.declaration.size())[t.main]
		lost := fold(before, expr.max).minus(fold(after, expr.max)).minus(taken)
		t.term("room", "fill", lost.times(t.per).scale(3))
	}
}

// stranding declares the main resource that another leaves unusable, and the reverse.
func (t *terms) stranding(a Appetite) {
	other, name := slices.Index(t.Resources, a.Resource), fmt.Sprint("/", a.Resource)
	// served is how much of the main resource the other one is enough for.
	served := func(node []expr, appetite float64) expr { return node[other].scale(1 / appetite) }
	stranded := func(node []expr, appetite float64) expr { return node[t.main].minus(served(node, appetite)).positive() }
	for i, appetite := range []float64{a.Low, a.Middle, a.High, a.Even} {
		if appetite > 0 {
			level := [...]string{"low", "middle", "high", "even"}[i]
			t.term("stranding", level+name, t.change(func(node []expr) expr { return stranded(node, appetite) }).scale(2))
		}
	}
	usual := a.Even
	if !t.Local.Fleet {
		usual = a.Middle
	}
	if usual <= 0 {
		return
	}
	steep := t.change(func(node []expr) expr {
		return stranded(node, usual).squared().over(node[t.main].positive().add(0.05))
	})
	t.term("stranding", "steep"+name, steep.scale(4))
	if !t.Local.Fleet {
		t.term("stranding", "smooth"+name, t.change(func(node []expr) expr {
			return node[t.main].squared().over(node[t.main].plus(served(node, usual)).positive().add(0.01))
		}).scale(4))
		return
	}
	plenty := t.g.input(Busy, t.Local.Main).minus(t.g.input(Busy, a.Resource)).positive().squash(0.05)
	t.term("stranding", "needless"+name, steep.times(plenty).scale(4))
	t.term("stranding", "reverse"+name, t.change(func(node []expr) expr {
		return served(node, usual).minus(node[t.main]).positive().min(t.g.constant(1)).squared()
	}).scale(4))
}

// packing declares how full the PM is, and what kind of PM it is.
func (t *terms) packing() {
	left := t.after.sum(func(node []expr) expr { return node[t.main] })
	capacity := t.scaled(t.each(Capacity))[t.main]
	needsNone := t.each(Need)[t.main].less(t.g.constant(tiny))
	t.term("power", "on", t.empty(t.declaration.before()))
	t.term("fit", "free", left)
	t.term("fit", "left", left.squash(0.125))
	t.term("fit", "cpu", t.after[0][trace.CPU])
	t.term("fit", "bystander", needsNone.times(left.squash(0.125)))
	t.term("fit", "capacity", capacity)
	if len(t.Local.Leftovers) > 0 {
		t.term("cards", "capacity", capacity.times(t.sharesCard()))
	}
}

func (t *terms) sharesCard() expr { return t.g.constant(0).less(t.g.input(CardFree, 0)) }

// opensCard is 1 where a request that shares a card is the first on it.
func (t *terms) opensCard() expr { return t.g.constant(1 - tiny).less(t.g.input(CardFree, 0)) }

// cards declares what the placement leaves of its card, and of sets of whole cards.
func (t *terms) cards() {
	if !t.Local.hasCards() {
		return
	}
	gpus := t.declaration.size()[slices.Index(t.Resources, trace.GPU)]
	for table := range t.Local.Leftovers {
		t.term("cards", fmt.Sprint("leftover/", table), t.g.add(Node{Kind: LeftoverChange, Slot: table}).scale(4))
	}
	if len(t.Local.Leftovers) > 0 {
		t.term("cards", "opens", t.opensCard())
		t.term("cards", "opens-large", t.opensCard().times(gpus).scale(2))
		t.term("cards", "left", t.g.input(CardFree, 0).minus(gpus).positive())
	}
	before := t.g.input(WholeCards, 0)
	after := before.minus(t.opensCard()).minus(gpus.times(t.sharesCard().not()))
	for _, gang := range t.Local.Gangs {
		sets := func(cards expr) expr { return cards.scale(1 / float64(gang)).whole() }
		t.term("cards", fmt.Sprint("gangs/", gang), sets(before).minus(sets(after)).scale(float64(gang)/8))
	}
}

// constraints declares what the placement takes from the requests that fit in fewer places.
func (t *terms) constraints() {
	if len(t.Local.Wanted) > 0 {
		contention := t.g.input(Contention, 0)
		taken := t.scaled(t.declaration.size())[t.main].times(t.per)
		t.term("labels", "taken", contention.times(taken).scale(4))
		t.term("labels", "any", contention)
		if len(t.Local.Leftovers) > 0 {
			t.term("labels", "opens", contention.times(t.opensCard()))
		}
	}
	if t.Local.Limits {
		crowding := t.g.input(Crowding, 0)
		t.term("limits", "crowding", crowding)
		t.term("limits", "free", crowding.times(t.free()).scale(2))
	}
}
