package env

import (
	"container/heap"

	"github.com/vmsched/vmsched/env/trace"
)

// waitingSlack is the number of requests by which a waiting episode outlasts first-fit's first failure.
const waitingSlack = 40

// waitingRules is what the waiting scenario works out once for a trace.
type waitingRules struct {
	stopped  *Simulator // the same scenario, but ended by a VM that fits nowhere
	lastTime trace.Time
	precedes []int32 // by VM: the first VM that the trace creates after its release
}

func newWaitingRules(s *Simulator) *waitingRules {
	stopped := *s
	stopped.Scenario.Overflow = Stop
	w := &waitingRules{stopped: &stopped, lastTime: s.Trace.End(), precedes: make([]int32, len(s.Trace.VMs))}
	vm := 0
	for position, gone := range s.Trace.Releases {
		for vm < len(s.Trace.VMs) && int(s.Trace.VMs[vm].Released) <= position {
			vm++
		}
		w.precedes[gone] = int32(vm)
	}
	return w
}

func (e *Env) waitingLength(episode Episode) int {
	if e.stopped == nil {
		e.stopped = e.sim.waiting.stopped.NewEnv(nil)
	}
	return e.stopped.playFirstFit(episode).Allocations + waitingSlack
}

// departure is the coming release of a running VM.
type departure struct {
	at       trace.Time
	precedes int32 // the first VM that finds it gone when arriving at the same instant
	vm       int32
}

// departures is a heap, soonest first.
type departures []departure

func (d *departures) Len() int      { return len(*d) }
func (d *departures) Swap(i, j int) { (*d)[i], (*d)[j] = (*d)[j], (*d)[i] }
func (d *departures) Less(i, j int) bool {
	a, b := &(*d)[i], &(*d)[j]
	return a.at < b.at || a.at == b.at && a.precedes < b.precedes
}

// Push and Pop leave the entries to their callers, since boxing one would allocate.
func (d *departures) Push(any) {}
func (d *departures) Pop() any { return nil }

// schedule notes the release of a VM that starts now and runs for its full lifetime.
func (e *Env) schedule(number int) {
	vm := &e.sim.Trace.VMs[number]
	delay := e.now - vm.Arrival
	if vm.Release >= trace.Never-delay { // never deleted, or later than a Time can tell
		return
	}
	d := departure{at: vm.Release + delay, vm: int32(number)}
	if delay == 0 {
		d.precedes = e.sim.waiting.precedes[number]
	}
	e.queue = append(e.queue, d)
	heap.Push(&e.queue, nil)
}

// releaseDue releases the VMs that are gone when the current one is looked at, at the given instant.
func (e *Env) releaseDue(until trace.Time) {
	onTime := until == e.sim.Trace.VMs[e.next].Arrival
	for len(e.queue) > 0 {
		if d := e.queue[0]; d.at > until || d.at == until && onTime && int(d.precedes) > e.next {
			return
		}
		e.releaseSoonest()
	}
}

func (e *Env) releaseSoonest() {
	d := e.queue[0]
	heap.Pop(&e.queue)
	e.queue = e.queue[:len(e.queue)-1]
	e.release(int(d.vm), d.at)
}

// waitForRoom lets time pass until the current VM fits, and charges its wait.
func (e *Env) waitForRoom(vm *trace.VM, f *flavor) {
	for room := e.observation.first >= 0; !room; room = e.fits(f) {
		if len(e.queue) == 0 {
			e.block()
			return
		}
		e.releaseSoonest()
		e.releaseDue(e.now)
	}
	e.totals.Wait += (e.now - vm.Arrival).Seconds()
}

// block ends an episode whose queue will never move, charging its requests until the trace ends.
func (e *Env) block() {
	e.terminated, e.totals.Blocked = true, true
	for _, vm := range e.sim.Trace.VMs[e.next:e.limit] {
		e.totals.Wait += (e.sim.waiting.lastTime - vm.Arrival).Seconds()
	}
}
