package trace

import (
	"math/bits"
	"runtime"
)

// sortArrivals puts the VMs, and their ids, in order of arrival, keeping their order within an instant.
func (t *Trace) sortArrivals() {
	order := timeOrder(len(t.VMs), func(i int32) Time { return t.VMs[i].Arrival })
	if order == nil {
		return
	}
	sorted := make([]VM, len(order))
	for i, from := range order {
		sorted[i] = t.VMs[from]
	}
	t.VMs = sorted
	if len(sorted) > 1<<20 {
		runtime.GC() // reusing the memory of the unsorted VMs lowers the peak by a quarter
	}
	t.ids = t.ids.pick(order)
}

// orderReleases sets Releases and Released by the rule that New states.
func (t *Trace) orderReleases() {
	vms := t.VMs
	releases := make([]int32, 0, len(vms))
	for i := range vms {
		if vms[i].Release != Never {
			releases = append(releases, int32(i))
		}
	}
	sortByTime(releases, make([]int32, len(releases)), func(i int32) Time { return vms[i].Release })
	released := 0
	for i := range vms {
		for released < len(releases) && int(releases[released]) < i && vms[releases[released]].Release <= vms[i].Arrival {
			released++
		}
		vms[i].Released = int32(released)
	}
	t.Releases = releases
}

// timeOrder returns the numbers below n, stably sorted by time, or nil if they are in order already.
func timeOrder(n int, time func(int32) Time) []int32 {
	sorted := true
	for i := int32(1); int(i) < n && sorted; i++ {
		sorted = time(i-1) <= time(i)
	}
	if sorted {
		return nil
	}
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	sortByTime(order, make([]int32, n), time)
	return order
}

// sortByTime sorts items stably, by radix from the top, in a fraction of the time that comparing
// them takes. scratch is as long as items.
func sortByTime(items, scratch []int32, time func(int32) Time) {
	const few = 48
	if len(items) <= few {
		var times [few]Time
		for i, item := range items {
			at := time(item)
			for ; i > 0 && times[i-1] > at; i-- {
				times[i], items[i] = times[i-1], items[i-1]
			}
			times[i], items[i] = at, item
		}
		return
	}
	first, last := Never, -Never
	for _, item := range items {
		at := time(item)
		first, last = min(first, at), max(last, at)
	}
	if first == last {
		return
	}
	shift := max(0, bits.Len64(uint64(last-first))-bits.Len(uint(len(items)/8)))
	next := make([]int32, uint64(last-first)>>shift+2) // where each bucket's next item goes
	for _, item := range items {
		next[uint64(time(item)-first)>>shift+1]++
	}
	for b := 1; b < len(next); b++ {
		next[b] += next[b-1]
	}
	for _, item := range items {
		b := uint64(time(item)-first) >> shift
		scratch[next[b]] = item
		next[b]++
	}
	copy(items, scratch)
	start := int32(0)
	for _, end := range next {
		if end-start > 1 {
			sortByTime(items[start:end], scratch[start:end], time)
		}
		start = end
	}
}
