package trace

import (
	"sync"

	"github.com/vmsched/vmsched/internal/sheet"
)

// readRows reads a file with one row per VM.
func (r *reader) readRows() error {
	t := r.trace
	for r.Next() {
		arrival, ok := r.rowTime()
		if !ok {
			continue
		}
		// Until the VMs are in order, Released holds the row.
		vm := VM{Arrival: arrival, Release: r.releaseTime(arrival), Flavor: r.flavor(), Released: int32(len(t.VMs))}
		r.checkRequest(vm.Flavor, r.Line())
		t.VMs = keep(r, t.VMs, vm)
	}
	if r.Err() != nil {
		return r.Err()
	}
	t.ids, r.ids = r.ids, labels{}
	t.sortArrivals()
	if r.tally[unsorted].count > 0 {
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
	return nil
}

// releaseTime returns when the VM of the current row is deleted.
func (r *reader) releaseTime(arrival Time) Time {
	c := max(r.lifetime, r.release)
	if r.isMissing(c) {
		if r.Has(c) {
			r.tally.add(wordForNever, r.Line())
		} else if r.Short(c) {
			r.tally.add(shortRow, r.Line())
		}
		return Never
	}
	var release Time
	if r.release == sheet.Absent {
		release = arrival + r.seconds(c, r.Float(c))
	} else {
		release = r.instant(c)
	}
	if release < arrival {
		r.Fail(c, "%.40s deletes the VM before it is created; leave the cell empty if it is never deleted", r.Bytes(c))
	}
	return release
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
