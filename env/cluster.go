package env

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// ErrIllegalAction is returned for a placement or a move that the cluster cannot make.
var ErrIllegalAction = errors.New("illegal action")

// Cluster holds PMs, their GPU cards and the VMs on them. An action names a NUMA node, as
// pm*Nodes() + node. Goroutines may share a cluster while none of them changes it.
type Cluster struct {
	// Now is the time, which the cluster's owner keeps. A VM that starts is stamped with it.
	Now trace.Time

	catalog *catalog
	shift   uint           // an action's PM is action >> shift
	free    []trace.Vector // by action
	prints  []uint64       // by action: a hash of what is free on the node and on its cards
	pms     []pmState
	cards   []trace.Quantity // what is free on each
	vms     []VM             // by Slot
	links   []link           // by Slot; apart from vms, so that a large cluster's lists stay in the cache
	buckets []bucketCounts   // by PM, up to the last that has had a VM with a group
	unused  Slot             // the first of a list
	on      int              // PMs
	total   struct{ free, capacity trace.Vector }
	// restricted means that some PM may be barred.
	restricted bool
	elastic    elastic
	followers  followers
}

type pmState struct {
	machine   int32 // in the catalog
	firstCard int32
	ring      Slot // a slot that stands for no VM, and joins the ends of the list of those on the PM
	vms       int32
	foreign   bool // SetFree has given it a load whose VMs are not known
	barred    bool // it takes no VM now
}

// catalog is a layout with its types of PM numbered. It does not change.
type catalog struct {
	layout   Layout
	machines []Machine // the distinct ones
	listed   []int32   // the type of each PM of the layout
}

func newCatalog(layout Layout) *catalog {
	c, numbers := &catalog{layout: layout}, map[Machine]int32{}
	for _, m := range layout.Machines {
		if _, known := numbers[m]; !known {
			numbers[m] = int32(len(c.machines))
			c.machines = append(c.machines, m)
		}
		c.listed = append(c.listed, numbers[m])
	}
	return c
}

func (c *catalog) typeOf(pm int) int32 { return c.listed[pm%len(c.listed)] }

// NewCluster returns an empty cluster.
func NewCluster(layout Layout) (*Cluster, error) {
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	return newCluster(newCatalog(layout)), nil
}

func newCluster(catalog *catalog) *Cluster {
	c := new(Cluster)
	c.reset(catalog)
	c.Grow(len(catalog.listed))
	return c
}

// reset leaves c with no PMs, and keeps its memory.
func (c *Cluster) reset(catalog *catalog) {
	c.copyFrom(&Cluster{catalog: catalog, shift: uint(catalog.layout.Nodes - 1), unused: NoSlot})
	c.followers.clear()
}

// Clone returns a copy that shares nothing that can change. Its VMs keep their slots.
func (c *Cluster) Clone() *Cluster {
	clone := new(Cluster)
	clone.copyFrom(c)
	clone.inheritFollowers(c)
	return clone
}

// copyFrom copies all but the followers.
func (c *Cluster) copyFrom(source *Cluster) {
	c.Now, c.catalog, c.shift = source.Now, source.catalog, source.shift
	c.unused, c.on, c.total, c.restricted = source.unused, source.on, source.total, source.restricted
	c.free = append(c.free[:0], source.free...)
	c.prints = append(c.prints[:0], source.prints...)
	c.pms = append(c.pms[:0], source.pms...)
	c.cards = append(c.cards[:0], source.cards...)
	c.vms = append(c.vms[:0], source.vms...)
	c.buckets = append(c.buckets[:0], source.buckets...)
	c.links = append(c.links[:0], source.links...)
	c.elastic.spare = append(c.elastic.spare[:0], source.elastic.spare...)
	c.elastic.off = append(c.elastic.off[:0], source.elastic.off...)
	c.elastic.mirror = source.elastic.mirror
}

// Grow adds empty PMs, which go on through the layout's list and then repeat it.
func (c *Cluster) Grow(pms int) {
	for range pms {
		pm := c.PMs()
		state := pmState{machine: c.catalog.typeOf(pm), firstCard: int32(len(c.cards)), ring: Slot(len(c.vms))}
		c.vms, c.links = append(c.vms, VM{}), append(c.links, link{state.ring, state.ring})
		machine := &c.catalog.machines[state.machine]
		state.barred = machine.Closed || c.Elastic()
		c.restricted = c.restricted || state.barred
		c.pms = append(c.pms, state)
		for range c.Nodes() {
			for range machine.Capacity[trace.GPU] / trace.Unit {
				c.cards = append(c.cards, trace.Unit)
			}
			c.free = append(c.free, machine.Capacity)
			c.prints = append(c.prints, c.nodePrint(len(c.prints)))
			c.total.free.Add(&machine.Capacity)
			c.total.capacity.Add(&machine.Capacity)
		}
		if c.Elastic() {
			c.elastic.markOff(pm)
		}
		c.touch(pm)
	}
}

// Layout returns the layout that the cluster was made from. The caller must not change it.
func (c *Cluster) Layout() *Layout { return &c.catalog.layout }

// PMs returns the number of PMs.
func (c *Cluster) PMs() int { return len(c.pms) }

// Nodes returns the number of NUMA nodes in a PM.
func (c *Cluster) Nodes() int { return int(c.shift) + 1 }

// Actions returns the number of actions, legal or not.
func (c *Cluster) Actions() int { return len(c.free) }

// PM returns the PM that an action names.
func (c *Cluster) PM(action int) int { return action >> (c.shift & 1) }

// Sibling returns the action of the other node of the same PM, or action itself on a one-node PM.
func (c *Cluster) Sibling(action int) int { return action ^ int(c.shift) }

// Machine returns the type of a PM. PMs of one type share it, and the caller must not change it.
func (c *Cluster) Machine(pm int) *Machine { return &c.catalog.machines[c.pms[pm].machine] }

// Free returns what is free on the node that an action names. The caller must not change it.
func (c *Cluster) Free(action int) *trace.Vector { return &c.free[action] }

// Capacity returns the capacity of one node of a PM. The caller must not change it.
func (c *Cluster) Capacity(pm int) *trace.Vector { return &c.Machine(pm).Capacity }

// PMFree returns what is free of one resource on all the nodes of a PM.
func (c *Cluster) PMFree(pm, resource int) trace.Quantity {
	if c.shift == 0 {
		return c.free[pm][resource]
	}
	return c.free[2*pm][resource] + c.free[2*pm+1][resource]
}

// TotalFree returns what is free in the whole cluster. The caller must not change it.
func (c *Cluster) TotalFree() *trace.Vector { return &c.total.free }

// TotalCapacity returns the capacity of the whole cluster. The caller must not change it.
func (c *Cluster) TotalCapacity() *trace.Vector { return &c.total.capacity }

// TotalUsed returns what is allocated in the whole cluster.
func (c *Cluster) TotalUsed() trace.Vector {
	used := c.total.capacity
	used.Sub(&c.total.free)
	return used
}

// On reports whether a PM holds a VM.
func (c *Cluster) On(pm int) bool { return c.pms[pm].vms > 0 || c.pms[pm].foreign }

// Barred reports whether a PM takes no VM: it is closed or, in an elastic cluster, off and not the next of its type.
func (c *Cluster) Barred(pm int) bool { return c.pms[pm].barred }

// PMsOn returns the number of PMs that hold a VM.
func (c *Cluster) PMsOn() int { return c.on }

// Fits reports whether action is a legal place for r: the resources and cards are free, the PM is
// open, it has a label that r accepts, and it holds fewer VMs of r's group than r's limit.
func (c *Cluster) Fits(action int, r *Request) bool {
	if uint(action) >= uint(len(c.free)) || !r.coveredBy(&c.free[action]) {
		return false
	}
	if r.Split && (action&1 == 1 || !r.coveredBy(&c.free[action+1])) {
		return false
	}
	return !r.constrained && !c.restricted || c.admits(action, r)
}

// coveredBy reports whether a node has the CPU and the memory for r, which is all that most requests need.
func (r *Request) coveredBy(free *trace.Vector) bool {
	return (free[trace.CPU]-r.need[trace.CPU])|(free[trace.Mem]-r.need[trace.Mem]) >= 0
}

// admits is the part of Fits that goes beyond CPU and memory.
func (c *Cluster) admits(action int, r *Request) bool {
	pm := c.PM(action)
	switch {
	case c.pms[pm].barred:
		return false
	case !r.constrained:
		return true
	case r.perCard > 0 && c.PMFree(pm, trace.GPU) < r.Size[trace.GPU]:
		return false
	case !c.free[action].Holds(&r.need) || r.Split && !c.free[action+1].Holds(&r.need):
		return false
	case len(r.accepts) > 0 && !slices.ContainsFunc(r.accepts, c.Machine(pm).Labels.Has):
		return false
	case r.perCard > 0 && c.chooseCards(action, anyCard, r) == 0:
		return false
	}
	return c.withinLimit(pm, r)
}

// scan returns the lowest action in [from, to) that is legal for r, or -1.
func (c *Cluster) scan(from, to int, r *Request) int {
	plain := !r.Split && !r.constrained && !c.restricted
	for i, free := from, c.free[:to]; i < len(free); i++ {
		if r.coveredBy(&free[i]) && (plain || c.Fits(i, r)) {
			return i
		}
	}
	return -1
}

// SetFree sets what is free on one node, for a caller that mirrors a real cluster by its figures.
// The cluster forgets the VMs that use the node. Free GPUs become whole cards, and one that is part free.
func (c *Cluster) SetFree(pm, node int, free trace.Vector) error {
	if pm < 0 || pm >= c.PMs() || node < 0 || node >= c.Nodes() {
		return fmt.Errorf("the cluster has no node %d on PM %d", node, pm)
	}
	if !c.Capacity(pm).Holds(&free) || !free.Holds(&trace.Vector{}) {
		return fmt.Errorf("what is free on node %d of PM %d must lie between zero and its capacity", node, pm)
	}
	action, wasOn := pm*c.Nodes()+node, c.On(pm)
	for _, slot := range slices.Collect(c.Slots(pm)) {
		if vm := &c.vms[slot]; vm.Action == action || vm.Request.Split {
			c.unlink(slot)
			c.pms[pm].vms--
			if vm.Request.Terms.Group != "" {
				c.countInBucket(pm, vm.Request, -1)
			}
			c.recycle(slot)
		}
	}
	c.total.free.Sub(&c.free[action])
	c.total.free.Add(&free)
	c.free[action] = free
	cards, left := c.NodeCards(action), free[trace.GPU]
	for i := range cards {
		cards[i] = min(left, trace.Unit)
		left -= cards[i]
	}
	c.prints[action] = c.nodePrint(action)
	c.pms[pm].foreign = free != *c.Capacity(pm) || c.free[c.Sibling(action)] != *c.Capacity(pm)
	if c.On(pm) != wasOn {
		c.switched(pm)
	}
	c.touch(pm)
	return nil
}
