package baselines

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// NewFGD returns fragmentation gradient descent (Weng et al., USENIX ATC 2023): it places a VM where
// the free resources that a typical request cannot use grow least. Typical requests are the 64 most
// common flavours of the training split, weighted by frequency. Resources count as shares of the
// largest node, and on a cluster with GPUs only those count, as in the paper.
func NewFGD(sim *env.Simulator) env.Policy {
	w := newWorkload(sim)
	return Cost(func(o *env.Observation, action int) (float64, float64) {
		c := o.Cluster
		own, sibling := *c.Free(action), *c.Free(c.Sibling(action))
		before := w.fragmentation(&own, &sibling)
		if own.Sub(&o.Request.PerNode); o.Request.Split || c.Nodes() == 1 {
			sibling.Sub(&o.Request.PerNode)
		}
		// Rounding makes ties of changes that differ only by the order of a sum.
		return math.RoundToEven((w.fragmentation(&own, &sibling)-before)*1e12) / 1e12, 0
	})
}

// workload holds the typical flavours. In a set of them, each has one bit.
type workload struct {
	shares       [64]float64
	split, users uint64 // users take some of the resources that count
	all          uint64
	needs        [trace.Resources][]need // largest first
	worth        [trace.Resources]float64
}

// need is what a flavour takes of a resource.
type need struct {
	amount trace.Quantity
	flavor uint64
}

func newWorkload(sim *env.Simulator) *workload {
	w, largest := new(workload), sim.Scenario.LargestNode()
	gpus := largest[trace.GPU] > 0
	for i, f := range sim.CommonFlavors(len(w.shares)) {
		w.shares[i], w.all = f.Share, w.all|1<<i
		if f.Split {
			w.split |= 1 << i
		}
		if !gpus || f.Size[trace.GPU] > 0 {
			w.users |= 1 << i
		}
		for r, amount := range f.PerNode {
			if amount > 0 {
				w.needs[r] = append(w.needs[r], need{amount, 1 << i})
			}
		}
	}
	for r, capacity := range largest {
		slices.SortFunc(w.needs[r], func(a, b need) int { return cmp.Compare(b.amount, a.amount) })
		if capacity > 0 && (!gpus || r == trace.GPU) {
			w.worth[r] = 1 / float64(capacity)
		}
	}
	return w
}

// misfits returns the flavours that do not fit into free.
func (w *workload) misfits(free *trace.Vector) (set uint64) {
	for r := range w.needs {
		for _, n := range w.needs[r] {
			if n.amount <= free[r] {
				break
			}
			set |= n.flavor
		}
	}
	return set
}

// fragmentation returns the expected free resources of two nodes that a typical request cannot use.
func (w *workload) fragmentation(a, b *trace.Vector) float64 {
	onA, onB := w.misfits(a), w.misfits(b)
	return w.unusable(a, onA|onB&w.split) + w.unusable(b, onB|onA&w.split)
}

func (w *workload) unusable(free *trace.Vector, misfits uint64) float64 {
	var share, amount float64
	for misfits |= w.all &^ w.users; misfits != 0; misfits &= misfits - 1 {
		share += w.shares[bits.TrailingZeros64(misfits)&63]
	}
	for r, worth := range w.worth {
		amount += worth * float64(free[r])
	}
	return share * amount
}
