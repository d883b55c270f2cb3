package baselines

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// NewFGD returns fragmentation gradient descent (Weng et al., USENIX ATC 2023): it places a VM where
// the free resources that a typical request cannot use grow least. On a cluster with GPUs it is the
// published method. On any other, every resource counts as a share of the largest node, and the typical
// requests are the 64 most common flavours, weighted by frequency.
func NewFGD(sim *env.Simulator) env.Policy {
	if sim.Scenario.LargestNode()[trace.GPU] > 0 {
		return newCardFGD(sim)
	}
	w := newWorkload(sim)
	return LocalCost(func(o *env.Observation, action int) (float64, float64) {
		c := o.Cluster
		own, sibling := w.assess(c.Free(action)), w.assess(c.Free(c.Sibling(action)))
		before, left := w.fragmentation(own, sibling), *c.Free(action)
		left.Sub(&o.Request.PerNode)
		if own = w.assess(&left); o.Request.Split || c.Nodes() == 1 {
			left = *c.Free(c.Sibling(action))
			left.Sub(&o.Request.PerNode)
			sibling = w.assess(&left)
		}
		// Rounding makes ties of changes that differ only by the order of a sum.
		return math.RoundToEven((w.fragmentation(own, sibling)-before)*1e12) / 1e12, 0
	})
}

// workload holds the typical flavours. In a set of them, each has one bit.
type workload struct {
	shares    [8][256]float64 // of the flavours in each byte of a set
	split     uint64
	resources []int                   // those that some PM has
	needs     [trace.Resources][]need // largest first
	worth     [trace.Resources]float64
}

// need is an amount of a resource, and the flavours that take it.
type need struct {
	amount  trace.Quantity
	flavors uint64
}

// node is what counts of a node's free resources, and the flavours that cannot use them.
type node struct {
	amount  float64
	misfits uint64
}

func newWorkload(sim *env.Simulator) *workload {
	w, largest := new(workload), sim.Scenario.LargestNode()
	w.resources = sim.Resources()
	for i, f := range sim.CommonFlavors(8 * len(w.shares)) {
		for set := range w.shares[i/8] {
			w.shares[i/8][set] += f.Share * float64(set>>(i%8)&1)
		}
		if f.Split {
			w.split |= 1 << i
		}
		for r, amount := range f.PerNode {
			if at := slices.IndexFunc(w.needs[r], func(n need) bool { return n.amount == amount }); at >= 0 {
				w.needs[r][at].flavors |= 1 << i
			} else if amount > 0 {
				w.needs[r] = append(w.needs[r], need{amount, 1 << i})
			}
		}
	}
	for _, r := range w.resources {
		slices.SortFunc(w.needs[r], func(a, b need) int { return cmp.Compare(b.amount, a.amount) })
		w.worth[r] = 1 / float64(largest[r])
	}
	return w
}

func (w *workload) assess(free *trace.Vector) (n node) {
	for _, r := range w.resources {
		n.amount += w.worth[r] * float64(free[r])
		for _, need := range w.needs[r] {
			if need.amount <= free[r] {
				break
			}
			n.misfits |= need.flavors
		}
	}
	return n
}

// fragmentation returns the expected free resources of two nodes that a typical request cannot use.
func (w *workload) fragmentation(a, b node) float64 {
	return a.amount*w.share(a.misfits|b.misfits&w.split) + b.amount*w.share(b.misfits|a.misfits&w.split)
}

func (w *workload) share(flavors uint64) (sum float64) {
	for i := 0; flavors != 0; i, flavors = i+1, flavors>>8 {
		sum += w.shares[i&7][uint8(flavors)]
	}
	return sum
}
