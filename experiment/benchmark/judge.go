package benchmark

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/policy"
)

// standing is the result of a contest.
type standing struct {
	*contest
	measure  evaluation.Measure
	title    string
	notes    []string
	bound    float64
	baseline stats.Estimate
	leader   row // the best heuristic
	rows     []row
}

// row is a heuristic, or a learner over its seeds.
type row struct {
	name  string
	score stats.Estimate
	seeds []seed
}

type seed struct {
	*training.Summary
	score float64
}

// judge evaluates the heuristics, and the policies of the jobs that have finished in dir.
func (c *contest) judge(ctx context.Context, dir string) (*standing, error) {
	report, err := evaluation.Compare(ctx, c.sim, c.suite, c.heuristics...)
	if err != nil {
		return nil, err
	}
	m, bootstrap := evaluation.MeasureOf(&c.sim.Scenario), evaluation.NewBootstrap(c.sim, report.Baseline)
	s := &standing{contest: c, measure: m, title: report.Title(), notes: report.Caveats(), bound: m.Bound(report.Baseline)}
	s.baseline = bootstrap.Mean(evaluation.Values(report.Baseline), m.Trim)
	s.leader = row{name: evaluation.Baseline, score: s.baseline}
	for _, result := range report.Results {
		r := row{name: result.Name, score: bootstrap.Mean(evaluation.Values(result.Outcomes), m.Trim)}
		if s.rows = append(s.rows, r); m.Better(r.score.Value, s.leader.score.Value) {
			s.leader = r
		}
	}
	for _, e := range c.entrants {
		r, estimates := row{name: e.name}, []stats.Estimate(nil)
		for _, job := range e.jobs {
			summary, err := job.Summary(dir)
			if err != nil {
				s.notes = append(s.notes, fmt.Sprintf("%s failed with seed %d, which is left out.", e.name, job.Config.Train.Seed))
				continue
			}
			values, err := play(ctx, report, summary.Dir)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", job.Name, err)
			}
			estimate := bootstrap.Mean(values, m.Trim)
			estimates, r.seeds = append(estimates, estimate), append(r.seeds, seed{summary, estimate.Value})
		}
		if len(estimates) > 0 {
			r.score = stats.OverSeeds(estimates)
			s.rows = append(s.rows, r)
		}
	}
	return s, nil
}

// play returns the objective of a run's policy in each of a report's episodes.
func play(ctx context.Context, report *evaluation.Report, dir string) ([]float64, error) {
	p, err := policy.Load(experiment.PolicyPath(dir))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(ctx.Err(), p.Check(&report.Sim.Scenario)); err != nil {
		return nil, err
	}
	outcomes, err := report.Sim.Run(p, report.Suite.Episodes)
	return evaluation.Values(outcomes), err
}
