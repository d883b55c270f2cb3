package evaluation

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/internal/table"
)

// Estimate returns the score of some outcomes of the report's episodes, with its error. All estimates
// of one report are paired.
func (r *Report) Estimate(outcomes []env.Outcome) stats.Estimate {
	m, values := MeasureOf(&r.Sim.Scenario), Values(outcomes)
	if r.isOneRun() {
		values = nil
		for _, stretch := range outcomes[0].Stretches {
			values = append(values, stretch.PMsOn)
		}
	}
	e := r.sample().Mean(values, m.Trim)
	e.Value = m.Score(outcomes) // the mean of the stretches differs from it by rounding
	return e
}

func (r *Report) isOneRun() bool { return len(r.Baseline) == 1 && len(r.Baseline[0].Stretches) > 0 }

// sample says how the report's figures depend on each other.
func (r *Report) sample() *stats.Sample {
	traits, starts := &r.Sim.Traits, each(r.Baseline, func(o *env.Outcome) int { return o.Episode.Start })
	switch {
	case r.isOneRun():
		times := make([]int, len(r.Baseline[0].Stretches))
		for i := range times {
			times[i] = i
		}
		return stats.Stretches(times)
	case traits.Continuous:
		return stats.Stretches(starts)
	case traits.Shuffled && traits.Single:
		return stats.Overlapping(make([]int, len(starts)), 1) // they are all one episode
	case traits.Shuffled && len(slices.Compact(slices.Sorted(slices.Values(starts)))) == len(starts):
		return stats.Independent(len(starts))
	case traits.Shuffled:
		return stats.Overlapping(starts, 1) // some are listed twice
	}
	lengths := each(r.Baseline, func(o *env.Outcome) int {
		if traits.Stops {
			return int(o.Bound)
		}
		return traits.Warmup + o.Allocations + o.Rejected
	})
	slices.Sort(lengths)
	return stats.Overlapping(starts, lengths[len(lengths)*9/10])
}

// Interval returns the cell of an estimate.
func Interval(e stats.Estimate) table.Interval {
	low, high := e.Interval()
	return table.Interval{Value: e.Value, Low: low, High: high}
}

// Difference returns the cell of the paired difference between two policies' outcomes.
func (r *Report) Difference(outcomes, from []env.Outcome) table.Interval {
	return Interval(r.Estimate(outcomes).Minus(r.Estimate(from)))
}

// WhyNoInterval is the note for a table in which a difference lacks its interval.
func (r *Report) WhyNoInterval() string {
	switch traits := &r.Sim.Traits; {
	case traits.Continuous:
		return "The trace is too short for an interval where none is shown: the cluster changes so slowly that the window holds too few independent stretches of time."
	case traits.Shuffled:
		return "No intervals: they need several episodes in different orders."
	}
	return fmt.Sprintf("No intervals: they need %d stretches of the trace that share no episode.", stats.MinBlocks)
}
