package queue

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// WorkerError is a Handler's error for which the worker is to blame, such as a full disk. It costs
// the job no try, and the worker takes no jobs for a while.
type WorkerError struct{ error }

// BlameWorker returns err as a WorkerError.
func BlameWorker(err error) error { return WorkerError{err} }

func (e WorkerError) Unwrap() error { return e.error }

// rest keeps a worker from taking jobs after a WorkerError, for longer each time until a job succeeds.
type rest struct {
	mu     sync.Mutex
	length time.Duration
	until  time.Time
	cause  string // empty once a job has succeeded
}

func (r *rest) begin(cause error, shortest time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cause = fmt.Sprintf("%.500s", cause)
	if time.Now().After(r.until) {
		r.length = min(max(2*r.length, shortest), 32*shortest)
		r.until = time.Now().Add(r.length)
	}
}

func (r *rest) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.length, r.cause = 0, ""
}

func (r *rest) state() (left time.Duration, cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Until(r.until), r.cause
}

// anotherCanTry reports whether a sound worker of this version is connected that is not among failed.
func (w *worker) anotherCanTry(ctx context.Context, failed []string) bool {
	ctx, cancel := context.WithTimeout(ctx, w.ackWait)
	defer cancel()
	reports, _ := w.workers(ctx) // without them, this worker tries again
	for id, r := range reports {
		if r.Version == w.version && r.Trouble == "" && !slices.Contains(failed, id) {
			return true
		}
	}
	return false
}
