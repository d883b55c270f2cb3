// Package benchmark trains learners with several seeds in several scenarios, and writes the tables
// and the curves that compare them with the heuristics.
package benchmark

import (
	"context"
	"fmt"

	"github.com/vmsched/vmsched/experiment/jobs"
)

// Options says what to run, and where.
type Options struct {
	jobs.Options
	// Episodes names files of episodes to evaluate on: FILE for all scenarios, SCENARIO=FILE for one.
	Episodes []string
}

type benchmark struct {
	*jobs.Batch
	episodeFiles []string
	spec         *Spec
}

// Run trains what is not finished in Out, and writes the results there. If some jobs fail, it returns
// the results of the others with a [jobs.Failures].
func Run(ctx context.Context, options Options) (*Results, error) {
	b := &benchmark{Batch: jobs.NewBatch(options.Options), episodeFiles: options.Episodes}
	defer b.Close()
	var err error
	if b.spec, err = readSpec(b.File, b.Registry.Algorithms); err != nil {
		return nil, err
	}
	var contests []*contest
	var all []jobs.Job
	figures := jobs.Names{overviewName}
	for _, scenario := range b.spec.Scenarios {
		c, err := b.plan(scenario)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", scenario.Name, err)
		}
		b.Warn(c.sim.Trace.Notes...)
		c.figure = figures.Take(c.name)
		contests = append(contests, c)
		for _, e := range c.entrants {
			all = append(all, e.jobs...)
		}
	}
	if err := b.Claim(ctx, contests[0].sim.Trace.Name, files(contests)); err != nil {
		return nil, err
	}
	if err := b.Train(ctx, all); err != nil {
		return nil, err
	}
	results := new(Results)
	for _, c := range contests {
		fmt.Fprintln(b.Log, "evaluating", c.name)
		s, err := c.judge(ctx, b.Dir())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		results.standings = append(results.standings, s)
	}
	if err := results.save(b.Out); err != nil {
		return nil, err
	}
	fmt.Fprintf(b.Log, "tables and curves are in %s\n\n", b.Out)
	return results, b.Failed
}
