package lifetime

import (
	"github.com/vmsched/vmsched/env"
)

// StayingRate turns what Staying counts into the chance that a PM is empty: exp(-StayingRate × VMs).
const StayingRate = 1.5

// tally adds up the outlooks of a PM's VMs. Its sums are whole numbers of a tallyUnit, so taking a VM
// out undoes putting it in exactly.
type tally struct {
	vms, cores [Horizons]int64
	latest     *env.Request // that of the latest VM to come to the PM, if it is recent
}

const tallyUnit = 1.0 / (1 << 24)

// Staying returns how many of a PM's VMs, and how many of their cores, are expected to be running still at a
// horizon. The VMs of a batch count as little more than one, since they tend to leave together.
func (w *Watcher) Staying(pm, horizon int) (vms, cores float32) {
	if pm >= len(w.tallies) {
		return 0, 0
	}
	t := &w.tallies[pm]
	return float32(t.vms[horizon]) * tallyUnit, float32(t.cores[horizon]) * tallyUnit
}

// Latest returns the request of the latest VM to come to a PM, if that VM has started since the last review
// or brought it on, and else nil. It goes by the order of events, so a trace with a coarse clock gives the
// same answer as the live cluster.
func (w *Watcher) Latest(pm int) *env.Request {
	if pm >= len(w.tallies) {
		return nil
	}
	return w.tallies[pm].latest
}

// count puts a VM into a PM's tally, with a sign of 1, or takes it out, with -1.
func (w *Watcher) count(pm int, slot env.Slot, sign float32) {
	if missing := pm + 1 - len(w.tallies); missing > 0 {
		w.tallies = append(w.tallies, make([]tally, missing)...)
	}
	t, vm := &w.tallies[pm], &w.vms[slot]
	own, cores := sign*vm.independence/tallyUnit, sign*vm.cores/tallyUnit
	for h, lasts := range w.outlookOf(vm) {
		t.vms[h] += int64(lasts * own)
		t.cores[h] += int64(lasts * cores)
	}
}

// outlookOf returns a VM's outlook at the age that it had at the last review.
func (w *Watcher) outlookOf(vm *watched) *Outlook {
	return &w.outlooks[vm.class][ageStep(w.reviewed-vm.born)]
}

// findLatest notes the latest VM on a PM, other than one that is leaving.
func (w *Watcher) findLatest(c *env.Cluster, pm int, leaving env.Slot) {
	w.tallies[pm].latest = nil
	for slot := range c.Slots(pm) {
		if slot == leaving {
			continue
		}
		if w.vms[slot].recent {
			w.tallies[pm].latest = c.VM(slot).Request
		}
		return
	}
}

// recount makes the tallies anew at a review, after which no VM is recent.
func (w *Watcher) recount() {
	clear(w.tallies)
	for slot := range w.vms {
		if vm := &w.vms[slot]; vm.running {
			vm.recent = false
			w.count(int(vm.pm), env.Slot(slot), 1)
		}
	}
}
