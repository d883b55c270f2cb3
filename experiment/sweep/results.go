package sweep

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/experiment/benchmark"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
)

// Results is the outcome of a sweep. Nothing in it depends on where or when the jobs ran.
type Results struct {
	keys        []string // the config keys that vary
	comparisons []*comparison
}

// Write writes the rankings: a table each for people, and all in one for CSV and JSON.
func (r *Results) Write(w io.Writer, format table.Format) error {
	var tables []*table.Table
	for _, c := range r.comparisons {
		tables = append(tables, r.table(c))
	}
	return table.WriteAll(w, format, "Settings ranked on validation", tables...)
}

func (r *Results) table(c *comparison) *table.Table {
	m := c.measure()
	leader, known := c.leader()
	t := &table.Table{
		Title: evaluation.Setting(c.sim) + ": settings ranked on validation", Label: "sweep-" + c.name,
		Columns: slices.Concat([]table.Column{{Key: "scenario"}, {Key: "rank", Header: "rank"}}, r.keyColumns(), []table.Column{
			m.Column("validation", m.String()), m.Column("seed_min", "lowest"), m.Column("seed_max", "highest"), {Key: "seeds", Header: "seeds"},
			m.Difference("vs_best_heuristic", "vs "+cmp.Or(leader.Name, "heuristics")),
			{Key: "best_heuristic"}, {Key: "measure"}, {Key: "trace_name"}, {Key: "best_run"},
		}),
		Notes: []string{m.Direction() + " A score is the mean of the seeds. Choosing by it flatters the winner, so report what eval gives on the test split."},
	}
	ranked := c.ranked()
	for i, s := range c.settings {
		var rank, lowest, highest, gain, best any
		if i < len(ranked) {
			rank = i + 1
		}
		if len(s.runs) > 0 {
			lowest, highest, best = slices.Min(s.scores()), slices.Max(s.scores()), runDir(c.bestRun(s))
		}
		if known {
			gain = s.mean() - leader.Validation
		}
		t.Add(slices.Concat([]any{c.name, rank}, s.cells(), []any{
			s.mean(), lowest, highest, len(s.runs), gain, leader.Name, m.String(), c.sim.Trace.Label(), best,
		})...)
	}
	if len(ranked) < len(c.settings) {
		t.Notes = append(t.Notes, "A setting with a failed job has no rank.")
	}
	if len(ranked) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("The winner's config is %s and its best run is %s.", r.fileName("best", c, ".yaml"), runDir(c.bestRun(ranked[0]))))
	}
	evaluation.AddWarnings(t, c.sim.Notes())
	return t
}

// runs has a row for each finished job.
func (r *Results) runs() *table.Table {
	t := &table.Table{Columns: slices.Concat([]table.Column{{Key: "scenario"}}, r.keyColumns(),
		[]table.Column{{Key: "seed"}, {Key: "validation"}, {Key: "best_steps"}, {Key: "steps"}, {Key: "trace_name"}, {Key: "run"}})}
	for _, c := range r.comparisons {
		for _, s := range c.settings {
			for _, run := range s.runs {
				t.Add(slices.Concat([]any{c.name}, s.cells(),
					[]any{run.Seed, run.Validation, run.BestSteps, run.Steps, c.sim.Trace.Label(), runDir(run)})...)
			}
		}
	}
	return t
}

func (r *Results) keyColumns() (columns []table.Column) {
	for _, key := range r.keys {
		columns = append(columns, table.Column{Key: key, Header: key})
	}
	return columns
}

func (s *setting) cells() (cells []any) {
	for _, value := range s.values {
		cells = append(cells, value)
	}
	return cells
}

func runDir(run *training.Summary) string { return path.Join(jobs.Subdir, filepath.Base(run.Dir)) }

// fileName names a file of a comparison. If there is only one comparison, the name leaves it out.
func (r *Results) fileName(kind string, c *comparison, extension string) string {
	if len(r.comparisons) > 1 {
		kind += "-" + c.name
	}
	return kind + extension
}

var rankingFiles = map[string]table.Format{"results.md": table.Markdown, "results.csv": table.CSV}

const runsFile = "runs.csv"

// files lists what save may write.
func (r *Results) files() []string {
	files := append(slices.Sorted(maps.Keys(rankingFiles)), runsFile)
	for _, c := range r.comparisons {
		files = append(files, r.fileName("best", c, ".yaml"))
		for _, extension := range chart.Extensions {
			files = append(files, r.fileName("curves", c, extension))
		}
	}
	return files
}

func (r *Results) save(dir string) error {
	for name, format := range rankingFiles {
		if err := atomicfile.Stream(filepath.Join(dir, name), func(w io.Writer) error { return r.Write(w, format) }); err != nil {
			return err
		}
	}
	for _, c := range r.comparisons {
		ranked := c.ranked()
		if len(ranked) == 0 {
			continue
		}
		file := func(kind, extension string) string { return filepath.Join(dir, r.fileName(kind, c, extension)) }
		if err := cmp.Or(atomicfile.Write(file("best", ".yaml"), ranked[0].config.YAML()), chart.SaveAll(file("curves", ""), c.curves())); err != nil {
			return err
		}
	}
	return r.runs().Save(filepath.Join(dir, runsFile), table.CSV)
}

// curves draws the best settings, as many as the eye can tell apart.
func (c *comparison) curves() chart.Lines {
	const shown = 6
	ranked := c.ranked()
	var series []chart.Series
	for i, s := range ranked[:min(len(ranked), shown)] {
		series = append(series, benchmark.Band(fmt.Sprintf("#%d %.40s", i+1, strings.Join(s.values, ", ")), s.runs))
	}
	lines := training.CurveChart(c.sim, ranked[0].runs[0].Baselines, series...)
	lines.X += "; lines are means of seeds, bands their range"
	return lines
}
