// Package remote runs training jobs on other machines, through package queue. A job travels as a
// config and the content of the files that it names, and comes back as a run directory.
package remote

import (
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
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/queue"
)

// The submitter's own files, beside the run directories.
const (
	idFile     = ".sweep" // names the sweep on the server for as long as it is unfinished
	lockFile   = ".lock"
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
	lock := flock.New(filepath.Join(out, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("%s is in use by another process", out)
	}
	defer lock.Close()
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
	err = run(ctx, sweep, list, out, done)

	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err != nil {
		_ = sweep.Withdraw(ending) // or else the workers finish the jobs, for the next call
		return err
	}
	if err := sweep.Delete(ending); err != nil {
		fmt.Fprintf(e.Log, "warning: the server still holds files of sweep %s: %v\n", id, err)
	}
	return os.Remove(filepath.Join(out, idFile))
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
		if result.Error != "" {
			done(job, fmt.Errorf("%s (after %d tries, the last word from %s)", result.Error, result.Tries, result.Worker))
			return nil
		}
		err := receive(ctx, sweep.Store, job, result.Output, out)
		if _, local := errors.AsType[*fs.PathError](err); local || err != nil && ctx.Err() != nil {
			return err // the result may be sound, so it stays on the server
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
	// The worker's copy of the config names the worker's paths.
	if err := atomicfile.Write(filepath.Join(arriving, training.ConfigFile), job.Config.YAML()); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil { // what a local run left unfinished
		return err
	}
	return os.Rename(arriving, dir)
}
