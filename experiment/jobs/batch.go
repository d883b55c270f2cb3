package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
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

const lockFile = ".lock" // in Subdir

// Batch is a benchmark or a sweep in progress. It must be closed.
type Batch struct {
	Options
	Planner *Planner
	Failed  error // after Train, the Failures if there were any

	warned map[string]bool
	inputs map[string]bool
	lock   *flock.Flock
}

// NewBatch returns a batch with a planner of its own.
func NewBatch(options Options) *Batch {
	b := &Batch{
		Options: options, Planner: &Planner{Registry: options.Registry, Log: options.Log},
		warned: map[string]bool{}, inputs: map[string]bool{options.File: true},
	}
	if b.Executor == nil {
		b.Executor = b.Planner
	}
	return b
}

// Open is config.Layers, and notes the files as inputs.
func (b *Batch) Open(names []settings.Name) ([]settings.Layer, error) {
	for _, name := range names {
		b.inputs[string(name)] = true
	}
	return config.Layers(names)
}

// Reads notes the files that a config names as inputs.
func (b *Batch) Reads(c *config.Config) {
	for _, path := range c.Sources() {
		b.inputs[path] = true
	}
}

// Claim makes Out this batch's alone, and waits for another process that is using it. It first checks
// that the named files can be written there, and replace no input. The trace's name completes the
// default of Out.
func (b *Batch) Claim(ctx context.Context, traceName string, files []string) error {
	if b.Out == "" {
		b.Out = filepath.Join("runs", safeName(strings.TrimSuffix(filepath.Base(b.File), ".yaml")+"-"+traceName))
	}
	if err := b.checkOutputs(files); err != nil {
		return fmt.Errorf("-out %s: %w", b.Out, err)
	}
	if err := os.MkdirAll(b.Dir(), 0o777); err != nil {
		return err
	}
	b.lock = flock.New(filepath.Join(b.Dir(), lockFile))
	if locked, err := b.lock.TryLock(); locked || err != nil {
		return err
	}
	fmt.Fprintf(b.Log, "waiting for the other sweep or benchmark that is using %s\n", b.Out)
	_, err := b.lock.TryLockContext(ctx, 100*time.Millisecond)
	return err
}

func (b *Batch) checkOutputs(files []string) error {
	for _, name := range files {
		path := filepath.Join(b.Out, name)
		if training.Owns(path) || training.Owns(atomicfile.Resolve(path)) {
			return fmt.Errorf("its %s would overwrite a file of a training run", name)
		}
		for input := range b.inputs {
			if _, err := os.Stat(input); err == nil && atomicfile.Replaces(path, input) {
				return fmt.Errorf("its %s would overwrite %s, which this command reads", name, input)
			}
		}
	}
	return atomicfile.CheckDir(b.Out, files...)
}

// Dir returns the directory of the runs.
func (b *Batch) Dir() string { return filepath.Join(b.Out, Subdir) }

// Train runs the jobs that are not finished in Dir. Jobs that fail are not its error, but go into Failed.
func (b *Batch) Train(ctx context.Context, jobs []Job) error {
	err := Run(ctx, b.Executor, jobs, b.Dir(), b.Log)
	if errors.As(err, new(Failures)) {
		b.Failed = err
		return nil
	}
	return err
}

// Close leaves Out to others.
func (b *Batch) Close() {
	if b.lock != nil {
		_ = b.lock.Close() // the lock ends with the process in any case
	}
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
