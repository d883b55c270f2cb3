package training

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/atomicfile"
)

// The files of a run directory, besides experiment.PolicyFile.
const (
	ConfigFile     = "config.yaml"
	MetricsFile    = "metrics.csv"   // a row for each validation, while the run goes on
	BaselinesFile  = "baselines.csv" // the bound and the heuristics on the validation episodes
	SummaryFile    = "summary.json"  // written last, so it marks a finished run
	curveFile      = "curve.png"
	checkpointFile = "checkpoint.safetensors"
	EventsFile     = "events.out.tfevents.vmsched"
	failureFile    = "error.txt" // why the run ended early, unless it was interrupted
	lockFile       = ".lock"
)

// IsFileName reports whether a run keeps a file of this name in its directory.
func IsFileName(name string) bool {
	names := []string{experiment.PolicyFile, ConfigFile, MetricsFile, BaselinesFile, SummaryFile, curveFile, checkpointFile, failureFile, lockFile}
	return slices.Contains(names, strings.ToLower(name)) || strings.HasPrefix(name, EventsFile)
}

// Owns reports whether path is one of the files of a run, even one that the run has yet to write.
func Owns(path string) bool {
	dir, name := filepath.Split(path)
	_, err := os.Stat(dir + checkpointFile)
	return err == nil && IsFileName(name)
}

// claimDirectory makes the run directory, and locks it against other processes.
func (r *run) claimDirectory() (unlock func(), err error) {
	if r.Dir == "" {
		r.Dir, err = newDirectory(filepath.Join("runs", fmt.Sprintf("%s-%s-%d", r.Sim.Scenario.Name(), r.Config.Agent.Name, r.Config.Train.Seed)))
	} else {
		err = os.MkdirAll(r.Dir, 0o777)
	}
	if err != nil {
		return nil, err
	}
	// A directory that is not a run gets no lock file either.
	if _, err := os.Stat(r.path(lockFile)); err != nil {
		if err := r.checkDirectory(); err != nil {
			return nil, err
		}
	}
	lock := flock.New(r.path(lockFile))
	// StateOf takes the lock for an instant, which is worth waiting out.
	patience, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	if locked, err := lock.TryLockContext(patience, 10*time.Millisecond); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("cannot lock %s: %w", r.Dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process", r.Dir)
	}
	unlock = func() { _ = lock.Unlock() } // the lock ends with the process in any case
	if err := r.checkDirectory(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// newDirectory makes name, or the first of name-2, name-3, ... that does not exist.
func newDirectory(name string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	for dir, n := name, 2; ; dir, n = fmt.Sprintf("%s-%d", name, n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// checkDirectory refuses to overwrite anything. The checkpoint is a run's first file.
func (r *run) checkDirectory() error {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == lockFile || strings.HasSuffix(e.Name(), atomicfile.Suffix)
	})
	switch isRun := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == checkpointFile }); {
	case isRun && !r.Resume:
		return fmt.Errorf("%s already holds a run; continue it with -resume, or choose another -out", r.Dir)
	case !isRun && len(entries) > 0:
		return unusable{fmt.Errorf("%s is not empty and has no %s; choose another -out", r.Dir, checkpointFile)}
	}
	return nil
}

func (r *run) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *run) write(name string, data []byte) error { return atomicfile.Write(r.path(name), data) }
