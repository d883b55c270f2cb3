package planner

import (
	"math"
	"math/rand/v2"
)

// shortlist remembers some places that were cheap when they were last looked at, so that a search need not
// come upon them by chance each time.
type shortlist []listed

const listLength = 24

type listed struct {
	place int
	price float64
}

// draw returns the position of the cheaper of two entries. The list must not be empty.
func (l shortlist) draw(rng *rand.Rand) int {
	a, b := rng.IntN(len(l)), rng.IntN(len(l))
	if l[b].price < l[a].price {
		return b
	}
	return a
}

// offer lists a place if it is cheaper than an entry that is drawn at random.
func (l *shortlist) offer(rng *rand.Rand, place int, price float64) {
	if math.IsInf(price, 1) {
		return
	}
	if len(*l) < listLength {
		*l = append(*l, listed{place, price})
	} else if rival := &(*l)[rng.IntN(listLength)]; price <= rival.price {
		*rival = listed{place, price}
	}
}

// cheapest looks at a few places, new ones and listed ones in turn, and goes on for a while if none will
// do. It returns the cheapest with its price, or +Inf, and leaves in s.kept the VMs that must leave it.
// look returns the price of a place, and leaves those VMs in s.picked.
func (s *search) cheapest(l *shortlist, anywhere func() int, look func(place int) float64) (best int, lowest float64) {
	const many = 24
	few := 1 + s.rng.IntN(4)
	lowest = math.Inf(1)
	for tries, fromList := 0, s.rng.IntN(2) == 0; tries < few || math.IsInf(lowest, 1) && tries < many; tries, fromList = tries+1, !fromList {
		var found listed
		if fromList && len(*l) > 0 {
			entry := &(*l)[l.draw(s.rng)]
			entry.price = look(entry.place)
			found = *entry
		} else {
			found.place = anywhere()
			found.price = look(found.place)
			l.offer(s.rng, found.place, found.price)
		}
		if s.work += 2; found.price < lowest {
			best, lowest, s.picked, s.kept = found.place, found.price, s.kept, s.picked
		}
	}
	return best, lowest
}
