package evaluation

import (
	"fmt"
	"math"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/internal/table"
)

// Measure is the statistic by which a scenario ranks policies: the mean of its objective, trimmed if that says so.
type Measure struct{ env.Objective }

// MeasureOf returns a scenario's measure.
func MeasureOf(s *env.Scenario) Measure { return Measure{s.Objective()} }

// String names the measure for people.
func (m Measure) String() string {
	if m.Trim > 0 {
		return "trimmed mean " + m.Label
	}
	return "mean " + m.Label
}

// Score returns the measure of some outcomes.
func (m Measure) Score(outcomes []env.Outcome) float64 { return stats.Mean(Values(outcomes), m.Trim) }

// Bound returns the measure of their bounds, or NaN if the scenario has none.
func (m Measure) Bound(outcomes []env.Outcome) float64 {
	return stats.Mean(each(outcomes, func(o *env.Outcome) float64 { return o.Bound }), m.Trim)
}

// Better reports whether a is better than b by more than rounding.
func (m Measure) Better(a, b float64) bool {
	lead := b - a
	if m.Maximize {
		lead = a - b
	}
	return lead > 1e-9*max(math.Abs(a), math.Abs(b))
}

// Format spells out a figure in the measure's unit, for a sentence.
func (m Measure) Format(x float64) string {
	if m.Percent {
		return table.Number(100*x, m.Digits-1) + "%"
	}
	return table.Number(x, m.Digits-1)
}

// Column returns a column for figures in the measure's unit.
func (m Measure) Column(key, header string) table.Column {
	return table.Column{Key: key, Header: header, Digits: m.Digits, Percent: m.Percent}
}

// Difference returns a column for differences in the measure's unit, with their intervals.
func (m Measure) Difference(key, header string) table.Column {
	column := m.Column(key, header)
	column.Signed, column.Digits = true, column.Digits-1
	if m.Trim > 0 {
		column.Digits = 0
	}
	return column
}

// Setting describes a simulator for a title, such as "fading, 5 PMs, synthetic trace".
func Setting(sim *env.Simulator) string {
	name := sim.Trace.Name
	if sim.Trace.Synthetic {
		name = sim.Trace.Label() + " trace"
	}
	if sim.Traits.Continuous {
		return sim.Traits.Name + ", " + name
	}
	return fmt.Sprintf("%s, %s, %s", sim.Traits.Name, counted(len(sim.Scenario.Machines), "PM"), name)
}

// SizeLabel spells out a size, as in "2 cores, 4 GB". It names GPUs and disk only if there are any.
func SizeLabel(size trace.Vector) string {
	var parts []string
	for resource, amount := range size[:trace.Extra] {
		unit := trace.UnitNames[resource]
		if amount == trace.Unit {
			unit = strings.TrimSuffix(unit, "s")
		}
		if amount > 0 || resource <= trace.Mem {
			parts = append(parts, strings.TrimSuffix(strings.TrimRight(table.Number(amount.Float(), 3), "0"), ".")+" "+unit)
		}
	}
	return strings.Join(parts, ", ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return table.Number(float64(n), 0) + " " + noun
}

// Values returns the objective of each outcome.
func Values(outcomes []env.Outcome) []float64 {
	return each(outcomes, func(o *env.Outcome) float64 { return o.Value })
}

func each[T any](outcomes []env.Outcome, figure func(*env.Outcome) T) []T {
	values := make([]T, len(outcomes))
	for i := range outcomes {
		values[i] = figure(&outcomes[i])
	}
	return values
}
