package planner

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// aim is what a plan makes the most of: a sum over the PMs.
type aim interface {
	worth(c *env.Cluster, pm int) int
	// spares reports whether a VM that fits at an action leaves the PM's worth as it is.
	spares(c *env.Cluster, action int, r *env.Request) bool
	// wanted returns the PMs whose worth moves may raise.
	wanted(p *problem) []int
	// obstacles appends the VMs to take off a PM so that its worth rises, and returns their price. It
	// returns +Inf if it finds no such VMs.
	obstacles(s *search, vms []int, pm int) ([]int, float64)
	// bound returns a value that no plan passes.
	bound(p *problem) int
}

// emptying counts the PMs that hold no VM.
type emptying struct{}

func (emptying) worth(c *env.Cluster, pm int) int {
	if c.On(pm) {
		return 0
	}
	return 1
}

func (emptying) spares(c *env.Cluster, action int, _ *env.Request) bool { return c.On(c.PM(action)) }

func (emptying) wanted(p *problem) []int {
	return p.pmsWhere(func(pm int) bool { return p.start.Movable(pm) && p.start.Count(pm) <= p.budget })
}

func (emptying) obstacles(s *search, vms []int, pm int) ([]int, float64) {
	vms = s.appendMovable(vms, pm)
	s.work += len(vms)
	if len(vms) == 0 {
		return vms, math.Inf(1)
	}
	return vms, s.priceOf(vms)
}

// draining counts, below zero, the VMs on the PMs that are to be cleared.
type draining struct{ named []bool }

func (d draining) worth(c *env.Cluster, pm int) int {
	if d.named[pm] {
		return -c.Count(pm)
	}
	return 0
}

func (d draining) spares(c *env.Cluster, action int, _ *env.Request) bool {
	return !d.named[c.PM(action)]
}

func (d draining) wanted(p *problem) []int {
	return p.pmsWhere(func(pm int) bool { return d.named[pm] && p.start.On(pm) })
}

func (draining) obstacles(s *search, vms []int, pm int) ([]int, float64) {
	if vms = s.appendMovable(vms, pm); len(vms) == 0 {
		return vms, math.Inf(1)
	}
	vms[0] = vms[s.rng.IntN(len(vms))]
	return vms[:1], s.priceOf(vms[:1])
}

// room counts the VMs of one flavour that could be placed.
type room struct {
	flavor    *env.Request
	resources []int // those that it takes, but for GPUs
}

func newRoom(flavor *env.Request) room {
	a := room{flavor: flavor}
	for resource, amount := range flavor.PerNode {
		if amount > 0 && resource != trace.GPU {
			a.resources = append(a.resources, resource)
		}
	}
	return a
}

// copies returns how many VMs of the flavour some free resources hold, GPUs aside.
func (a room) copies(free *trace.Vector) int {
	if !free.Holds(&trace.Vector{}) {
		return 0
	}
	fewest := trace.Quantity(math.MaxInt32)
	for _, resource := range a.resources {
		if free[resource] < a.flavor.PerNode[resource] {
			return 0
		}
		fewest = min(fewest, free[resource]/a.flavor.PerNode[resource])
	}
	return int(fewest)
}

// at returns how many VMs of the flavour fit at an action, one after the other.
func (a room) at(c *env.Cluster, action int) int {
	if !c.Fits(action, a.flavor) {
		return 0
	}
	count := a.copies(c.Free(action))
	if a.flavor.Split {
		count = min(count, a.copies(c.Free(action+1)))
	}
	gpus := a.flavor.Size[trace.GPU]
	if gpus == 0 {
		return count
	}
	shares := func(action int) (n int) {
		for _, free := range c.NodeCards(action) {
			n += int(free / perCard(a.flavor))
		}
		return n
	}
	cards := int(gpus / perCard(a.flavor))
	if !a.flavor.Split {
		return min(count, shares(action)/cards)
	}
	first, second := shares(action), shares(action+1)
	if cards > 1 {
		count = min(count, min(first, second)/(cards/2))
	}
	return min(count, (first+second)/cards)
}

func (a room) worth(c *env.Cluster, pm int) (count int) {
	for node := range c.Nodes() {
		count += a.at(c, pm*c.Nodes()+node)
	}
	return count
}

// needs returns what must be free on each node of a PM for its worth to stay as it is, and for more VMs
// of the flavour at an action.
func (a room) needs(c *env.Cluster, action, more int) (needs [2]trace.Vector) {
	first := c.PM(action) * c.Nodes()
	for node := range c.Nodes() {
		counted := first + node
		if a.flavor.Split {
			counted = first
		}
		count := a.at(c, counted)
		if a.flavor.Split || counted == action {
			count += more
		}
		for resource := 0; resource < trace.Resources && count > 0; resource++ {
			needs[node][resource] = trace.Quantity(count) * a.flavor.PerNode[resource]
		}
	}
	return needs
}

func (a room) spares(c *env.Cluster, action int, r *env.Request) bool {
	needs, node := a.needs(c, action, 0), action%c.Nodes()
	needs[node].Add(&r.PerNode)
	if r.Split {
		needs[1].Add(&r.PerNode)
		return c.Free(action).Holds(&needs[0]) && c.Free(action+1).Holds(&needs[1])
	}
	return c.Free(action).Holds(&needs[node]) || a.at(c, action) == 0 && !a.flavor.Split
}

func (a room) wanted(p *problem) []int {
	return p.pmsWhere(func(pm int) bool { return p.start.On(pm) && p.couldHold(pm, a.flavor) })
}

func (a room) obstacles(s *search, vms []int, pm int) ([]int, float64) {
	c := s.cluster
	first, gain := pm*c.Nodes(), 1.0
	needs := a.needs(c, first+s.rng.IntN(c.Nodes()), 1)
	if c.Nodes() == 2 && !a.flavor.Split && s.rng.IntN(2) == 0 {
		// A split VM that leaves makes room on both nodes at once.
		needs, gain = [2]trace.Vector{a.needs(c, first, 1)[0], a.needs(c, first+1, 1)[1]}, 2
	}
	vms, price := s.cover(vms, pm, &needs, noClass)
	// Enough GPUs may be free, but on the wrong cards.
	if a.flavor.Size[trace.GPU] > 0 && (len(vms) == 0 || s.rng.IntN(4) == 0) {
		if rival, found := s.rival(pm, a.flavor); found && !slices.Contains(vms, rival) {
			vms, price = append(vms, rival), price+s.price(rival)
		}
	}
	if len(vms) == 0 {
		return vms, math.Inf(1)
	}
	return vms, price / gain
}

// perCard returns what a VM takes of each of its cards.
func perCard(r *env.Request) trace.Quantity { return min(r.Size[trace.GPU], trace.Unit) }
