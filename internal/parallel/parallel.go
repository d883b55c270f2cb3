// Package parallel runs loops on all cores, cheaply enough for bodies that
// take a few microseconds.
//
// A loop is cut into one contiguous share per core. The caller starts on the
// first share and idle workers are offered the others. Whoever runs out takes
// from the remaining shares, so a worker that is slow to start delays nobody.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body(0) to body(n-1), each once and in no fixed order, and returns
// when all calls have. An index tends to stay on one core from loop to loop.
// For may be nested and called from several goroutines at once; it then uses
// only the cores that are idle.
func For(n int, body func(i int)) {
	cores := 1
	if n > 1 && !allBusy() { // asking the runtime takes a lock that all cores share
		cores = runtime.GOMAXPROCS(0)
	}
	if cores == 1 {
		for i := range n {
			body(i)
		}
		return
	}

	l := loops.Get().(*loop)
	l.start(n, min(n, cores), body)
	for _, w := range workers(cores - 1) {
		if len(l.helpers) < len(l.shares)-1 && w.offer(l) {
			l.helpers = append(l.helpers, w)
		}
	}
	l.work(0)
	for _, w := range l.helpers {
		w.dismiss(l)
	}
	l.body = nil
	loops.Put(l)
}

var loops = sync.Pool{New: func() any {
	l := &loop{finished: make(chan struct{}, 1)}
	l.offered.loop = l
	return l
}}

// A loop is one call of For.
type loop struct {
	body     func(int)
	shares   []share
	helpers  []*worker     // those who were offered the loop
	finished chan struct{} // wakes the caller if it slept waiting for a helper

	offered, taken, awaited task
}

// A share is the unclaimed indices [next, end), alone on its cache line.
type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

const cacheLine = 128

func (l *loop) start(n, shares int, body func(int)) {
	if cap(l.shares) < shares {
		l.shares = make([]share, shares)
	}
	l.body, l.shares, l.helpers = body, l.shares[:shares], l.helpers[:0]
	for s := range l.shares {
		l.shares[s].next.Store(int64(s * n / shares))
		l.shares[s].end = int64((s + 1) * n / shares)
	}
}

// work runs what is unclaimed of every share, beginning with home.
func (l *loop) work(home int) {
	for k := range l.shares {
		s := &l.shares[(home+k)%len(l.shares)]
		for s.next.Load() < s.end {
			if i := s.next.Add(1) - 1; i < s.end {
				l.body(int(i))
			}
		}
	}
}
