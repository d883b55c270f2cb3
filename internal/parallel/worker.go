package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine polls before it sleeps. Waking one costs
// about as much, and a training loop comes back sooner.
const patience = 100 * time.Microsecond

// A worker is a goroutine that helps with one loop at a time.
type worker struct {
	// task is nil while the worker is free. It goes from a loop's offered
	// state to its taken state, perhaps to awaited, and back to nil.
	task   atomic.Pointer[task]
	asleep atomic.Bool
	wake   chan struct{}
	_      [cacheLine]byte
}

// A task is a loop in one of the stages of its hand-over to a worker.
type task struct{ loop *loop }

var team struct {
	members atomic.Pointer[[]*worker]
	hiring  sync.Mutex
}

// workers returns the first n workers, starting those that are missing.
func workers(n int) []*worker {
	if members := team.members.Load(); members != nil && len(*members) >= n {
		return (*members)[:n]
	}
	team.hiring.Lock()
	defer team.hiring.Unlock()
	var members []*worker
	if old := team.members.Load(); old != nil {
		members = append(members, *old...)
	}
	for len(members) < n {
		w := &worker{wake: make(chan struct{}, 1)}
		members = append(members, w)
		go w.serve(len(members))
	}
	team.members.Store(&members)
	return members[:n]
}

// allBusy reports whether there are workers, and each has a task.
func allBusy() bool {
	members := team.members.Load()
	return members != nil && !slices.ContainsFunc(*members, func(w *worker) bool { return w.task.Load() == nil })
}

// offer invites w to help with l and reports whether w was free.
func (w *worker) offer(l *loop) bool {
	if w.task.Load() != nil || !w.task.CompareAndSwap(nil, &l.offered) {
		return false
	}
	if w.asleep.Load() && w.asleep.CompareAndSwap(true, false) {
		w.wake <- struct{}{}
	}
	return true
}

// dismiss withdraws the offer of l or, if w took it, waits until w is done.
func (w *worker) dismiss(l *loop) {
	if w.task.Load() == &l.offered && w.task.CompareAndSwap(&l.offered, nil) {
		return
	}
	if !poll(func() bool { return w.task.Load() != &l.taken }) && w.task.CompareAndSwap(&l.taken, &l.awaited) {
		<-l.finished
	}
}

// serve takes offers for ever, beginning each loop with the share home.
func (w *worker) serve(home int) {
	for {
		if !poll(func() bool { return w.task.Load() != nil }) {
			w.sleep()
		}
		offer := w.task.Load()
		if offer == nil || !w.task.CompareAndSwap(offer, &offer.loop.taken) {
			continue
		}
		l := offer.loop
		l.work(home)
		if w.task.Swap(nil) == &l.awaited {
			l.finished <- struct{}{}
		}
	}
}

// sleep returns once an offer has been made.
func (w *worker) sleep() {
	w.asleep.Store(true)
	if w.task.Load() == nil || !w.asleep.CompareAndSwap(true, false) {
		<-w.wake
	}
}

// poll reports whether ready turns true within patience. It yields now and
// then, so that it never keeps a core from a goroutine or thread with work.
func poll(ready func() bool) bool {
	const burst = 1 << 15 // some 10 µs
	var start time.Time
	for {
		for range burst {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > patience {
			return false
		}
		runtime.Gosched()
		yieldThread()
	}
}
