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
type Results struct{ standings []*standing }

// Write writes the tables. People get an overview and a table for each scenario; CSV and JSON get
// one table with a row for each scenario and policy.
func (r *Results) Write(w io.Writer, format table.Format) error {
	tables := []*table.Table{r.overview()}
	for _, s := range r.standings {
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

// files lists what the results of these contests may write.
func files(contests []*contest) []string {
	names := append(slices.Sorted(maps.Keys(tableFiles)), seedsFile)
	for _, extension := range chart.Extensions {
		names = append(names, overviewName+extension)
		for _, c := range contests {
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
	t := &table.Table{Columns: []table.Column{{Header: "policy"}}}
	var traces, names, learners []string
	for _, s := range r.standings {
		t.Columns = append(t.Columns, s.measure.Column("", s.name))
		t.Notes = append(t.Notes, fmt.Sprintf("%s: %s. %s", s.name, s.measure, s.measure.Direction()))
		traces = appendNew(traces, s.sim.Trace.Label())
		for _, row := range s.rows {
			if row.seeds == nil {
				names = appendNew(names, row.name)
			} else {
				learners = appendNew(learners, row.name)
			}
		}
	}
	t.Title = "Benchmark on " + strings.Join(traces, ", ") + "; a learner's figure is the mean of its seeds"
	add := func(name string, cell func(*standing) any) {
		cells := []any{name}
		for _, s := range r.standings {
			cells = append(cells, cell(s))
		}
		t.Add(cells...)
	}
	add("bound", func(s *standing) any { return s.bound })
	for i, name := range slices.Concat(names, learners) {
		add(name, func(s *standing) any {
			if at := slices.IndexFunc(s.rows, func(r row) bool { return r.name == name && (r.seeds == nil) == (i < len(names)) }); at >= 0 {
				return s.rows[at].score.Value
			}
			return nil
		})
	}
	return t
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (s *standing) table() *table.Table {
	m, vsLeader := s.measure, "vs "+s.leader.name+" [95%]"
	if s.leader.name == evaluation.Baseline {
		vsLeader = "" // people would see one column twice
	}
	t := &table.Table{
		Title: s.labelled(s.title),
		Columns: []table.Column{
			{Key: "scenario"}, {Key: "policy", Header: "policy"}, m.Column("score", m.String()), {Key: "score_low"}, {Key: "score_high"},
			m.Column("shortfall", "shortfall"), m.Difference("vs_best_fit", "vs best-fit [95%]"),
			m.Difference("vs_best_heuristic", vsLeader), {Key: "seeds", Header: "seeds"},
			m.Column("seed_min", "lowest"), m.Column("seed_max", "highest"), {Key: "steps"}, {Key: "best_heuristic"}, {Key: "measure"}, {Key: "trace"},
		},
		Notes: append([]string{fmt.Sprintf("%s The best heuristic on these episodes is %s. Intervals are paired, and resample both seeds and blocks of neighbouring episodes.",
			m.Direction(), s.leader.name)}, s.notes...),
	}
	context := []any{s.leader.name, m.String(), s.sim.Trace.Label()}
	if m.Bounded {
		t.Add(slices.Concat([]any{s.name, "bound", s.bound}, make([]any, 9), context)...)
	}
	for _, r := range s.rows {
		low, high := r.score.Interval()
		t.Add(slices.Concat([]any{
			s.name, r.name, r.score.Value, low, high, math.Abs(r.score.Value - s.bound),
			evaluation.Interval(r.score.Minus(s.baseline)), evaluation.Interval(r.score.Minus(s.leader.score)),
		}, r.seedCells(), context)...)
	}
	return t
}

// labelled puts the scenario's label before a title that would not show it.
func (s *standing) labelled(title string) string {
	if s.name == s.sim.Scenario.Name() {
		return title
	}
	return s.name + ": " + title
}

// seedCells returns the number of seeds, their lowest and highest scores, and the steps of one.
func (r row) seedCells() []any {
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
	for _, s := range r.standings {
		for _, row := range s.rows {
			for _, run := range row.seeds {
				t.Add(s.name, row.name, run.Seed, run.score, run.Validation, run.BestSteps, run.Steps, run.Seconds, s.sim.Trace.Label(), run.Version)
			}
		}
	}
	return t
}
