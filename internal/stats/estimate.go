package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a statistic with what is known of its error.
type Estimate struct {
	Value float64

	sample *Sample
	errors []float64 // each block's part in the error; they add up to zero
	seeds  []spread  // one for each learner in it
	drifts bool      // it comes from a run too short to have forgotten its past
}

// spread is the variance that a learner's training seeds add to an estimate, with its degrees of freedom.
type spread struct{ variance, degrees float64 }

// Minus returns the paired difference from another estimate of the same Sample. Where both are over
// training seeds, those are taken to be independent.
func (e Estimate) Minus(other Estimate) Estimate {
	errors := floats.SubTo(make([]float64, len(e.errors)), e.errors, other.errors)
	return Estimate{
		Value: e.Value - other.Value, sample: e.sample, errors: errors,
		seeds:  slices.Concat(e.seeds, other.seeds),
		drifts: e.drifts || other.drifts || e.sample.drifts(errors),
	}
}

// OverSeeds returns the mean of the estimates of several training seeds, as an estimate for all seeds
// that there might be. That of a single seed stands for that seed only.
func OverSeeds(seeds []Estimate) Estimate {
	s, n := seeds[0].sample, float64(len(seeds))
	e := Estimate{sample: s, errors: make([]float64, s.blocks)}
	values := make([]float64, len(seeds))
	for i, seed := range seeds {
		values[i] = seed.Value
		floats.AddScaled(e.errors, 1/n, seed.errors)
		e.drifts = e.drifts || seed.drifts
	}
	e.Value = stat.Mean(values, nil)
	if len(seeds) == 1 {
		return e
	}
	// Seeds also differ by their luck in single episodes, which e.errors counts already.
	luck := 0.0
	for _, seed := range seeds {
		luck += s.variance(seed.Minus(e).errors) / (n - 1)
	}
	between := max(stat.Variance(values, nil)-luck, 0)
	e.seeds = []spread{{between / n, n - 1}}
	return e
}

// Interval returns the limits of a 95% interval, or NaN if the Sample holds too little evidence for one.
func (e Estimate) Interval() (low, high float64) {
	s := e.sample
	if s.waves == 0 || e.drifts {
		return math.NaN(), math.NaN()
	}
	t, deviation := student(s.level, float64(s.waves)), math.Sqrt(s.variance(e.errors))
	// Where rare episodes pull the mean one way, a sample that lacks them also looks too steady. So the
	// interval reaches further on that side, by the first term of the Edgeworth expansion of t.
	shift := skewness(e.errors) * (2*t*t + 1) / 6
	below, above := (t+max(-shift, 0))*deviation, (t+max(shift, 0))*deviation
	margin := e.seedMargin()
	return e.Value - math.Hypot(below, margin), e.Value + math.Hypot(above, margin)
}

// seedMargin returns the half-width of the interval that the seeds alone would give: Welch's.
func (e Estimate) seedMargin() float64 {
	var variance, doubt float64
	for _, s := range e.seeds {
		variance += s.variance
		doubt += s.variance * s.variance / s.degrees
	}
	if doubt == 0 {
		return 0
	}
	return student(independentLevel, variance*variance/doubt) * math.Sqrt(variance)
}

// variance estimates that of a mean from its blocks' errors. It is the equal-weighted cosine estimator
// (Lazarus, Lewis, Stock and Watson, 2018), which has one degree of freedom for each wave.
func (s *Sample) variance(errors []float64) (variance float64) {
	for wave := 1; wave <= s.waves; wave++ {
		strength := 0.0
		for i, x := range errors {
			strength += x * math.Cos(math.Pi*float64(wave)*(float64(i)+0.5)/float64(len(errors)))
		}
		variance += 2 * strength * strength / float64(s.waves)
	}
	return variance
}

// drifts reports whether the stretches of a run are worth fewer than leastEvidence independent ones.
// Even one that is flat throughout may owe its level to the past before it.
func (s *Sample) drifts(errors []float64) bool {
	const leastEvidence = 20
	spread := floats.Dot(errors, errors) * float64(len(errors)) // the variance of one stretch
	return s.unbroken && spread <= leastEvidence*s.variance(errors)
}

// skewness returns that of the sum of the errors.
func skewness(errors []float64) float64 {
	if !slices.ContainsFunc(errors, func(x float64) bool { return x != 0 }) {
		return 0
	}
	return stat.Moment(3, errors, nil) / math.Pow(stat.Moment(2, errors, nil), 1.5) / math.Sqrt(float64(len(errors)))
}

// student returns the multiple of a standard error that gives a two-sided interval of this level.
func student(level, degrees float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile((1 + level) / 2)
}
