package evaluation

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/internal/table"
)

// column is a column of the summary, with the way to fill it.
type column struct {
	table.Column
	of    func(outcomes []env.Outcome) any
	bound any // its cell in the bound's row
}

func constant(key string, value any) column {
	return column{table.Column{Key: key}, func([]env.Outcome) any { return value }, value}
}

// against returns the result from which people see differences.
func (r *Report) against() Result {
	if r.Against != nil {
		return *r.Against
	}
	return Result{experiment.Named{Name: Baseline}, r.Baseline}
}

// Table returns a row for the bound and one for each policy.
func (r *Report) Table() *table.Table {
	m := MeasureOf(&r.Sim.Scenario)
	columns := append(r.objectiveColumns(m), r.detailColumns()...)
	t := &table.Table{Title: r.Title(), Columns: []table.Column{{Key: "policy", Header: "policy"}}, Notes: r.notes(m)}
	bound := []any{"bound"}
	for _, c := range columns {
		t.Columns, bound = append(t.Columns, c.Column), append(bound, c.bound)
	}
	if m.Bounded {
		t.Add(bound...)
	}
	rows := make([][]any, len(r.Results))
	parallel.For(len(rows), func(i int) {
		rows[i] = []any{r.Results[i].Name}
		for _, c := range columns {
			rows[i] = append(rows[i], c.of(r.Results[i].Outcomes))
		}
	})
	t.Rows = append(t.Rows, rows...)
	ranking := 1
	if m.Trim > 0 {
		ranking = 2 // after the plain mean
	}
	t.MarkBest(ranking, len(t.Rows)-len(rows), m.Maximize)
	AddWarnings(t, append(r.Warnings(), r.decisiveNotes()...))
	return t
}

func (r *Report) objectiveColumns(m Measure) []column {
	mean := m
	mean.Trim = 0
	score := func(m Measure, key, header string) column {
		return column{m.Column(key, header), func(o []env.Outcome) any { return m.Score(o) }, m.Bound(r.Baseline)}
	}
	shortfall := func(m Measure, key, header string) column {
		return column{m.Column(key, header), func(o []env.Outcome) any { return math.Abs(m.Score(o) - m.Bound(o)) }, nil}
	}
	columns := []column{score(mean, m.Name, m.Label)}
	if m.Trim > 0 {
		columns = append(columns, score(m, "trimmed_"+m.Name, "10%-trimmed"), shortfall(mean, "shortfall", ""), shortfall(m, "trimmed_shortfall", "shortfall"))
	} else if m.Bounded {
		columns = append(columns, shortfall(m, "shortfall", "shortfall"))
	}
	// Counts of episodes tell people nothing where there is one.
	forPeople := func(header string) string {
		if len(r.Baseline) == 1 {
			return ""
		}
		return header
	}
	if m.Bounded {
		columns = append(columns, column{Key: "at_bound", Header: forPeople("at bound"), Digits: 1, Percent: true, of: func(o []env.Outcome) any {
			return float64(count(o, func(o *env.Outcome) bool { return !m.Better(o.Bound, o.Value) })) / float64(len(o))
		}})
	}
	difference := func(key, header string, from []env.Outcome) column {
		return column{Column: m.Difference(key, header), of: func(o []env.Outcome) any { return r.Difference(o, from) }}
	}
	against := r.against()
	if header := "vs " + against.Name + " [95%]"; r.Against == nil {
		columns = append(columns, difference("vs_best_fit", header, r.Baseline))
	} else {
		columns = append(columns, difference("vs_best_fit", "", r.Baseline), difference("vs_baseline", header, against.Outcomes), constant("baseline", against.Name))
	}
	for i, name := range []string{"wins", "ties", "losses"} {
		columns = append(columns, column{Key: name, Header: forPeople(name), of: func(o []env.Outcome) any { return r.record(m, o)[i] }})
	}
	return columns
}

// record counts the wins, ties and losses against the baseline.
func (r *Report) record(m Measure, outcomes []env.Outcome) (counts [3]int) {
	against := r.against().Outcomes
	for i := range outcomes {
		switch own, other := outcomes[i].Value, against[i].Value; {
		case m.Better(own, other):
			counts[0]++
		case m.Better(other, own):
			counts[2]++
		default:
			counts[1]++
		}
	}
	return counts
}

func (r *Report) detailColumns() (columns []column) {
	mean := func(outcomes []env.Outcome, figure func(*env.Outcome) float64) float64 {
		return stats.Mean(each(outcomes, figure), 0)
	}
	for _, c := range r.Sim.Columns() {
		detail := column{Key: c.Name, Header: c.Label, Digits: c.Digits, Percent: c.Percent}
		detail.of = func(o []env.Outcome) any {
			if c.Per != nil {
				return mean(o, c.Of) / mean(o, c.Per)
			}
			return mean(o, c.Of)
		}
		if c.Bound != nil {
			detail.bound = mean(r.Baseline, c.Bound)
		}
		columns = append(columns, detail)
	}
	return append(columns,
		constant("truncated", r.Suite.Dropped+count(r.Baseline, truncated)), constant("oversized", r.Sim.LeftOutVMs()),
		column{Key: "blocked", of: func(o []env.Outcome) any { return count(o, blocked) }},
		constant("episodes", len(r.Baseline)), constant("scenario", r.Sim.Traits.Name), constant("trace", r.Sim.Trace.Label()))
}

// Direction says which way is better, as a sentence.
func (m Measure) Direction() string {
	if m.Maximize {
		return "Higher is better."
	}
	return "Lower is better."
}

func (r *Report) notes(m Measure) []string {
	notes := []string{m.Direction()}
	if len(r.Baseline) > 1 {
		notes[0] += " Figures are means over episodes; CPU and memory are allocated shares at the end."
	}
	if note := r.Sim.Traits.Note; note != "" {
		notes = append(notes, note)
	}
	if m.Trim > 0 {
		notes = append(notes, "The shortfall and the difference from "+r.against().Name+" are those of the trimmed mean.")
	}
	lacksInterval := func(result Result) bool {
		against := r.against()
		return result.Name != against.Name && math.IsNaN(r.Difference(result.Outcomes, against.Outcomes).Low)
	}
	if slices.ContainsFunc(r.Results, lacksInterval) {
		notes = append(notes, r.WhyNoInterval())
	}
	return notes
}
