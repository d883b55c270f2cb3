package training

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// State is how a run stands.
type State string

// The states of a run.
const (
	Running  State = "running"
	Finished State = "finished"
	Diverged State = "diverged"
	Failed   State = "failed"
	Stopped  State = "stopped" // interrupted or killed, so it can be resumed
)

// StateOf returns the state of the run in a directory and, if it diverged or failed, the error.
func StateOf(dir string) (state State, reason string) {
	// The lock is asked first, since a run writes how it ended before it lets go.
	running := isLocked(dir)
	_, unfinished := os.Stat(filepath.Join(dir, SummaryFile))
	failure, _ := os.ReadFile(filepath.Join(dir, failureFile))
	reason = strings.TrimSpace(string(failure))
	switch {
	case unfinished == nil:
		return Finished, ""
	case running:
		return Running, ""
	case strings.Contains(reason, ErrDiverged.Error()):
		return Diverged, reason
	case reason != "":
		return Failed, reason
	}
	return Stopped, ""
}

// isLocked reports whether a process is training in a directory. The system frees the lock of one that is killed.
func isLocked(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// trainAndTell trains, and leaves the error of a run that fails in its directory.
func (r *run) trainAndTell(ctx context.Context) error {
	if err := os.Remove(r.path(failureFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := r.train(ctx)
	if err != nil && ctx.Err() == nil {
		_ = r.write(failureFile, []byte(err.Error()+"\n")) // the first error is the one to report
	}
	return err
}
