package benchmark

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/policy"
)

// scoreboard is the result of a comparison.
type scoreboard struct {
	*comparison
	report   *evaluation.Report
	measure  evaluation.Measure
	notes    []string
	bound    float64
	rows     []*row
	baseline string              // the name of the row to pair with, if not best-fit
	levels   []training.Baseline // the lines beside the learning curves

	bestFit *row // whether or not it is among the rows
	leader  *row // the best heuristic
	against *row // the one that baseline names, if the scenario has it
}

// row is a heuristic, or a learner over its seeds.
type row struct {
	name     string
	score    stats.Estimate
	seeds    []seed
	outcomes [][]env.Outcome // a list for each seed, or the heuristic's one
}

type seed struct {
	*training.Summary
	job   jobs.Job
	score float64
}

// judge evaluates the heuristics, and the policies of the jobs that have finished.
func (b *benchmark) judge(ctx context.Context, c *comparison) (*scoreboard, error) {
	s := &scoreboard{comparison: c, measure: evaluation.MeasureOf(&c.sim.Scenario), baseline: b.spec.Baseline}
	for _, h := range c.heuristics {
		s.rows = append(s.rows, &row{name: h.Name})
	}
	trained, err := s.addLearners(b.Dir())
	if err != nil {
		return nil, err
	}
	if s.report, err = evaluation.Compare(ctx, c.sim, c.suite, slices.Concat(c.heuristics, trained)...); err != nil {
		return nil, err
	}
	s.bound, s.notes = s.measure.Bound(s.report.Baseline), append(s.report.Warnings(), s.notes...)
	s.score()
	s.rank()
	return s, b.setLevels(ctx, s)
}

// addLearners adds a row for each learner that has a finished job in dir, and returns their policies in order.
func (s *scoreboard) addLearners(dir string) (policies []experiment.Named, err error) {
	for _, e := range s.trainees {
		r := &row{name: e.name}
		for _, job := range e.jobs {
			summary, err := job.Summary(dir)
			if err != nil {
				s.notes = append(s.notes, fmt.Sprintf("%s failed with seed %d, which is left out.", e.name, job.Config.Train.Seed))
				continue
			}
			p, err := policy.Load(experiment.PolicyPath(summary.Dir))
			if err == nil {
				err = p.Check(&s.sim.Scenario)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", job.Name, err)
			}
			r.seeds = append(r.seeds, seed{Summary: summary, job: job})
			policies = append(policies, experiment.Named{Name: fmt.Sprintf("%s (seed %d)", e.name, summary.Seed), Policy: p})
		}
		if len(r.seeds) > 0 {
			s.rows = append(s.rows, r)
		}
	}
	return policies, nil
}

// score shares the report's results out among the rows.
func (s *scoreboard) score() {
	results := s.report.Results
	for _, r := range s.rows {
		var estimates []stats.Estimate
		for range max(len(r.seeds), 1) {
			r.outcomes = append(r.outcomes, results[0].Outcomes)
			estimates = append(estimates, s.report.Estimate(results[0].Outcomes))
			results = results[1:]
		}
		for i := range r.seeds {
			r.seeds[i].score = estimates[i].Value
		}
		r.score = stats.OverSeeds(estimates)
	}
}

// rank finds the rows that others are compared with, and says if a few VMs decide the best ones.
func (s *scoreboard) rank() {
	rules, learners := s.rows[:len(s.heuristics)], s.rows[len(s.heuristics):]
	s.bestFit = named(rules, evaluation.Baseline)
	if s.bestFit == nil {
		s.bestFit = &row{name: evaluation.Baseline, score: s.report.Estimate(s.report.Baseline), outcomes: [][]env.Outcome{s.report.Baseline}}
	}
	s.against = named(slices.Concat(learners, rules), s.baseline)
	s.leader = s.best(append([]*row{s.bestFit}, rules...))
	for _, r := range []*row{s.leader, s.best(learners)} {
		if r == nil {
			continue
		}
		if note := s.report.Decisive(r.name, r.outcomes...); note != "" {
			s.notes = append(s.notes, note)
		}
	}
}

func named(rows []*row, name string) *row {
	if at := slices.IndexFunc(rows, func(r *row) bool { return r.name == name }); at >= 0 {
		return rows[at]
	}
	return nil
}

func (s *scoreboard) best(rows []*row) (best *row) {
	for _, r := range rows {
		if best == nil || s.measure.Better(r.score.Value, best.score.Value) {
			best = r
		}
	}
	return best
}

// setLevels takes the lines of the first run's curve, and adds the table's best heuristic and the best on
// validation. The run may have been trained by a program that had neither.
func (b *benchmark) setLevels(ctx context.Context, s *scoreboard) error {
	learners := s.rows[len(s.heuristics):]
	if len(learners) == 0 {
		return nil
	}
	first := learners[0].seeds[0]
	sim, err := b.Planner.Simulator(first.job.Config)
	if err != nil {
		return err
	}
	suite, err := evaluation.Validation(sim, first.job.Config.Train.ValidationEpisodes)
	if err != nil {
		return err
	}
	rules, err := b.Registry.Policies(sim)
	if err != nil {
		return err
	}
	report, err := evaluation.Compare(ctx, sim, suite, rules...)
	if err != nil {
		return err
	}
	s.levels = slices.Clone(first.Baselines)
	best := report.Best(evaluation.IsRule)
	for i, result := range report.Results {
		level := training.Baseline{Name: result.Name, Validation: s.measure.Score(result.Outcomes)}
		if at := slices.IndexFunc(s.levels, func(l training.Baseline) bool { return l.Name == level.Name }); at >= 0 {
			s.levels[at] = level
		} else if i == best || level.Name == s.leader.name {
			s.levels = append(s.levels, level)
		}
	}
	return nil
}
