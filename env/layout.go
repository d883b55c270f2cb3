package env

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env/trace"
)

// MaxCards is the most GPUs that a PM may have.
const MaxCards = 64

// Machine is a type of PM.
type Machine struct {
	// Capacity is what VMs may take of one NUMA node, after reserves and overcommit. GPUs are whole cards.
	Capacity trace.Vector
	// Physical is the node's hardware, and Reserved the part of it that is kept from VMs. Only rules
	// that copy a real scheduler read them. A zero Physical means the same as Capacity.
	Physical, Reserved trace.Vector
	Labels             trace.Labels
	Closed             bool       // it takes no new VM
	Power              PowerModel // nil if energy is not measured
	Cost               float64    // of an hour in which the PM is on
}

// Layout describes a cluster.
type Layout struct {
	Machines   []Machine      // one for each PM; PMs added later repeat the list in order
	Names      []string       // one for each of Machines, or none
	Nodes      int            // NUMA nodes in a PM: 1 or 2
	SplitAbove trace.Quantity // on two nodes, a VM with more memory than this takes half from each
}

// Resident is a VM that is running when a cluster is first seen: a row of a state file.
type Resident struct {
	Name     string
	PM, Node int
	Size     trace.Vector
	Terms    trace.Terms
	Cards    []int // counted from 0 within the PM; if empty, the fullest that fit
	Age      trace.Time
}

// Uniform returns a layout of identical two-node PMs, each node with cpu cores and mem GB.
func Uniform(pms int, cpu, mem, splitAboveGB float64) Layout {
	machines := make([]Machine, pms)
	for pm := range machines {
		machines[pm].Capacity = trace.Size(cpu, mem)
	}
	return Layout{Machines: machines, Nodes: 2, SplitAbove: trace.Amount(splitAboveGB)}
}

// Validate reports the first reason why no cluster can have this layout.
func (l Layout) Validate() error {
	if l.Nodes != 1 && l.Nodes != 2 {
		return fmt.Errorf("a PM has 1 or 2 NUMA nodes, not %d", l.Nodes)
	}
	if len(l.Machines) == 0 {
		return errors.New("the cluster has no PMs")
	}
	for pm, m := range l.Machines {
		if m.Capacity[trace.CPU] <= 0 || m.Capacity[trace.Mem] <= 0 || !m.Capacity.Holds(&trace.Vector{}) {
			return fmt.Errorf("PM %d needs some CPU and memory, and no negative capacity", pm)
		}
		if gpus := m.Capacity[trace.GPU]; gpus%trace.Unit != 0 || int(gpus/trace.Unit)*l.Nodes > MaxCards {
			return fmt.Errorf("PM %d has %g GPUs on each of its %d NUMA nodes; a node has whole cards, and a PM at most %d", pm, gpus.Float(), l.Nodes, MaxCards)
		}
	}
	return nil
}

// LargestNode returns the most of each resource that any node has.
func (l Layout) LargestNode() (largest trace.Vector) {
	for _, m := range l.Machines {
		for r, capacity := range m.Capacity {
			largest[r] = max(largest[r], capacity)
		}
	}
	return largest
}
