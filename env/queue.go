package env

import (
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/heap"
)

// queue holds the coming releases. A VM that starts on arrival leaves in the order that the trace has
// worked out once for all episodes. Only one that has waited needs a place in a heap.
type queue struct {
	released int // the position in Trace.Releases
	delayed  heap.Heap[trace.Time]

	// What became of each VM so far. The earlier ones are a snapshot's, and end where running begins.
	inherited, running []holding
	firstRunning       int
}

// holding says where the cluster keeps a VM.
type holding struct {
	slot    Slot // NoSlot if it was never placed
	delayed bool
}

func (q *queue) reset(firstVM, released int) {
	*q = queue{released: released, delayed: q.delayed[:0], running: q.running[:0], firstRunning: firstVM}
}

func (q *queue) holding(vm int) holding {
	if at := vm - q.firstRunning; uint(at) < uint(len(q.running)) {
		return q.running[at]
	} else if at < 0 && at+len(q.inherited) >= 0 {
		return q.inherited[at+len(q.inherited)]
	}
	return holding{slot: NoSlot}
}

// schedule notes the release of the current VM, which starts now and runs for its full lifetime.
func (e *Env) schedule(slot Slot) {
	vm := &e.stage.vms[e.next]
	delay := e.cluster.Now - vm.Arrival
	// While an earlier VM waited, the queue may have passed the release of one that lives no time at all.
	delayed := delay > 0 || e.released > int(vm.Released) && vm.Release == vm.Arrival
	e.running = append(e.running, holding{slot, delayed})
	if delayed && vm.Release < trace.Never-delay { // else it is never deleted, or later than a Time can tell
		e.delayed.Push(vm.Release+delay, e.next)
	}
}

// releaseDue releases the VMs that are gone when vm is looked at: on its arrival, or now if that is later.
func (e *Env) releaseDue(vm *trace.VM) {
	if len(e.delayed) > 0 || e.cluster.Now > vm.Arrival {
		e.releaseDueAfterWaits(vm)
		return
	}
	if int(vm.Released)-e.released >= manyReleases && !e.isPool {
		e.fetchLeaving(e.sim.Trace.Releases[e.released:vm.Released])
	}
	for ; e.released < int(vm.Released); e.released++ {
		gone := int(e.sim.Trace.Releases[e.released])
		if h := e.holding(gone); h.slot != NoSlot && !h.delayed {
			e.release(gone, h.slot, e.stage.vms[gone].Release)
		}
	}
}

// manyReleases is the number at one instant from which fetchLeaving pays.
const manyReleases = 16

// fetchLeaving reads what the release of some VMs will need. In a large cluster little of that is in the
// cache, and this loop's misses overlap, where those of the releases would come one after another.
func (e *Env) fetchLeaving(vms []int32) {
	c, sum := &e.cluster, 0
	for _, vm := range vms {
		if h := e.holding(int(vm)); h.slot != NoSlot {
			sum += int(e.stage.vms[vm].Flavor) + int(c.links[h.slot].next) + c.vms[h.slot].Action
		}
	}
	e.fetched = sum
}

// releaseDueAfterWaits merges the trace's releases with the delayed ones.
func (e *Env) releaseDueAfterWaits(vm *trace.VM) {
	until := max(e.cluster.Now, vm.Arrival)
	for {
		listed := e.nextListed()
		listedDue := e.released < int(vm.Released) || until > vm.Arrival && listed <= until
		switch {
		case len(e.delayed) > 0 && e.delayed[0].Key <= until && (!listedDue || e.delayed[0].Key <= listed):
			e.releaseDelayed()
		case listedDue:
			e.releaseListed()
		default:
			return
		}
	}
}

// releaseSoonest lets time pass until a VM leaves. It returns false if none ever will.
func (e *Env) releaseSoonest() bool {
	for e.nextListed() != trace.Never && (len(e.delayed) == 0 || e.nextListed() < e.delayed[0].Key) {
		if e.releaseListed() {
			return true
		}
	}
	if len(e.delayed) == 0 {
		return false
	}
	e.releaseDelayed()
	return true
}

// nextListed returns the time of the trace's next release.
func (e *Env) nextListed() trace.Time {
	if releases := e.sim.Trace.Releases; e.released < len(releases) {
		return e.stage.vms[releases[e.released]].Release
	}
	return trace.Never
}

// releaseListed takes the trace's next release, and reports whether it concerned the episode.
func (e *Env) releaseListed() bool {
	vm := int(e.sim.Trace.Releases[e.released])
	e.released++
	h := e.holding(vm)
	if h.slot == NoSlot || h.delayed {
		return false
	}
	e.release(vm, h.slot, e.stage.vms[vm].Release)
	return true
}

func (e *Env) releaseDelayed() {
	due := e.delayed.Pop()
	e.release(due.Item, e.holding(due.Item).slot, due.Key)
}

func (e *Env) release(vm int, slot Slot, at trace.Time) {
	if e.sim.timed {
		e.accrue(at)
	}
	e.passTime(at)
	r := &e.sim.requests[e.stage.vms[vm].Flavor]
	e.incomeRate -= r.price
	if e.isPool {
		e.cluster.total.free.Add(&r.Size)
		return
	}
	held, on := e.cluster.VM(slot), e.cluster.on
	action, cards := held.Action, held.Cards
	e.cluster.Remove(slot)
	if e.followed() {
		e.changed(Released, vm, action, cards, on)
	}
}
