// Package stats estimates means over episodes and training seeds, with 95% intervals that allow for
// the dependence between neighbouring episodes.
package stats

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Mean returns the mean of values without the share trim, rounded down, at each end.
func Mean(values []float64, trim float64) float64 {
	cut := int(trim * float64(len(values)))
	if cut > 0 {
		values = slices.Sorted(slices.Values(values))[cut : len(values)-cut]
	}
	return stat.Mean(values, nil)
}

// MinBlocks is the least number of stretches of a trace, sharing no episode, that gives an interval.
const MinBlocks = 4

// Sample says how the values of a list depend on each other. All estimates from one Sample are paired.
type Sample struct {
	rank     []int   // of each value, in time
	blocks   int     // runs of neighbours whose sums are close to independent
	waves    int     // the slowest cosine waves over the blocks, whose strength gives the variance; 0 for no interval
	level    float64 // at which limits are worked out
	unbroken bool    // the values are stretches of one run
}

// Limits are worked out at levels above 95%, since Student's t takes for granted normal errors and a
// dependence that dies out within a block. These two make 95% hold in simulations of every scenario.
const (
	independentLevel = 0.96
	dependentLevel   = 0.97
)

// More waves than this would reach into the dependence between blocks. Nor would they narrow an interval much.
const mostWaves = 16

// Independent returns the Sample of n values that have nothing to do with each other.
func Independent(n int) *Sample {
	const mostBlocks = 100
	blocks := min(n, mostBlocks)
	return &Sample{rank: count(n), blocks: blocks, waves: blocks - 1, level: independentLevel}
}

// Overlapping returns the Sample of episodes of about the given length in VMs, with these starts.
func Overlapping(starts []int, length int) *Sample {
	s := &Sample{rank: make([]int, len(starts)), level: dependentLevel}
	order := count(len(starts))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(starts[i], starts[j]) })
	sorted, length, neighbours := slices.Sorted(slices.Values(starts)), max(length, 1), 0
	for rank, episode := range order {
		s.rank[episode] = rank
		end, _ := slices.BinarySearch(sorted, sorted[rank]+length)
		begin, _ := slices.BinarySearch(sorted, sorted[rank]-length+1)
		neighbours += max(end-rank, rank+1-begin)
	}
	perBlock := (neighbours + len(starts) - 1) / len(starts)
	if s.blocks = len(starts) / perBlock; s.blocks >= MinBlocks {
		s.waves = min(s.blocks/2, mostWaves)
	}
	return s
}

// Stretches returns the Sample of the parts of one long run, which begin at the given times or VMs.
// Nothing says for how long a run remembers its past, so an estimate has an interval only if its
// values show that it has forgotten it many times over.
func Stretches(starts []int) *Sample {
	const waves, fewest = 4, 50
	s := Overlapping(starts, 1)
	s.unbroken, s.waves = true, waves
	if s.blocks < fewest {
		s.waves = 0
	}
	return s
}

func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Mean estimates what the function Mean returns for the values.
func (s *Sample) Mean(values []float64, trim float64) Estimate {
	// A value that is trimmed sways the mean as much as the nearest one that is kept.
	cut, sorted := int(trim*float64(len(values))), slices.Sorted(slices.Values(values))
	lowest, highest := sorted[cut], sorted[len(values)-1-cut]
	clamped := make([]float64, len(values))
	for i, x := range values {
		clamped[i] = min(max(x, lowest), highest)
	}
	e := Estimate{Value: Mean(values, trim), sample: s, errors: make([]float64, s.blocks)}
	centre := stat.Mean(clamped, nil)
	for i, x := range clamped {
		e.errors[s.rank[i]*s.blocks/len(values)] += (x - centre) / float64(len(values)-2*cut)
	}
	e.drifts = s.drifts(e.errors)
	return e
}
