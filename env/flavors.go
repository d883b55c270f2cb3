package env

import (
	"cmp"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Flavor is a request with its share of the VMs that a policy may know beforehand.
type Flavor struct {
	Request
	Share float64
}

// Known returns the VMs whose mix a policy may know beforehand: the training split, or all of a
// trace that episodes shuffle.
func (s *Simulator) Known() trace.Span {
	if s.Traits.Shuffled {
		return trace.Span{End: len(s.vms)}
	}
	return s.Trace.Splits().Train
}

// CommonFlavors returns the most common sizes among the Known VMs that fit an empty PM, without their
// terms: the most common first, and at most n of them.
func (s *Simulator) CommonFlavors(n int) []Flavor {
	var flavors []Flavor
	for i, share := range s.Trace.Shares(s.Known()) {
		if share > 0 && !s.requests[i].leftOut {
			flavors = append(flavors, Flavor{s.requests[i], share})
		}
	}
	return commonest(flavors, n)
}

// CommonRequests is like CommonFlavors, but tells apart requests of one size that differ in their terms.
func (s *Simulator) CommonRequests(n int) []Flavor {
	known, counts := s.Known(), make([]int, len(s.requests))
	for _, vm := range s.vms[known.Start:known.End] {
		counts[vm.Flavor]++
	}
	var flavors []Flavor
	for i, count := range counts {
		if count > 0 && !s.requests[i].leftOut {
			flavors = append(flavors, Flavor{s.requests[i], float64(count) / float64(known.Len())})
		}
	}
	return commonest(flavors, n)
}

func commonest(flavors []Flavor, n int) []Flavor {
	slices.SortStableFunc(flavors, func(a, b Flavor) int { return cmp.Compare(b.Share, a.Share) })
	return flavors[:min(n, len(flavors))]
}

// Bulk returns the number of nodes that a VM fills, by the resource that it needs most.
func Bulk(size, node trace.Vector) (nodes float64) {
	for r, capacity := range node {
		if capacity > 0 {
			nodes = max(nodes, float64(size[r])/float64(capacity))
		}
	}
	return nodes
}
