// Package stats estimates means over overlapping episodes, with 95% intervals from a block bootstrap.
package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Mean returns the mean of values without the share trim, rounded down, at each end.
func Mean(values []float64, trim float64) float64 {
	cut := int(trim * float64(len(values)))
	if cut > 0 {
		values = slices.Sorted(slices.Values(values))[cut : len(values)-cut]
	}
	return stat.Mean(values, nil)
}

const (
	resamples = 1000
	// MinBlocks is the least number of independent stretches of a trace that gives an interval.
	MinBlocks = 4
)

// Bootstrap resamples episodes in blocks of neighbouring starts, since neighbours share requests.
// Its draws are fixed, so all its estimates are paired and repeat exactly.
type Bootstrap struct {
	rank  []int // of each episode, by start
	block int   // episodes in a block
}

// NewBootstrap returns the bootstrap of episodes with the given starts, in blocks that span at
// least length VMs on average.
func NewBootstrap(starts []int, length int) *Bootstrap {
	b, sorted, within := &Bootstrap{rank: make([]int, len(starts))}, slices.Sorted(slices.Values(starts)), 0
	for rank, episode := range order(starts) {
		b.rank[episode] = rank
		end, _ := slices.BinarySearch(sorted, sorted[rank]+max(length, 1))
		begin, _ := slices.BinarySearch(sorted, sorted[rank]-max(length, 1)+1)
		within += max(end-rank, rank+1-begin)
	}
	b.block = (within + len(starts) - 1) / len(starts)
	return b
}

// Blocks returns the number of whole blocks that the episodes make.
func (b *Bootstrap) Blocks() int { return len(b.rank) / b.block }

func order[T cmp.Ordered](values []T) []int {
	indices := make([]int, len(values))
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return indices
}

// Estimate is a statistic, with its value in each resample.
type Estimate struct {
	Value      float64
	replicates []float64
	blocks     int
}

// Mean estimates what the function Mean returns for a value of each episode.
func (b *Bootstrap) Mean(values []float64, trim float64) Estimate {
	n := len(values)
	e := Estimate{Value: Mean(values, trim), replicates: make([]float64, resamples), blocks: b.Blocks()}
	sorted, ranks := make([]float64, n), make([]int, n)
	for i, episode := range order(values) {
		sorted[i], ranks[i] = values[episode], b.rank[episode]
	}
	random, draws, cut := rand.New(rand.NewPCG(1, 1)), make([]int, n), int(trim*float64(n))
	for r := range e.replicates {
		b.draw(draws, random)
		sum, seen := 0.0, 0
		for i, x := range sorted {
			from := max(seen, cut)
			seen += draws[ranks[i]]
			sum += x * float64(max(min(seen, n-cut)-from, 0))
		}
		e.replicates[r] = sum / float64(n-2*cut)
	}
	return e
}

// draw counts how often each rank occurs in one resample. Blocks wrap round, so no rank is favoured.
func (b *Bootstrap) draw(draws []int, random *rand.Rand) {
	clear(draws)
	for left := len(draws); left > 0; left -= b.block {
		at := random.IntN(len(draws))
		for range min(b.block, left) {
			draws[at]++
			if at++; at == len(draws) {
				at = 0
			}
		}
	}
}

// Minus returns the paired difference from another estimate of the same Bootstrap.
func (e Estimate) Minus(other Estimate) Estimate {
	return Estimate{e.Value - other.Value, floats.SubTo(make([]float64, resamples), e.replicates, other.replicates), e.blocks}
}

// OverSeeds returns the mean of the estimates of several training seeds. Each resample also draws
// seeds: one fewer than there are, which makes the variance between them unbiased.
func OverSeeds(seeds []Estimate) Estimate {
	e := Estimate{replicates: make([]float64, resamples), blocks: seeds[0].blocks}
	for _, seed := range seeds {
		e.Value += seed.Value
	}
	e.Value /= float64(len(seeds))
	random, drawn := rand.New(rand.NewPCG(2, 2)), max(len(seeds)-1, 1)
	for r := range e.replicates {
		for range drawn {
			e.replicates[r] += seeds[random.IntN(len(seeds))].replicates[r] / float64(drawn)
		}
	}
	return e
}

// Interval returns the limits of a 95% interval, or NaN with fewer than MinBlocks blocks. The
// percentiles lie further out when blocks are few, as Student's t does.
func (e Estimate) Interval() (low, high float64) {
	if e.blocks < MinBlocks {
		return math.NaN(), math.NaN()
	}
	n := float64(e.blocks)
	tail := distuv.UnitNormal.CDF(math.Sqrt(n/(n-1)) * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.025))
	sorted := slices.Sorted(slices.Values(e.replicates))
	return stat.Quantile(tail, stat.Empirical, sorted, nil), stat.Quantile(1-tail, stat.Empirical, sorted, nil)
}
