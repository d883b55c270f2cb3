package baselines

import (
	"cmp"
	"math"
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
	shares       [8][256]float64         // of the flavours in each byte of a set
	split, aside uint64                  // those aside take none of the resources that count
	needs        [trace.Resources][]need // largest first
	worth        [trace.Resources]float64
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
	gpus := largest[trace.GPU] > 0
	for i, f := range sim.CommonFlavors(8 * len(w.shares)) {
		for set := range w.shares[i/8] {
			w.shares[i/8][set] += f.Share * float64(set>>(i%8)&1)
		}
		if f.Split {
			w.split |= 1 << i
		}
		if gpus && f.Size[trace.GPU] == 0 {
			w.aside |= 1 << i
		}
		for r, amount := range f.PerNode {
			if at := slices.IndexFunc(w.needs[r], func(n need) bool { return n.amount == amount }); at >= 0 {
				w.needs[r][at].flavors |= 1 << i
			} else if amount > 0 {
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

func (w *workload) assess(free *trace.Vector) (n node) {
	for r := range w.needs {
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
	return a.amount*w.share(a.misfits|b.misfits&w.split|w.aside) + b.amount*w.share(b.misfits|a.misfits&w.split|w.aside)
}

func (w *workload) share(flavors uint64) (sum float64) {
	for i := 0; flavors != 0; i, flavors = i+1, flavors>>8 {
		sum += w.shares[i&7][uint8(flavors)]
	}
	return sum
}
