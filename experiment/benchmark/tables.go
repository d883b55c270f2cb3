package benchmark

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
)

// Results is the outcome of a benchmark.
type Results struct{ scoreboards []*scoreboard }

// Write writes the tables. People get an overview and a table for each scenario; CSV and JSON get
// one table with a row for each scenario and policy.
func (r *Results) Write(w io.Writer, format table.Format) error {
	tables := []*table.Table{r.overview()}
	for _, s := range r.scoreboards {
		tables = append(tables, s.table())
	}
	title := tables[0].Title
	if format == table.CSV || format == table.JSON {
		tables = tables[1:]
	}
	return table.WriteAll(w, format, title, tables...)
}

var tableFiles = map[string]table.Format{"results.md": table.Markdown, "results.csv": table.CSV, "results.tex": table.LaTeX}

const seedsFile = "seeds.csv"

// files lists what the results of these comparisons may write.
func files(comparisons []*comparison) []string {
	names := append(slices.Sorted(maps.Keys(tableFiles)), seedsFile)
	for _, extension := range chart.Extensions {
		names = append(names, overviewName+extension)
		for _, c := range comparisons {
			names = append(names, c.figure+extension)
		}
	}
	return names
}

func (r *Results) save(dir string) error {
	for name, format := range tableFiles {
		if err := atomicfile.Stream(filepath.Join(dir, name), func(w io.Writer) error { return r.Write(w, format) }); err != nil {
			return err
		}
	}
	return cmp.Or(r.seeds().Save(filepath.Join(dir, seedsFile), table.CSV), r.drawCurves(dir))
}

// overview has a row for each policy and a column for each scenario.
func (r *Results) overview() *table.Table {
	t := &table.Table{Label: overviewName, Columns: []table.Column{{Header: "policy"}}}
	var traces, rules, learners, warnings []string
	for _, s := range r.scoreboards {
		t.Columns = append(t.Columns, s.measure.Column("", s.name))
		t.Notes = append(t.Notes, fmt.Sprintf("%s: %s. %s", s.name, s.measure, s.measure.Direction()))
		traces = appendNew(traces, s.sim.Trace.Label())
		for _, note := range s.sim.Notes() {
			lacks := func(other *scoreboard) bool { return !slices.Contains(other.sim.Notes(), note) }
			if slices.ContainsFunc(r.scoreboards, lacks) {
				note = s.name + ": " + note
			}
			warnings = appendNew(warnings, note)
		}
		for _, row := range s.rows {
			if row.seeds == nil {
				rules = appendNew(rules, row.name)
			} else {
				learners = appendNew(learners, row.name)
			}
		}
	}
	t.Title = "Benchmark on " + strings.Join(traces, ", ") + "; a learner's figure is the mean of its seeds"
	t.Notes = append(t.Notes, "Brackets hold the 95% interval of a score, where the trace is long enough for one. "+
		"The policies share their episodes, so two may differ for certain though their intervals overlap: each scenario's table has the paired differences.")
	t.Notes = append(t.Notes, warnings...)
	add := func(name string, cell func(*scoreboard) any) {
		cells := []any{name}
		for _, s := range r.scoreboards {
			cells = append(cells, cell(s))
		}
		t.Add(cells...)
	}
	add("bound", func(s *scoreboard) any { return s.bound })
	for i, name := range slices.Concat(rules, learners) {
		add(name, func(s *scoreboard) any {
			if at := slices.IndexFunc(s.rows, func(r *row) bool { return r.name == name && (r.seeds == nil) == (i < len(rules)) }); at >= 0 {
				return s.rows[at].scoreCell()
			}
			return nil
		})
	}
	for i, s := range r.scoreboards {
		t.MarkBest(1+i, 1, s.measure.Maximize)
	}
	return t
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// rival is a row from which a table gives every row's difference.
type rival struct {
	key   string
	*row       // nil if the scenario lacks it
	shown bool // to people
}

func (s *scoreboard) rivals() []rival {
	paired := cmp.Or(s.against, s.bestFit)
	rivals := []rival{{"vs_best_fit", s.bestFit, s.against == nil}}
	if s.baseline != "" {
		rivals = append(rivals, rival{"vs_baseline", s.against, s.against != nil})
	}
	return append(rivals, rival{"vs_best_heuristic", s.leader, s.leader.name != paired.name})
}

func (v rival) column(m evaluation.Measure) table.Column {
	if !v.shown {
		return m.Difference(v.key, "")
	}
	return m.Difference(v.key, "vs "+v.name+" [95%]")
}

func (v rival) cell(r *row) table.Interval {
	switch v.row {
	case nil:
		return table.Interval{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
	case r:
		return table.Interval{}
	}
	return evaluation.Interval(r.score.Minus(v.score))
}

func (s *scoreboard) table() *table.Table {
	m, rivals := s.measure, s.rivals()
	t := &table.Table{
		Title: s.labelled(s.report.Title()), Label: s.figure,
		Columns: []table.Column{
			{Key: "scenario"}, {Key: "policy", Header: "policy"}, m.Column("score", m.String()), {Key: "score_low"}, {Key: "score_high"},
			m.Column("shortfall", "shortfall"),
		},
		Notes: []string{fmt.Sprintf("%s The best heuristic on these episodes is %s. Intervals are paired, and allow for chance in both the episodes and the training seeds.",
			m.Direction(), s.leader.name)},
	}
	for _, v := range rivals {
		t.Columns = append(t.Columns, v.column(m))
	}
	t.Columns = append(t.Columns, []table.Column{
		{Key: "seeds", Header: "seeds"}, m.Column("seed_min", "lowest"), m.Column("seed_max", "highest"), {Key: "steps"},
		{Key: "best_heuristic"}, {Key: "measure"}, {Key: "trace"}, {Key: "baseline"},
	}...)
	context := []any{s.leader.name, m.String(), s.sim.Trace.Label(), cmp.Or(s.baseline, evaluation.Baseline)}
	if m.Bounded {
		t.Add(slices.Concat([]any{s.name, "bound", s.bound}, make([]any, len(t.Columns)-3-len(context)), context)...)
	}
	for _, r := range s.rows {
		score := r.scoreCell()
		cells := []any{s.name, r.name, score.Value, score.Low, score.High, math.Abs(r.score.Value - s.bound)}
		for _, v := range rivals {
			cell := v.cell(r)
			cells = append(cells, cell)
			if v.shown && math.IsNaN(cell.Low) {
				t.Notes = appendNew(t.Notes, s.report.WhyNoInterval())
			}
		}
		if len(r.seeds) == 1 {
			t.Notes = appendNew(t.Notes, "With one seed, an interval holds for that run alone, and not for its learner.")
		}
		t.Add(slices.Concat(cells, r.seedCells(), context)...)
	}
	t.MarkBest(2, len(t.Rows)-len(s.rows), m.Maximize)
	evaluation.AddWarnings(t, s.notes)
	return t
}

// labelled puts the scenario's label before a title that would not show it.
func (s *scoreboard) labelled(title string) string {
	if s.name == s.sim.Scenario.Name() {
		return title
	}
	return s.name + ": " + title
}

// seedCells returns the number of seeds, their lowest and highest scores, and the steps of one.
func (r *row) seedCells() []any {
	if len(r.seeds) == 0 {
		return make([]any, 4)
	}
	byScore := func(a, b seed) int { return cmp.Compare(a.score, b.score) }
	return []any{len(r.seeds), slices.MinFunc(r.seeds, byScore).score, slices.MaxFunc(r.seeds, byScore).score, r.seeds[0].Steps}
}

// seeds has a row for each run. Its seconds are the only figures that differ between two benchmarks
// of the same program, settings and trace.
func (r *Results) seeds() *table.Table {
	t := new(table.Table)
	for _, key := range []string{"scenario", "policy", "seed", "score", "validation", "best_steps", "steps", "seconds", "trace", "version"} {
		t.Columns = append(t.Columns, table.Column{Key: key})
	}
	for _, s := range r.scoreboards {
		for _, row := range s.rows {
			for _, run := range row.seeds {
				t.Add(s.name, row.name, run.Seed, run.score, run.Validation, run.BestSteps, run.Steps, run.Seconds, s.sim.Trace.Label(), run.Version)
			}
		}
	}
	return t
}

// scoreCell returns the score with its interval. No score is negative, so the interval stops at zero.
func (r *row) scoreCell() table.Interval {
	cell := evaluation.Interval(r.score)
	cell.Low = max(cell.Low, 0)
	return cell
}
