package env

import (
	"cmp"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Flavor is a request size with its share of the training split.
type Flavor struct {
	Request
	Share float64
}

// CommonFlavors returns the most common flavours of the training split that fit an empty PM,
// most common first, and at most n of them.
func (s *Simulator) CommonFlavors(n int) []Flavor {
	var flavors []Flavor
	for i, share := range s.Trace.Shares(s.Trace.Splits().Train) {
		if share > 0 && !s.flavors[i].oversized {
			flavors = append(flavors, Flavor{s.flavors[i].Request, share})
		}
	}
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
