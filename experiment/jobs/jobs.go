// Package jobs runs lists of independent training runs, and skips those that are finished.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/policy"
)

// Job is one training run.
type Job struct {
	// Name is its directory: one element of a path, safe on every system, that ends in part of Key.
	// So a job never meets the files of a run with other settings.
	Name string
	// Key is a hash of all that decides the result: the settings, the content of the files that they
	// name, and the code that trains.
	Key    string
	Config *config.Config

	advance func(share float64) // if not nil, it is told how much of the job is done
}

// Executor runs jobs.
type Executor interface {
	// Execute puts each job's run directory at out/NAME, and calls done, from any goroutine, when
	// it is whole or has failed. A job that fails stops no other. The error is for the rest: an
	// interruption, or a lost server. No other process may use out meanwhile.
	Execute(ctx context.Context, jobs []Job, out string, done func(Job, error)) error
}

// Failures is the error of a Run that ended, but in which some jobs failed.
type Failures []error

func (f Failures) Error() string {
	const shown = 5
	return fmt.Sprintf("%d of the jobs failed:\n%v", len(f), errors.Join(f[:min(len(f), shown)]...))
}

// Run executes the jobs that have no finished run in out, and shows its progress on log.
func Run(ctx context.Context, executor Executor, jobs []Job, out string, log io.Writer) error {
	seen, pending := map[string]bool{}, []Job(nil)
	foreign := 0
	for _, job := range jobs {
		if seen[job.Name] {
			continue
		}
		seen[job.Name] = true
		if summary, err := job.Summary(out); err != nil {
			pending = append(pending, job)
		} else if summary.Version != vmsched.Version() {
			foreign++
		}
	}
	finished := len(seen) - len(pending)
	fmt.Fprintf(log, "%d jobs in %s: %d finished already, %d to run\n", len(seen), out, finished, len(pending))
	if foreign > 0 {
		fmt.Fprintf(log, "%d come from an earlier build of this program, which trains alike in a short probe; delete them to train them again\n", foreign)
	}
	if len(pending) == 0 {
		return nil
	}
	var mu sync.Mutex
	var failures Failures
	bar := progress.Start(progress.To(ctx, log), "training", float64(len(seen)))
	defer bar.Close()
	bar.Skip(int64(finished))
	shares := map[string]float64{}
	advance := func(name string, share float64) {
		mu.Lock()
		defer mu.Unlock()
		bar.Add(share - shares[name])
		shares[name] = share
	}
	for i, job := range pending {
		pending[i].advance = func(share float64) { advance(job.Name, share) }
	}
	err := executor.Execute(ctx, pending, out, func(job Job, err error) {
		advance(job.Name, 1)
		mu.Lock()
		defer mu.Unlock()
		state := "done"
		if finished++; err != nil {
			state, failures = "failed", append(failures, fmt.Errorf("%s: %w", job.Name, err))
		}
		bar.Say(fmt.Sprintf("%d/%d, %s %s", finished, len(seen), job.Name, state))
	})
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted; the same command continues from here: %w", ctx.Err())
	case err != nil || len(failures) == 0:
		return err
	}
	slices.SortFunc(failures, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return failures
}

// Summary returns the summary of the job's run in out, or an error if it has not finished or its
// policy is damaged.
func (j Job) Summary(out string) (*training.Summary, error) {
	dir := filepath.Join(out, j.Name)
	if _, err := policy.Load(filepath.Join(dir, experiment.PolicyFile)); err != nil {
		return nil, err
	}
	return training.ReadSummary(dir)
}
