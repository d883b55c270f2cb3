package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func sequence(n, step int) (starts []int) {
	for i := range n {
		starts = append(starts, i*step)
	}
	return starts
}

// overlapping returns the means of windows of noise, whose true mean is zero.
func overlapping(random *rand.Rand, starts []int, length int) []float64 {
	noise, values := make([]float64, starts[len(starts)-1]+length), make([]float64, len(starts))
	for i := range noise {
		noise[i] = random.NormFloat64()
	}
	for i, start := range starts {
		values[i] = Mean(noise[start:start+length], 0)
	}
	return values
}

func TestTrimmedMeanDropsBothEnds(t *testing.T) {
	if got := Mean([]float64{1000, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1000}, 0.1); got != 5 {
		t.Errorf("got %v", got)
	}
}

func TestOnlyBlocksCoverTheMeanOfOverlappingEpisodes(t *testing.T) {
	const trials, length = 100, 20
	starts := sequence(200, 2)
	covered := func(b *Bootstrap) (n int) {
		random := rand.New(rand.NewPCG(3, 4))
		for range trials {
			if low, high := b.Mean(overlapping(random, starts, length), 0).Interval(); low < 0 && high > 0 {
				n++
			}
		}
		return n
	}
	if blocks, single := covered(NewBootstrap(starts, length)), covered(NewBootstrap(starts, 1)); blocks < 88 || blocks == trials || single > 65 {
		t.Errorf("of %d intervals, %d hold the mean with blocks and %d without", trials, blocks, single)
	}
}

func TestDifferencesArePairedAndIgnoreOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	starts := sequence(100, 3)
	values, shifted := overlapping(random, starts, 9), make([]float64, len(starts))
	sortedLow, _ := NewBootstrap(starts, 9).Mean(values, 0.1).Interval()
	random.Shuffle(len(starts), func(i, j int) {
		starts[i], starts[j], values[i], values[j] = starts[j], starts[i], values[j], values[i]
	})
	for i, x := range values {
		shifted[i] = x + 2
	}
	b := NewBootstrap(starts, 9)
	if low, _ := b.Mean(values, 0.1).Interval(); low != sortedLow {
		t.Errorf("the order moves the limit from %v to %v", sortedLow, low)
	}
	if low, high := b.Mean(shifted, 0.1).Minus(b.Mean(values, 0.1)).Interval(); math.Abs(low-2) > 1e-9 || math.Abs(high-2) > 1e-9 {
		t.Errorf("got [%v, %v]", low, high)
	}
}

func TestSeedsWidenTheInterval(t *testing.T) {
	b := NewBootstrap(sequence(50, 1), 1)
	var seeds []Estimate
	for seed := range 5 {
		values := make([]float64, 50)
		for i := range values {
			values[i] = float64(seed)
		}
		seeds = append(seeds, b.Mean(values, 0))
	}
	e := OverSeeds(seeds)
	if low, high := e.Interval(); e.Value != 2 || low > 0.8 || high < 3.2 {
		t.Errorf("got %v [%v, %v]", e.Value, low, high)
	}
}

func TestFewBlocksGiveNoInterval(t *testing.T) {
	for _, starts := range [][]int{{7}, sequence(100, 1), make([]int, 20)} {
		if low, _ := NewBootstrap(starts, 60).Mean(make([]float64, len(starts)), 0).Interval(); !math.IsNaN(low) {
			t.Errorf("%d starts give %v", len(starts), low)
		}
	}
}
