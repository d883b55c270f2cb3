package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// requestMix is the requests that a policy may know beforehand, beside the PMs.
type requestMix struct {
	requests     []env.Flavor // the most common first
	pooled, node trace.Vector
}

// demand returns what the mean request asks for of a resource.
func (m *requestMix) demand(resource int) (amount float64) {
	for _, f := range m.requests {
		amount += f.Share * f.Size[resource].Float()
	}
	return amount
}

// tightest returns the resource that the requests would use up first.
func (m *requestMix) tightest() (tightest int) {
	most := 0.0
	for r, supply := range m.pooled {
		if share := m.demand(r) / supply.Float(); supply > 0 && share > most {
			tightest, most = r, share
		}
	}
	return tightest
}

func (m *requestMix) appetite(resource, main int) Appetite {
	ratio := func(v *trace.Vector) float64 {
		return float64(v[resource]) / float64(m.node[resource]) / (float64(max(v[main], 1)) / float64(m.node[main]))
	}
	users := slices.DeleteFunc(slices.Clone(m.requests), func(f env.Flavor) bool { return f.Size[main] == 0 })
	slices.SortStableFunc(users, func(a, b env.Flavor) int { return cmp.Compare(ratio(&a.Size), ratio(&b.Size)) })
	quantile := func(q float64) float64 {
		left := q * m.demand(main)
		for _, f := range users {
			if left -= f.Share * f.Size[main].Float(); left <= 0 {
				return ratio(&f.Size)
			}
		}
		return 0
	}
	return Appetite{resource, quantile(0.15), quantile(0.5), quantile(0.9), ratio(&m.pooled)}
}

// cardStep returns an amount of one card in CardSteps, rounded down.
func cardStep(amount trace.Quantity) int {
	return int(min(max(amount, 0), trace.Unit) * CardSteps / trace.Unit)
}

// leftovers returns nothing unless some requests share cards. Its three tables are what stays unused
// of a card that takes requests as they come, of one that picks them well, and of one for the next request.
func (m *requestMix) leftovers() [][]float32 {
	var shares [CardSteps + 1]float64 // of the requests with GPUs, by what they take of each card
	sharing := false
	for _, f := range m.requests {
		if f.Size[trace.GPU] > 0 {
			shares[max(cardStep(f.Size[trace.GPU]), 1)] += f.Share
			sharing = sharing || f.SharesCard()
		}
	}
	if !sharing {
		return nil
	}
	const choosy = 0.06 // of a card: a request that leaves this much more unused is taken e times as seldom
	return [][]float32{finalLeftovers(shares[:CardSteps], math.Inf(1)), finalLeftovers(shares[:CardSteps], choosy), nextLeftovers(shares[:])}
}

// finalLeftovers works up from the full card. A whole card has no leftover, since it is always of use.
func finalLeftovers(shares []float64, tolerance float64) []float32 {
	const rare = 0.03 // room that fits this share of the requests is used half of the time
	all := total(shares)
	table := make([]float32, CardSteps+1)
	for free := range CardSteps {
		var sum, weights float64
		for size, share := range shares[:free+1] {
			if share > 0 {
				leftover := float64(table[free-size])
				weight := share * math.Exp(-leftover/tolerance)
				sum += weight * leftover
				weights += weight
			}
		}
		leftover := float64(free) / CardSteps
		if fitting := total(shares[:free+1]) / all; fitting > 0 {
			used := fitting / (fitting + rare)
			leftover = used*sum/weights + (1-used)*leftover
		}
		table[free] = float32(leftover)
	}
	return table
}

func nextLeftovers(shares []float64) []float32 {
	table := make([]float32, CardSteps+1)
	for free := range CardSteps {
		table[free] = float32(total(shares[free+1:]) / total(shares) * float64(free) / CardSteps)
	}
	return table
}

func total(numbers []float64) (sum float64) {
	for _, x := range numbers {
		sum += x
	}
	return sum
}

// gangs returns the commonest numbers of cards above one, ascending.
func (m *requestMix) gangs() (gangs []int) {
	const most = 4
	for _, f := range m.requests {
		if cards := int(f.Size[trace.GPU] / trace.Unit); cards > 1 && len(gangs) < most && !slices.Contains(gangs, cards) {
			gangs = append(gangs, cards)
		}
	}
	slices.Sort(gangs)
	return gangs
}

func (m *requestMix) wanted(main int) (wanted []Wanted) {
	demand := m.demand(main)
	for _, f := range m.requests {
		if f.Terms.Accepts == "" || f.Size[main] == 0 {
			continue
		}
		share := f.Share * f.Size[main].Float() / demand
		if at := slices.IndexFunc(wanted, func(w Wanted) bool { return w.Accepts == f.Terms.Accepts }); at >= 0 {
			wanted[at].Share += share
		} else if len(wanted) < maxWanted {
			wanted = append(wanted, Wanted{f.Terms.Accepts, share})
		}
	}
	return wanted
}
