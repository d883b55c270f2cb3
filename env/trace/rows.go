package trace

import (
	"sync"

	"github.com/vmsched/vmsched/internal/sheet"
)

// readRows reads a file with one row per VM, from the current row on.
func (r *reader) readRows() {
	t := r.trace
	for more := true; more; more = r.Next() {
		arrival, ok := r.rowTime(true)
		if !ok {
			continue
		}
		vm := VM{Arrival: arrival, Release: r.releaseTime(arrival), Flavor: r.flavor(), Terms: r.termSet.add(r.Terms())}
		r.checkRequest(vm.Flavor, r.Line())
		for nth := 0; nth < r.Copies && r.Err() == nil; nth++ {
			vm.Released = int32(len(t.VMs)) // until the VMs are in order, it holds the row
			t.VMs = keep(r, t.VMs, vm, nth)
		}
	}
	if r.Err() != nil {
		return
	}
	r.startAtOrigin()
	t.ids, r.rowIDs = r.rowIDs, labels{}
	t.sortArrivals()
	if r.tally[unsorted].count+r.tally[runningAtStart].count > 0 {
		lines := make([]int32, len(t.VMs))
		for i, vm := range t.VMs {
			lines[i] = r.lines[vm.Released]
		}
		r.lines = lines
	}
	var ordering sync.WaitGroup
	ordering.Go(t.orderReleases)
	if !t.ids.ascending() {
		r.noteRepeatedIDs()
	}
	ordering.Wait()
	if shared := r.tally[sharedID]; r.kind != sheet.Absent && shared.count > 0 {
		r.FailAt(shared.line, "an id repeats, so the column %q may hold event types; name them in trace.create and trace.delete, or set trace.type to none", r.Names()[r.kind])
	}
}

func (r *reader) startAtOrigin() {
	origin := r.origin()
	shifted := func(at Time) Time {
		switch {
		case at == Never:
			return Never
		case at < alreadyRunning/2: // the arrival, or the arrival plus a lifetime
			return at - alreadyRunning
		}
		return at - origin
	}
	for i := range r.trace.VMs {
		vm := &r.trace.VMs[i]
		vm.Arrival, vm.Release = shifted(vm.Arrival), shifted(vm.Release)
	}
}

// releaseTime returns when the VM of the current row is deleted. Where the file has deletion times
// and lifetimes, the first decide and the second must agree.
func (r *reader) releaseTime(arrival Time) Time {
	c := r.release
	if c.Column == sheet.Absent {
		c = r.lifetime
	}
	release := Never
	switch {
	case r.stillRuns(c):
	case c == r.lifetime:
		release = arrival + r.Duration(c)
	default:
		release = r.instant(c)
		r.earliest = min(r.earliest, release)
	}
	switch {
	case release < arrival:
		r.Fail(c.Column, "%.40s deletes the VM before it is created; list it in trace.never if it means that the VM still runs", r.Cell(c.Column))
	case release == Never && r.Has(c.Column):
		r.tally.add(wordForNever, r.Line())
	case release == Never && c != r.lifetime && !r.stillRuns(r.lifetime):
		r.tally.add(lifetimeSoFar, r.Line())
	case release == Never && r.Short(c.Column):
		r.tally.add(shortRow, r.Line())
	case release != Never && c != r.lifetime && arrival != alreadyRunning && !r.stillRuns(r.lifetime):
		r.checkLifetime(release - arrival)
	}
	return release
}

// checkLifetime refuses a lifetime that differs from the time between creation and deletion by more than rounding would make it.
func (r *reader) checkLifetime(between Time) {
	slack := max(Second, between/100, Seconds(r.lifetime.unit/2))
	if stated := r.Duration(r.lifetime); max(stated-between, between-stated) > slack {
		lifetime, release := r.Names()[r.lifetime.Column], r.Names()[r.release.Column]
		r.Fail(sheet.Absent, "the columns %[1]q and %[2]q disagree: the VM lives %[3]g s by one and %[4]g s by the other; set trace.lifetime to %[1]s or trace.release to %[2]s",
			lifetime, release, stated.Seconds(), between.Seconds())
	}
}

// noteRepeatedIDs counts the VMs that have the id of an earlier one.
func (r *reader) noteRepeatedIDs() {
	vms, busyUntil := r.trace.VMs, map[int32]Time{}
	for vm, first := range r.trace.ids.firstUses() {
		if int(first) == vm {
			continue
		}
		until, seen := busyUntil[first]
		if !seen {
			until = vms[first].Release
		}
		if until > vms[vm].Arrival {
			r.tally.add(sharedID, int(r.lines[vm]))
		} else {
			r.tally.add(reusedID, int(r.lines[vm]))
		}
		busyUntil[first] = max(until, vms[vm].Release)
	}
}
