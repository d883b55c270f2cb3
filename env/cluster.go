package env

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// ErrIllegalAction is returned for a placement that the cluster cannot make.
var ErrIllegalAction = errors.New("illegal action")

// Request is a VM to place.
type Request struct {
	Size    trace.Vector
	PerNode trace.Vector // what it takes from each node that it uses
	Split   bool         // it uses both nodes of a PM
}

// Request returns the way that a VM of the given size is placed in this layout.
func (l Layout) Request(size trace.Vector) Request {
	r := Request{Size: size, PerNode: size, Split: l.Nodes == 2 && size[trace.Mem] > l.SplitAbove}
	if r.Split {
		for i := range r.PerNode {
			r.PerNode[i] /= 2
		}
	}
	return r
}

// Cluster holds the free resources of each NUMA node. An action is pm*Nodes() + node.
// Goroutines may share a cluster while none of them changes it.
type Cluster struct {
	layout   Layout
	shift    uint           // an action's PM is action >> shift
	free     []trace.Vector // by action
	capacity []trace.Vector // by PM, of one node
	types    []int32        // by PM: its position in machines
	machines []Machine      // the distinct ones so far
	pooled   struct{ free, capacity trace.Vector }
	index    index
}

// NewCluster returns an empty cluster.
func NewCluster(layout Layout) (*Cluster, error) {
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	c := new(Cluster)
	c.reset(layout, len(layout.Machines))
	return c, nil
}

func (c *Cluster) reset(layout Layout, pms int) {
	c.layout, c.shift = layout, uint(layout.Nodes-1)
	c.free, c.capacity, c.types, c.machines = c.free[:0], c.capacity[:0], c.types[:0], c.machines[:0]
	c.pooled.free, c.pooled.capacity = trace.Vector{}, trace.Vector{}
	c.Grow(pms)
}

// Grow adds empty PMs.
func (c *Cluster) Grow(pms int) {
	for range pms {
		machine := c.layout.machine(c.PMs())
		kind, capacity := slices.Index(c.machines, *machine), &machine.Capacity
		if kind < 0 {
			kind, c.machines = len(c.machines), append(c.machines, *machine)
		}
		c.capacity, c.types = append(c.capacity, *capacity), append(c.types, int32(kind))
		for range c.layout.Nodes {
			c.free = append(c.free, *capacity)
			c.pooled.free.Add(capacity)
			c.pooled.capacity.Add(capacity)
		}
	}
	c.index.drop()
}

// PMs returns the number of PMs.
func (c *Cluster) PMs() int { return len(c.capacity) }

// Nodes returns the number of NUMA nodes in a PM.
func (c *Cluster) Nodes() int { return c.layout.Nodes }

// Actions returns the number of actions, legal or not.
func (c *Cluster) Actions() int { return len(c.free) }

// PM returns the PM that an action names.
func (c *Cluster) PM(action int) int { return action >> (c.shift & 1) }

// Sibling returns the action of the other node of the same PM, or action itself on a one-node PM.
func (c *Cluster) Sibling(action int) int { return action ^ int(c.shift) }

// Machine returns the type of a PM. The caller must not change it.
func (c *Cluster) Machine(pm int) *Machine { return &c.machines[c.types[pm]] }

// Free returns what is free on the node that an action names. The caller must not change it.
func (c *Cluster) Free(action int) *trace.Vector { return &c.free[action] }

// Capacity returns the capacity of one node of a PM. The caller must not change it.
func (c *Cluster) Capacity(pm int) *trace.Vector { return &c.capacity[pm] }

// PMFree returns what is free of one resource on all the nodes of a PM.
func (c *Cluster) PMFree(pm, resource int) trace.Quantity {
	if c.shift == 0 {
		return c.free[pm][resource]
	}
	return c.free[2*pm][resource] + c.free[2*pm+1][resource]
}

// TotalFree returns what is free in the whole cluster. The caller must not change it.
func (c *Cluster) TotalFree() *trace.Vector { return &c.pooled.free }

// TotalCapacity returns the capacity of the whole cluster. The caller must not change it.
func (c *Cluster) TotalCapacity() *trace.Vector { return &c.pooled.capacity }

// Fits reports whether action is a legal place for r.
func (c *Cluster) Fits(action int, r *Request) bool {
	if uint(action) >= uint(len(c.free)) || !c.free[action].Holds(&r.PerNode) {
		return false
	}
	return !r.Split || action&1 == 0 && c.free[action+1].Holds(&r.PerNode)
}

// Place takes r's resources at action. An illegal action is an error and changes nothing.
func (c *Cluster) Place(action int, r *Request) error {
	if !c.Fits(action, r) {
		return fmt.Errorf("%w %d for a VM of %g cores and %g GB",
			ErrIllegalAction, action, r.Size[trace.CPU].Float(), r.Size[trace.Mem].Float())
	}
	c.free[action].Sub(&r.PerNode)
	if r.Split {
		c.free[action+1].Sub(&r.PerNode)
	}
	c.pooled.free.Sub(&r.Size)
	if c.index.built {
		c.index.changed(c.PM(action), false)
	}
	return nil
}

// Release gives back the resources of r, which was placed at action.
func (c *Cluster) Release(action int, r *Request) {
	c.free[action].Add(&r.PerNode)
	if r.Split {
		c.free[action+1].Add(&r.PerNode)
	}
	c.pooled.free.Add(&r.Size)
	if c.index.built {
		c.index.changed(c.PM(action), true)
	}
}

// SetFree sets what is free on one node, for a caller that mirrors a real cluster.
func (c *Cluster) SetFree(pm, node int, free trace.Vector) error {
	if pm < 0 || pm >= c.PMs() || node < 0 || node >= c.Nodes() {
		return fmt.Errorf("the cluster has no node %d on PM %d", node, pm)
	}
	if !c.capacity[pm].Holds(&free) || !free.Holds(&trace.Vector{}) {
		return fmt.Errorf("what is free on node %d of PM %d must lie between zero and its capacity", node, pm)
	}
	action := pm*c.Nodes() + node
	c.pooled.free.Sub(&c.free[action])
	c.pooled.free.Add(&free)
	c.free[action] = free
	if c.index.built {
		c.index.changed(pm, true)
	}
	return nil
}

// scan returns the lowest action in [from, to) that is legal for r, or -1. from is a PM's first node.
func (c *Cluster) scan(from, to int, r *Request) int {
	free, need := c.free[from:to], &r.PerNode
	if r.Split {
		for i := 1; i < len(free); i += 2 {
			if free[i-1].Holds(need) && free[i].Holds(need) {
				return from + i - 1
			}
		}
		return -1
	}
	for i := range free {
		if free[i].Holds(need) {
			return from + i
		}
	}
	return -1
}

// firstFit returns the lowest action that is legal for r, or -1.
func (c *Cluster) firstFit(r *Request) int {
	if len(c.capacity) <= scannedPMs {
		return c.scan(0, len(c.free), r)
	}
	return c.index.firstFit(c, r)
}
