package trace

import (
	"cmp"
	"slices"
)

// Description sums a trace up.
type Description struct {
	All          Group
	Flavors      []Group  // the most common first
	Load         []Period // from the first arrival to the last
	PeriodLength Time
	Peak         Vector // the most of each resource that is ever allocated
}

// Group describes some of a trace's VMs.
type Group struct {
	Size      Vector // of one VM, if they are of one flavour
	VMs       int
	Lifetimes []Time // of those that are deleted, in ascending order
}

// Lifetime returns the least lifetime that the given percentage of the deleted VMs do not exceed,
// or Never if none is deleted.
func (g Group) Lifetime(percent int) Time {
	if len(g.Lifetimes) == 0 {
		return Never
	}
	return g.Lifetimes[max((len(g.Lifetimes)*percent+99)/100-1, 0)]
}

// Period is a stretch of a trace.
type Period struct {
	Arrivals int
	Peak     Vector // the most that is allocated
}

// Describe sums up a trace that has VMs, with its load in at most the given number of periods of whole seconds.
func (t *Trace) Describe(periods int) Description {
	d := Description{All: Group{VMs: len(t.VMs), Lifetimes: make([]Time, 0, len(t.Releases))}, Flavors: make([]Group, len(t.Flavors))}
	for _, vm := range t.VMs {
		d.Flavors[vm.Flavor].VMs++
	}
	for f := range d.Flavors {
		d.Flavors[f].Size, d.Flavors[f].Lifetimes = t.Flavors[f], make([]Time, 0, d.Flavors[f].VMs)
	}
	lifetime := func(vm int32) Time { return t.VMs[vm].Release - t.VMs[vm].Arrival }
	deleted := slices.Clone(t.Releases)
	sortByTime(deleted, make([]int32, len(deleted)), lifetime)
	for _, vm := range deleted {
		g := &d.Flavors[t.VMs[vm].Flavor]
		g.Lifetimes, d.All.Lifetimes = append(g.Lifetimes, lifetime(vm)), append(d.All.Lifetimes, lifetime(vm))
	}
	slices.SortStableFunc(d.Flavors, func(a, b Group) int { return cmp.Compare(b.VMs, a.VMs) })
	d.PeriodLength = ((t.VMs[len(t.VMs)-1].Arrival-t.VMs[0].Arrival)/Time(periods)/Second + 1) * Second
	d.Load = t.load(d.PeriodLength)
	for _, period := range d.Load {
		d.Peak.raise(&period.Peak)
	}
	return d
}

func (t *Trace) load(width Time) []Period {
	first, last := t.VMs[0].Arrival, t.VMs[len(t.VMs)-1].Arrival
	var load []Period
	var used Vector
	for i, created := range t.Events {
		vm := &t.VMs[i]
		at := vm.Release
		if created {
			at = vm.Arrival
		} else if at > last {
			break
		}
		for Time(len(load))*width <= at-first {
			load = append(load, Period{Peak: used})
		}
		if period := &load[len(load)-1]; created {
			used.Add(&t.Flavors[vm.Flavor])
			period.Arrivals++
			period.Peak.raise(&used)
		} else {
			used.Sub(&t.Flavors[vm.Flavor])
		}
	}
	return load
}

// raise makes v at least w in every resource.
func (v *Vector) raise(w *Vector) {
	for r := range v {
		v[r] = max(v[r], w[r])
	}
}
