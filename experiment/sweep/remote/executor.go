// Package remote runs training jobs on other machines, through package queue. A job travels as a
// config and the content of the files that it names, and comes back as a run directory.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/queue"
	"github.com/vmsched/vmsched/policy"
)

// The submitter's own files, beside the run directories.
const (
	idFile     = ".sweep" // names the sweep on the server for as long as it is unfinished
	arrivalDir = ".arriving"
)

// Executor is the jobs.Executor that hands jobs to workers.
type Executor struct {
	Conn *queue.Conn
	Log  io.Writer
}

// Execute implements jobs.Executor. If it does not reach its end, the server keeps the results for
// the next call with the same out.
func (e Executor) Execute(ctx context.Context, list []jobs.Job, out string, done func(jobs.Job, error)) error {
	for {
		ended := map[string]bool{}
		err := e.attempt(ctx, list, out, func(job jobs.Job, err error) {
			ended[job.Name] = true
			done(job, err)
		})
		if !errors.Is(err, queue.ErrLost) {
			return err
		}
		list = slices.DeleteFunc(slices.Clone(list), func(job jobs.Job) bool { return ended[job.Name] })
		fmt.Fprintf(e.Log, "warning: %v, so its %d unfinished jobs are submitted again\n", err, len(list))
	}
}

// attempt runs jobs as the sweep that out names. One that is lost gives up its name, so that no
// result can reach the next whose files are gone.
func (e Executor) attempt(ctx context.Context, list []jobs.Job, out string, done func(jobs.Job, error)) error {
	id, err := sweepID(filepath.Join(out, idFile))
	if err != nil {
		return err
	}
	sweep, err := e.Conn.Open(ctx, id)
	if err != nil {
		return err
	}
	if status, err := e.Conn.Status(ctx); err == nil {
		fmt.Fprintf(e.Log, "submitting as sweep %s; workers connected now: %d\n", id, len(status.Workers))
	}
	if err = run(ctx, sweep, list, out, done); err != nil && sweep.Lost(ctx) {
		err = queue.ErrLost
	}

	patience := 5 * time.Second
	if ctx.Err() != nil {
		patience = time.Second
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if err != nil && !errors.Is(err, queue.ErrLost) {
		_ = sweep.Withdraw(ending) // or else the workers finish the jobs, for the next call
		return err
	}
	if kept := sweep.Delete(ending); kept != nil && err == nil {
		fmt.Fprintf(e.Log, "warning: the server still holds files of sweep %s: %v\n", id, kept)
	}
	return cmp.Or(os.Remove(filepath.Join(out, idFile)), err)
}

// sweepID returns the ID in file, after putting a new one there if need be.
func sweepID(file string) (string, error) {
	id, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text()[:12])
		err = atomicfile.Write(file, id)
	}
	return string(id), err
}

func run(ctx context.Context, sweep *queue.Sweep, list []jobs.Job, out string, done func(jobs.Job, error)) error {
	byName, uploaded := map[string]jobs.Job{}, map[string]queue.Digest{}
	queued := make([]queue.Job, len(list))
	for i, job := range list {
		data, err := pack(ctx, sweep.Store, job, uploaded)
		if err != nil {
			return err
		}
		byName[job.Name], queued[i] = job, queue.Job{ID: job.Name, Spec: data}
	}
	return sweep.Run(ctx, queued, func(result queue.Result) error {
		job := byName[result.Job]
		if result.Error != "" && sweep.Lost(ctx) {
			return queue.ErrLost
		}
		if result.Error != "" {
			done(job, fmt.Errorf("%s (after %d tries, the last word from %s)", result.Error, result.Tries, result.Worker))
			return nil
		}
		err := receive(ctx, sweep.Store, job, result.Output, out)
		if ofThisMachine(err) || err != nil && ctx.Err() != nil {
			return err // the result may be sound, so it stays on the server
		}
		if err != nil && sweep.Lost(ctx) {
			return queue.ErrLost
		}
		if err != nil {
			err = fmt.Errorf("the result from %s: %w", result.Worker, err)
		}
		done(job, err)
		return nil
	})
}

// pack uploads the files of a job and returns its spec. A file keeps its base name, since that of
// the trace goes into the policy.
func pack(ctx context.Context, store *queue.Store, job jobs.Job, uploaded map[string]queue.Digest) ([]byte, error) {
	c, s := *job.Config, spec{Inputs: queue.Files{}}
	if state := c.Cluster.State; state != nil {
		c.Cluster.State = new(*state) // its path is about to change, and other jobs share it
	}
	for i, file := range c.Files() {
		if uploaded[*file] == "" {
			digest, err := store.Put(ctx, *file)
			if err != nil {
				return nil, err
			}
			uploaded[*file] = digest
		}
		name := path.Join(strconv.Itoa(i), filepath.Base(*file))
		s.Inputs[name], *file = uploaded[*file], name
	}
	s.Config = string(c.YAML())
	return s.encode()
}

// receive puts a job's run directory in place, whole or not at all.
func receive(ctx context.Context, store *queue.Store, job jobs.Job, output []byte, out string) error {
	var files queue.Files
	if err := json.Unmarshal(output, &files); err != nil {
		return err
	}
	for _, name := range []string{training.SummaryFile, experiment.PolicyFile} {
		if files[name] == "" {
			return fmt.Errorf("it has no %s", name)
		}
	}
	arriving, dir := filepath.Join(out, arrivalDir), filepath.Join(out, job.Name)
	if err := os.RemoveAll(arriving); err != nil {
		return err
	}
	defer os.RemoveAll(arriving)
	if err := store.GetDir(ctx, files, arriving); err != nil {
		return err
	}
	if _, err := training.ReadSummary(arriving); err != nil {
		return err
	}
	if _, err := policy.Load(experiment.PolicyPath(arriving)); err != nil {
		return err
	}
	// The worker's copy of the config names the worker's paths.
	if err := atomicfile.Write(filepath.Join(arriving, training.ConfigFile), job.Config.YAML()); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil { // what a local run left unfinished
		return err
	}
	return atomicfile.Rename(arriving, dir)
}
