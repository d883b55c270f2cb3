package evaluation

import (
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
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

// Table returns a row for the bound and one for each policy.
func (r *Report) Table() *table.Table {
	m, bootstrap := MeasureOf(&r.Sim.Scenario), NewBootstrap(r.Sim, r.Baseline)
	columns := append(r.objectiveColumns(m, bootstrap), r.detailColumns(m)...)
	t := &table.Table{Title: r.Title(), Columns: []table.Column{{Key: "policy", Header: "policy"}}, Notes: r.notes(m, bootstrap)}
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
	return t
}

func (r *Report) objectiveColumns(m Measure, bootstrap *stats.Bootstrap) []column {
	mean := Measure{Objective: m.Objective}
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
	if m.Bounded {
		columns = append(columns, column{Column: table.Column{Key: "at_bound", Header: "at bound", Digits: 1, Percent: true}, of: func(o []env.Outcome) any {
			return float64(count(o, func(o *env.Outcome) bool { return !m.Better(o.Bound, o.Value) })) / float64(len(o))
		}})
	}
	baseline := bootstrap.Mean(Values(r.Baseline), m.Trim)
	columns = append(columns, column{Column: m.Difference("vs_best_fit", "vs best-fit [95%]"), of: func(o []env.Outcome) any {
		return Interval(bootstrap.Mean(Values(o), m.Trim).Minus(baseline))
	}})
	for i, name := range []string{"wins", "ties", "losses"} {
		columns = append(columns, column{Column: table.Column{Key: name, Header: name}, of: func(o []env.Outcome) any { return r.record(m, o)[i] }})
	}
	return columns
}

// record counts the wins, ties and losses against the baseline.
func (r *Report) record(m Measure, outcomes []env.Outcome) (counts [3]int) {
	for i := range outcomes {
		switch own, other := outcomes[i].Value, r.Baseline[i].Value; {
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

func (r *Report) detailColumns(m Measure) (columns []column) {
	s := &r.Sim.Scenario
	add := func(c table.Column, of func([]env.Outcome) any) {
		if c.Key != m.Name {
			columns = append(columns, column{Column: c, of: of})
		}
	}
	mean := func(c table.Column, figure func(*env.Outcome) float64) {
		add(c, func(o []env.Outcome) any { return stats.Mean(each(o, figure), 0) })
	}
	// ratio divides sums, so that an episode with nothing to count has no weight.
	ratio := func(c table.Column, above, below func(*env.Outcome) float64) {
		add(c, func(o []env.Outcome) any { return stats.Mean(each(o, above), 0) / stats.Mean(each(o, below), 0) })
	}
	mean(table.Column{Key: "allocations", Header: "allocations", Digits: 1}, func(o *env.Outcome) float64 { return float64(o.Allocations) })
	for _, resource := range resources(s) {
		header := [...]string{"CPU", "memory", "GPU", "disk"}[resource]
		mean(table.Column{Key: trace.ResourceNames[resource] + "_rate", Header: header, Digits: 1, Percent: true},
			func(o *env.Outcome) float64 { return float64(o.Used[resource]) / float64(o.Capacity[resource]) })
	}
	mean(table.Column{Key: "income", Header: "income", Digits: 1}, func(o *env.Outcome) float64 { return o.Income })
	if s.Overflow == env.Reject {
		mean(table.Column{Key: "lost_income", Header: "lost income", Digits: 1}, func(o *env.Outcome) float64 { return o.LostIncome })
	}
	if s.Metered() {
		work := func(o *env.Outcome) float64 { return o.Work }
		mean(table.Column{Key: "kwh", Header: "kWh", Digits: 3}, func(o *env.Outcome) float64 { return o.KWh })
		ratio(table.Column{Key: "wh_per_core_hour", Header: "Wh/core-hour", Digits: 3}, func(o *env.Outcome) float64 { return 1000 * o.KWh }, work)
		mean(table.Column{Key: "awake_hours", Header: "PM-hours awake", Digits: 2}, func(o *env.Outcome) float64 { return o.AwakeHours })
		if _, linear := s.Machines[0].Power.(env.LinearPower); !linear || !s.Objective().Bounded {
			ratio(table.Column{Key: "slowdown", Header: "slowdown", Digits: 2, Percent: true}, func(o *env.Outcome) float64 { return o.CoreHours - o.Work }, work)
		}
	}
	add(table.Column{Key: "truncated"}, func(o []env.Outcome) any { return count(o, truncated) })
	add(table.Column{Key: "oversized"}, func(o []env.Outcome) any { return count(o, oversized) })
	add(table.Column{Key: "blocked"}, func(o []env.Outcome) any { return count(o, blocked) })
	constant := func(key string, value any) column {
		return column{table.Column{Key: key}, func([]env.Outcome) any { return value }, value}
	}
	return append(columns, constant("episodes", len(r.Baseline)), constant("scenario", s.Name()), constant("trace", r.Sim.Trace.Label()))
}

// resources returns those that some PM has.
func resources(s *env.Scenario) (present []int) {
	for resource := range trace.Resources {
		if slices.ContainsFunc(s.Machines, func(m env.Machine) bool { return m.Capacity[resource] > 0 }) {
			present = append(present, resource)
		}
	}
	return present
}

// Direction says which way is better, as a sentence.
func (m Measure) Direction() string {
	if m.Maximize {
		return "Higher is better."
	}
	return "Lower is better."
}

func (r *Report) notes(m Measure, bootstrap *stats.Bootstrap) []string {
	notes := []string{m.Direction() + " Figures are means over episodes; CPU and memory are allocated shares at the end."}
	if m.Trim > 0 {
		notes = append(notes, "The shortfall and the difference from best-fit are those of the trimmed mean.")
	}
	if bootstrap.Blocks() < stats.MinBlocks {
		notes = append(notes, fmt.Sprintf("No intervals: they need %d stretches of the trace that share no episode.", stats.MinBlocks))
	}
	return append(notes, r.Caveats()...)
}

// PerEpisode returns a row for each policy and episode.
func (r *Report) PerEpisode() *table.Table {
	s, t := &r.Sim.Scenario, new(table.Table)
	var figures []func(*env.Outcome) any
	add := func(key string, figure func(*env.Outcome) any) {
		t.Columns, figures = append(t.Columns, table.Column{Key: key}), append(figures, figure)
	}
	t.Columns = []table.Column{{Key: "policy"}}
	add("start", func(o *env.Outcome) any { return o.Episode.Start })
	add("allocations", func(o *env.Outcome) any { return o.Allocations })
	add("bound", func(o *env.Outcome) any { return o.Bound })
	add("truncated", func(o *env.Outcome) any { return o.Truncated })
	for _, resource := range resources(s) {
		add("used_"+trace.ResourceNames[resource], func(o *env.Outcome) any { return o.Used[resource].Float() })
	}
	add("income", func(o *env.Outcome) any { return o.Income })
	add("wait", func(o *env.Outcome) any { return o.Wait })
	add("pm_hours", func(o *env.Outcome) any { return o.PMHours })
	add("shortfall", func(o *env.Outcome) any { return o.Shortfall })
	add("pms", func(o *env.Outcome) any { return o.PMs })
	add("oversized", func(o *env.Outcome) any { return o.Oversized })
	add("blocked", func(o *env.Outcome) any { return o.Blocked })
	if s.Requests > 0 || s.Overflow == env.Wait {
		add("requests", func(o *env.Outcome) any { return o.Episode.Requests })
	}
	if s.Overflow == env.Reject {
		add("rejected", func(o *env.Outcome) any { return o.Rejected })
		add("rejection_rate", func(o *env.Outcome) any { return o.RejectionRate() })
		add("lost_income", func(o *env.Outcome) any { return o.LostIncome })
	}
	if s.Metered() {
		add("kwh", func(o *env.Outcome) any { return o.KWh })
		add("awake_hours", func(o *env.Outcome) any { return o.AwakeHours })
		add("core_hours", func(o *env.Outcome) any { return o.CoreHours })
		add("work", func(o *env.Outcome) any { return o.Work })
	}
	label := any(r.Sim.Trace.Label())
	add("trace", func(*env.Outcome) any { return label })
	for _, result := range r.Results {
		for i := range result.Outcomes {
			row := append(make([]any, 0, len(t.Columns)), result.Name)
			for _, figure := range figures {
				row = append(row, figure(&result.Outcomes[i]))
			}
			t.Add(row...)
		}
	}
	return t
}
