package env

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env/trace"
)

func TestCountingGivesTheOrderThatSortingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var s Sorted
		for pm := range 1 + random.IntN(countedPMs) {
			s.keys = append(s.keys, sortKey{trace.Quantity(random.IntN(3)), trace.Quantity(random.IntN(3)), pm})
		}
		s.rank()
		for place, key := range slices.SortedFunc(slices.Values(s.keys), sortKey.compare) {
			if s.Order[place] != key.pm {
				t.Fatalf("%v are put in the order %v", s.keys, s.Order)
			}
		}
	}
}
