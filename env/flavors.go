package env

import (
	"cmp"
	"slices"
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
