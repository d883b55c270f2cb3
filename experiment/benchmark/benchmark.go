// Package benchmark trains learners with several seeds in several scenarios, and writes the tables
// and the curves that compare them with the heuristics.
package benchmark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/settings"
)

// Options says what to run, and where.
type Options struct {
	File     string // a benchmark file or a built-in name
	Registry experiment.Registry
	Layers   []settings.Layer // over every config, such as the trace
	// Episodes names files of episodes to evaluate on: FILE for all scenarios, SCENARIO=FILE for one.
	Episodes []string
	Out      string        // if empty, runs/BENCHMARK-TRACE
	Executor jobs.Executor // if nil, this machine
	Log      io.Writer     // for progress and warnings
}

type benchmark struct {
	Options
	spec    *Spec
	planner *jobs.Planner
	warned  []string
}

// Run trains what is not finished in Out, and writes the results there. If some jobs fail, it returns
// the results of the others with a [jobs.Failures].
func Run(ctx context.Context, options Options) (*Results, error) {
	b := &benchmark{Options: options, planner: &jobs.Planner{Registry: options.Registry}}
	var err error
	if b.spec, err = readSpec(b.File, b.Registry.Algorithms); err != nil {
		return nil, err
	}
	var contests []*contest
	var all []jobs.Job
	for _, scenario := range b.spec.Scenarios {
		c, err := b.plan(scenario)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", scenario.Name, err)
		}
		b.warn(c.sim.Trace.Notes...)
		contests = append(contests, c)
		for _, e := range c.entrants {
			all = append(all, e.jobs...)
		}
	}
	if b.Out == "" {
		b.Out = filepath.Join("runs", jobs.SafeName(strings.TrimSuffix(filepath.Base(b.File), ".yaml")+"-"+contests[0].sim.Trace.Name))
	}
	if b.Executor == nil {
		b.Executor = b.planner
	}
	dir := filepath.Join(b.Out, "jobs")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	failed := jobs.Run(ctx, b.Executor, all, dir, b.Log)
	if failed != nil && !errors.As(failed, new(jobs.Failures)) {
		return nil, failed
	}
	results := new(Results)
	for _, c := range contests {
		fmt.Fprintln(b.Log, "evaluating", c.name)
		s, err := c.judge(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		results.standings = append(results.standings, s)
	}
	if err := results.save(b.Out); err != nil {
		return nil, err
	}
	fmt.Fprintf(b.Log, "tables and curves are in %s\n\n", b.Out)
	return results, failed
}

// warn prints each note once.
func (b *benchmark) warn(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(b.warned, note) {
			b.warned = append(b.warned, note)
			fmt.Fprintln(b.Log, "warning:", note)
		}
	}
}
