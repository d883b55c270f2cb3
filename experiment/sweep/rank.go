package sweep

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
)

// rank reads the finished runs in dir and sorts the settings, the best first. Those that lack a
// seed come last: the mean of the seeds that survived would flatter them.
func (c *comparison) rank(dir string) {
	for _, s := range c.settings {
		for _, job := range s.jobs {
			if run, err := job.Summary(dir); err == nil {
				s.runs = append(s.runs, run)
			}
		}
	}
	slices.SortStableFunc(c.settings, func(a, b *setting) int {
		return cmp.Or(len(b.runs)-len(a.runs), c.compare(a.mean(), b.mean()))
	})
}

func (c *comparison) measure() evaluation.Measure { return evaluation.MeasureOf(&c.sim.Scenario) }

// compare orders scores, the better first.
func (c *comparison) compare(a, b float64) int {
	if c.measure().Maximize {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// ranked returns the settings that have all their seeds, the best first.
func (c *comparison) ranked() []*setting {
	if at := slices.IndexFunc(c.settings, func(s *setting) bool { return len(s.runs) < len(s.jobs) }); at >= 0 {
		return c.settings[:at]
	}
	return c.settings
}

// leader returns the best heuristic on the validation episodes, if any run has finished.
func (c *comparison) leader() (leader training.Baseline, known bool) {
	if len(c.settings[0].runs) == 0 {
		return leader, false
	}
	for _, b := range c.settings[0].runs[0].Baselines {
		if b.Name != "bound" && (!known || c.compare(b.Validation, leader.Validation) < 0) {
			leader, known = b, true
		}
	}
	return leader, known
}

// bestRun returns the seed of a setting that did best.
func (c *comparison) bestRun(s *setting) *training.Summary {
	return slices.MinFunc(s.runs, func(a, b *training.Summary) int { return c.compare(a.Validation, b.Validation) })
}

func (s *setting) scores() (scores []float64) {
	for _, run := range s.runs {
		scores = append(scores, run.Validation)
	}
	return scores
}

// mean returns the mean score of the seeds, or NaN if none has finished.
func (s *setting) mean() float64 { return stat.Mean(s.scores(), nil) }
