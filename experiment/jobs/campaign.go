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

// Campaign is a benchmark or a sweep in progress. It must be closed.
type Campaign struct {
	Options
	Planner *Planner
	Failed  error // after Train, the Failures if there were any

	warned map[string]bool
	inputs map[string]bool
	lock   *flock.Flock
}

// NewCampaign returns a campaign with a planner of its own.
func NewCampaign(options Options) *Campaign {
	c := &Campaign{
		Options: options, Planner: &Planner{Registry: options.Registry, Log: options.Log},
		warned: map[string]bool{}, inputs: map[string]bool{options.File: true},
	}
	if c.Executor == nil {
		c.Executor = c.Planner
	}
	return c
}

// Open is config.Layers, and notes the files as inputs.
func (c *Campaign) Open(names []settings.Name) ([]settings.Layer, error) {
	for _, name := range names {
		c.inputs[string(name)] = true
	}
	return config.Layers(names)
}

// Reads notes the files that a config names as inputs.
func (c *Campaign) Reads(cfg *config.Config) {
	for _, path := range cfg.Sources() {
		c.inputs[path] = true
	}
}

// Claim makes Out this campaign's alone, and waits for another process that is using it. It first checks
// that the named files can be written there, and replace no input. The trace's name completes the
// default of Out.
func (c *Campaign) Claim(ctx context.Context, traceName string, files []string) error {
	if c.Out == "" {
		c.Out = filepath.Join("runs", safeName(strings.TrimSuffix(filepath.Base(c.File), ".yaml")+"-"+traceName))
	}
	if err := c.checkOutputs(files); err != nil {
		return fmt.Errorf("-out %s: %w", c.Out, err)
	}
	if err := os.MkdirAll(c.Dir(), 0o777); err != nil {
		return err
	}
	c.lock = flock.New(filepath.Join(c.Dir(), lockFile))
	if locked, err := c.lock.TryLock(); locked || err != nil {
		return err
	}
	fmt.Fprintf(c.Log, "waiting for the other sweep or benchmark that is using %s\n", c.Out)
	_, err := c.lock.TryLockContext(ctx, 100*time.Millisecond)
	return err
}

func (c *Campaign) checkOutputs(files []string) error {
	for _, name := range files {
		path := filepath.Join(c.Out, name)
		if training.Owns(path) || training.Owns(atomicfile.Resolve(path)) {
			return fmt.Errorf("its %s would overwrite a file of a training run", name)
		}
		for input := range c.inputs {
			if _, err := os.Stat(input); err == nil && atomicfile.Replaces(path, input) {
				return fmt.Errorf("its %s would overwrite %s, which this command reads", name, input)
			}
		}
	}
	return atomicfile.CheckDir(c.Out, files...)
}

// Dir returns the directory of the runs.
func (c *Campaign) Dir() string { return filepath.Join(c.Out, Subdir) }

// Train runs the jobs that are not finished in Dir. Jobs that fail are not its error, but go into Failed.
func (c *Campaign) Train(ctx context.Context, jobs []Job) error {
	err := Run(ctx, c.Executor, jobs, c.Dir(), c.Log)
	if errors.As(err, new(Failures)) {
		c.Failed = err
		return nil
	}
	return err
}

// Close leaves Out to others.
func (c *Campaign) Close() {
	if c.lock != nil {
		_ = c.lock.Close() // the lock ends with the process in any case
	}
}

// Warn prints each note once.
func (c *Campaign) Warn(notes ...string) {
	for _, note := range notes {
		if !c.warned[note] {
			c.warned[note] = true
			fmt.Fprintln(c.Log, "warning:", note)
		}
	}
}
