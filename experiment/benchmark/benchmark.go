// Package benchmark trains learners with several seeds in several scenarios, and writes the tables
// and the curves that compare them with the heuristics.
package benchmark

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/progress"
)

// Options says what to run, and where.
type Options struct {
	jobs.Options
	// Episodes, Traces and Nodes name files of episodes to evaluate on, traces and node lists: FILE for
	// all scenarios, SCENARIO=FILE for one.
	Episodes, Traces, Nodes []string
	// Baseline, if not empty, replaces that of the benchmark's file.
	Baseline string
}

type benchmark struct {
	*jobs.Campaign
	options Options
	spec    *Spec
}

// Run trains what is not finished in Out, and writes the results there. If some jobs fail, it returns
// the results of the others with a [jobs.Failures].
func Run(ctx context.Context, options Options) (*Results, error) {
	ctx = progress.To(ctx, options.Log)
	b := &benchmark{Campaign: jobs.NewCampaign(options.Options), options: options}
	defer b.Close()
	comparisons, err := b.planAll(ctx)
	if err != nil {
		return nil, err
	}
	var all []jobs.Job
	for _, c := range comparisons {
		for _, e := range c.trainees {
			all = append(all, e.jobs...)
		}
	}
	if err := b.Claim(ctx, traceName(comparisons), files(comparisons)); err != nil {
		return nil, err
	}
	if err := b.Train(ctx, all); err != nil {
		return nil, err
	}
	results := new(Results)
	for i, c := range comparisons {
		fmt.Fprintf(b.Log, "evaluating %s, scenario %d of %d\n", c.name, i+1, len(comparisons))
		s, err := b.judge(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		results.scoreboards = append(results.scoreboards, s)
	}
	if err := results.save(b.Out); err != nil {
		return nil, err
	}
	fmt.Fprintf(b.Log, "tables and curves are in %s\n\n", b.Out)
	return results, b.Failed
}

// traceName returns the name of the trace that all comparisons share, or a word for several.
func traceName(comparisons []*comparison) string {
	name := comparisons[0].sim.Trace.Name
	if slices.ContainsFunc(comparisons, func(c *comparison) bool { return c.sim.Trace.Name != name }) {
		return "traces"
	}
	return name
}
