// Package trace reads, writes, describes and synthesises traces of VM requests.
package trace

import (
	"cmp"
	"slices"
)

// VM is one request of a Trace.
type VM struct {
	Arrival Time
	Release Time  // Never if the VM is not deleted
	Flavor  int32 // index into Trace.Flavors
	// Released counts the entries of Trace.Releases that come before this VM's creation.
	Released int32
}

// Trace is a sequence of VM requests. It is not changed once built, so goroutines may share it.
type Trace struct {
	Name      string
	Synthetic bool
	Flavors   []Vector // the distinct request sizes
	VMs       []VM     // in order of creation
	Releases  []int32  // the numbers of the VMs that are deleted, in order of release
}

// Request describes one VM to New.
type Request struct {
	Size     Vector
	Arrival  Time
	Lifetime Time // Never if the VM is not deleted
}

// New builds a trace from requests, keeping their order within an instant. Releases at an instant
// come before its creations, and a VM that lives 0 s is released right after it is placed.
func New(name string, requests []Request) *Trace {
	t := &Trace{Name: name, VMs: make([]VM, len(requests))}
	flavors := map[Vector]int32{}
	for i, r := range requests {
		flavor, known := flavors[r.Size]
		if !known {
			flavor = int32(len(t.Flavors))
			flavors[r.Size] = flavor
			t.Flavors = append(t.Flavors, r.Size)
		}
		t.VMs[i] = VM{Arrival: r.Arrival, Release: Never, Flavor: flavor}
		if r.Lifetime != Never {
			t.VMs[i].Release = r.Arrival + r.Lifetime
		}
	}
	slices.SortStableFunc(t.VMs, func(a, b VM) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for i, vm := range t.VMs {
		if vm.Release != Never {
			t.Releases = append(t.Releases, int32(i))
		}
	}
	slices.SortStableFunc(t.Releases, func(a, b int32) int { return cmp.Compare(t.VMs[a].Release, t.VMs[b].Release) })
	released := 0
	for i := range t.VMs {
		for released < len(t.Releases) && int(t.Releases[released]) < i && t.VMs[t.Releases[released]].Release <= t.VMs[i].Arrival {
			released++
		}
		t.VMs[i].Released = int32(released)
	}
	return t
}

// Span is the VMs numbered from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len returns the number of VMs in s.
func (s Span) Len() int { return s.End - s.Start }

// Splits divides a trace by VM number.
type Splits struct{ Train, Validation, Test Span }

// Splits returns the first 45% of the VMs, the next 15% and the last 40%.
func (t *Trace) Splits() Splits {
	n := len(t.VMs)
	return Splits{Span{0, n * 45 / 100}, Span{n * 45 / 100, n * 60 / 100}, Span{n * 60 / 100, n}}
}

// Shares returns the share of the VMs in span that each flavour has.
func (t *Trace) Shares(span Span) []float64 {
	shares := make([]float64, len(t.Flavors))
	for _, vm := range t.VMs[span.Start:span.End] {
		shares[vm.Flavor]++
	}
	for f := range shares {
		shares[f] /= float64(max(span.Len(), 1))
	}
	return shares
}
