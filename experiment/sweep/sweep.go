// Package sweep searches for good settings. It expands a grid or a random search into training jobs
// and ranks the settings by their validation score, as the mean of several seeds. It never looks at
// the test episodes.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/settings"
)

// jobsDir holds the run directories.
const jobsDir = "jobs"

// Options says what to run, and where.
type Options struct {
	File     string // a sweep file or a built-in name
	Registry experiment.Registry
	Layers   []settings.Layer // over every config, such as the trace
	Out      string           // if empty, runs/SWEEP-TRACE
	Executor jobs.Executor    // if nil, this machine
	Log      io.Writer        // for progress and warnings
}

type sweep struct {
	Options
	spec     *Spec
	planner  *jobs.Planner
	contests []*contest
	warned   map[string]bool
}

// Run trains what is not finished in Out, and writes the results there. If some jobs fail, it returns
// the results of the others with a [jobs.Failures].
func Run(ctx context.Context, options Options) (*Results, error) {
	s := &sweep{Options: options, planner: &jobs.Planner{Registry: options.Registry}, warned: map[string]bool{}}
	var err error
	if s.spec, err = readSpec(s.File); err != nil {
		return nil, err
	}
	if err := s.plan(); err != nil {
		return nil, err
	}
	if s.Out == "" {
		s.Out = filepath.Join("runs", jobs.SafeName(stem(s.File)+"-"+s.contests[0].sim.Trace.Name))
	}
	if s.Executor == nil {
		s.Executor = s.planner
	}
	dir := filepath.Join(s.Out, jobsDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	failed := jobs.Run(ctx, s.Executor, s.jobs(), dir, s.Log)
	if failed != nil && !errors.As(failed, new(jobs.Failures)) {
		return nil, failed
	}
	results := &Results{keys: s.spec.keys(), contests: s.contests}
	for _, c := range s.contests {
		c.rank(dir)
	}
	if err := results.save(s.Out); err != nil {
		return nil, err
	}
	fmt.Fprintf(s.Log, "the results are in %s\n\n", s.Out)
	return results, failed
}

func (s *sweep) jobs() (all []jobs.Job) {
	for _, c := range s.contests {
		for _, setting := range c.settings {
			all = append(all, setting.jobs...)
		}
	}
	return all
}

// warn prints each note once.
func (s *sweep) warn(notes ...string) {
	for _, note := range notes {
		if !s.warned[note] {
			s.warned[note] = true
			fmt.Fprintln(s.Log, "warning:", note)
		}
	}
}
