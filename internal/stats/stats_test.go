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

// overlapping returns the means of windows of noise.
func overlapping(noise func() float64, starts []int, length int) []float64 {
	draws, values := make([]float64, starts[len(starts)-1]+length), make([]float64, len(starts))
	for i := range draws {
		draws[i] = noise()
	}
	for i, start := range starts {
		values[i] = Mean(draws[start:start+length], 0)
	}
	return values
}

// wantCoverage fails unless 94% of the intervals hold zero, and their mean width is within a limit.
func wantCoverage(t *testing.T, name string, widest float64, source *rand.PCG, estimate func() Estimate) {
	t.Helper()
	const trials = 1000
	source.Seed(1, 2)
	covered, width := 0.0, 0.0
	for range trials {
		low, high := estimate().Interval()
		if width += (high - low) / trials; low <= 0 && high >= 0 {
			covered += 1.0 / trials
		}
	}
	if t.Logf("%s: %.1f%%, %.2f of the widest allowed", name, 100*covered, width/widest); covered < 0.94 || !(width <= widest) {
		t.Errorf("%s: %.1f%% of the intervals hold the truth, and their width is %.3g; want at most %.3g", name, 100*covered, width, widest)
	}
}

// known is the width of a 95% interval, in standard errors, for one who knows that error.
const known = 2 * 1.96

func TestTrimmedMeanDropsBothEnds(t *testing.T) {
	if got := Mean([]float64{1000, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1000}, 0.1); got != 5 {
		t.Errorf("got %v", got)
	}
}

func TestIntervalsOverEpisodesHoldTheMeanAndAreNotFarTooWide(t *testing.T) {
	source := new(rand.PCG)
	random := rand.New(source)
	starts := sequence(300, 2)
	skewed := func() float64 { return math.Exp(random.NormFloat64()) - math.Sqrt(math.E) }
	for name, c := range map[string]struct {
		noise           func() float64
		deviation, trim float64
	}{"normal": {random.NormFloat64, 1, 0}, "trimmed": {random.NormFloat64, 1.03, 0.1}, "skewed": {skewed, 2.16, 0}} {
		s := Overlapping(starts, 16)
		wantCoverage(t, name, 1.35*known*c.deviation/math.Sqrt(600), source, func() Estimate { return s.Mean(overlapping(c.noise, starts, 16), c.trim) })
	}
	wantCoverage(t, "independent", 1.2*known/math.Sqrt(20), source, func() Estimate {
		return Independent(20).Mean(overlapping(random.NormFloat64, sequence(20, 1), 1), 0)
	})
}

func TestIntervalsOverSeedsHoldTheMeanWhicheverNoiseIsLarger(t *testing.T) {
	const episodes = 25
	source := new(rand.PCG)
	random, s := rand.New(source), Independent(episodes)
	for seeds, student := range map[int]float64{3: 4.303, 5: 2.776} {
		for name, noise := range map[string]struct{ episode, seed, both float64 }{
			"seeds": {0.1, 1, 0.1}, "episodes": {5, 0.01, 0.1}, "luck": {0.1, 0.01, 5}, "all": {3, 1, 5},
		} {
			learner := func(shared []float64) Estimate {
				estimates := make([]Estimate, seeds)
				for i := range estimates {
					values, skill := make([]float64, episodes), noise.seed*random.NormFloat64()
					for j := range values {
						values[j] = noise.episode*shared[j] + skill + noise.both*random.NormFloat64()
					}
					estimates[i] = s.Mean(values, 0)
				}
				return OverSeeds(estimates)
			}
			shared := func() []float64 { return overlapping(random.NormFloat64, sequence(episodes, 1), 1) }
			ofSeeds := (noise.seed*noise.seed + noise.both*noise.both/episodes) / float64(seeds)
			widest := 1.2 * math.Hypot(known*noise.episode/math.Sqrt(episodes), 2*student*math.Sqrt(ofSeeds))
			wantCoverage(t, name, widest, source, func() Estimate { return learner(shared()) })
			wantCoverage(t, name+", paired", 1.2*2*student*math.Sqrt(2*ofSeeds), source, func() Estimate {
				same := shared()
				return learner(same).Minus(learner(same))
			})
		}
	}
}

func TestALongRunHasAnIntervalOnlyIfItForgetsItsPast(t *testing.T) {
	const trials = 1000
	s := Stretches(sequence(200, 1))
	for memory, least := range map[float64]int{0: 990, 0.5: 950, 0.8: 0, 0.9: 0, 0.97: 0, 1: 0} {
		random, given, missed := rand.New(rand.NewPCG(9, 10)), 0, 0
		for range trials {
			values := make([]float64, 500) // the last 200 are the window
			for i := 1; i < len(values); i++ {
				values[i] = memory*values[i-1] + random.NormFloat64()
			}
			low, high := s.Mean(values[300:], 0).Interval()
			if !math.IsNaN(low) {
				given++
			}
			if low > 0 || high < 0 {
				missed++
			}
		}
		if t.Log(memory, given, missed); given < least || missed > trials*6/100 {
			t.Errorf("with a memory of %v, %d of %d runs have an interval, and %d of those miss", memory, given, trials, missed)
		}
	}
}

func TestDifferencesArePairedAndIgnoreOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	starts := sequence(100, 3)
	values, shifted := overlapping(random.NormFloat64, starts, 9), make([]float64, len(starts))
	sortedLow, _ := Overlapping(starts, 9).Mean(values, 0.1).Interval()
	random.Shuffle(len(starts), func(i, j int) {
		starts[i], starts[j], values[i], values[j] = starts[j], starts[i], values[j], values[i]
	})
	for i, x := range values {
		shifted[i] = x + 2
	}
	s := Overlapping(starts, 9)
	if low, _ := s.Mean(values, 0.1).Interval(); !(math.Abs(low-sortedLow) < 1e-9) {
		t.Errorf("the order moves the limit from %v to %v", sortedLow, low)
	}
	if low, high := s.Mean(shifted, 0.1).Minus(s.Mean(values, 0.1)).Interval(); !(math.Abs(low-2)+math.Abs(high-2) < 1e-9) {
		t.Errorf("got [%v, %v]", low, high)
	}
}

func TestFewBlocksGiveNoInterval(t *testing.T) {
	for _, starts := range [][]int{{7}, sequence(100, 1), make([]int, 20)} {
		if low, _ := Overlapping(starts, 60).Mean(make([]float64, len(starts)), 0).Interval(); !math.IsNaN(low) {
			t.Errorf("%d starts give %v", len(starts), low)
		}
	}
	if low, _ := Independent(1).Mean([]float64{3}, 0).Interval(); !math.IsNaN(low) {
		t.Errorf("one value gives %v", low)
	}
}
