package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/settings"
)

// Options says what a benchmark or a sweep runs, and where.
type Options struct {
	File     string // its file or built-in name
	Registry experiment.Registry
	Layers   []settings.Layer // over every config, such as the trace
	Out      string           // if empty, runs/FILE-TRACE
	Executor Executor         // if nil, this machine
	Log      io.Writer        // for progress and warnings
}

// Subdir is the directory under Out that holds the run directories.
const Subdir = "jobs"

// Batch is a benchmark or a sweep in progress.
type Batch struct {
	Options
	Planner *Planner
	Failed  error // after Train, the Failures if there were any
	warned  map[string]bool
}

// NewBatch returns a batch with a planner of its own.
func NewBatch(options Options) *Batch {
	b := &Batch{Options: options, Planner: &Planner{Registry: options.Registry}, warned: map[string]bool{}}
	if b.Executor == nil {
		b.Executor = b.Planner
	}
	return b
}

// Train runs the jobs that are not finished, and returns the directory of their runs. Jobs that fail
// are not its error, but go into Failed. The trace's name completes the default of Out.
func (b *Batch) Train(ctx context.Context, jobs []Job, traceName string) (dir string, err error) {
	if b.Out == "" {
		b.Out = filepath.Join("runs", safeName(strings.TrimSuffix(filepath.Base(b.File), ".yaml")+"-"+traceName))
	}
	dir = filepath.Join(b.Out, Subdir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err = Run(ctx, b.Executor, jobs, dir, b.Log); errors.As(err, new(Failures)) {
		b.Failed, err = err, nil
	}
	return dir, err
}

// Warn prints each note once.
func (b *Batch) Warn(notes ...string) {
	for _, note := range notes {
		if !b.warned[note] {
			b.warned[note] = true
			fmt.Fprintln(b.Log, "warning:", note)
		}
	}
}
