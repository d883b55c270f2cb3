// Package trace reads, writes, describes and synthesises traces of VM requests.
package trace

import "strings"

// MaxVMs is the most VMs that a trace may hold, and the most rows that a trace file may have.
const MaxVMs = 100_000_000

// VM is one request of a Trace.
type VM struct {
	Arrival Time
	Release Time  // Never if the VM is not deleted
	Flavor  int32 // index into Trace.Flavors
	Terms   int32 // index into Trace.Terms
	// Released counts the entries of Trace.Releases that come before this VM's creation.
	Released int32
}

// Trace is a sequence of VM requests. It is not changed once built, so goroutines may share it.
type Trace struct {
	Name      string
	Synthetic bool
	Flavors   []Vector // the distinct request sizes, in order of first use
	Terms     []Terms  // the distinct ones; the first is the zero value
	Extras    []string // the names of the resources from position Extra on
	VMs       []VM     // in order of creation
	Releases  []int32  // the numbers of the VMs that are deleted, in order of release
	// Notes tells, with counts, what reading the file skipped or reinterpreted. Commands print them.
	Notes []string
	// Columns tells which column of the file was taken for what, and which were left.
	Columns string

	ids    labels // one for each VM, or none if the VMs go by their numbers
	splits Splits // zero unless they differ from the usual shares
}

// Request describes one VM to New.
type Request struct {
	Size     Vector
	Arrival  Time
	Lifetime Time // Never if the VM is not deleted
	Terms    Terms
}

// New builds a trace from requests, keeping their order within an instant. Releases at an instant
// come before its creations, and a VM that lives 0 s is released right after it is placed.
func New(name string, requests []Request) *Trace {
	t := &Trace{Name: name, VMs: make([]VM, len(requests))}
	var flavors flavorSet
	var terms termsSet
	for i, r := range requests {
		t.VMs[i] = VM{Arrival: r.Arrival, Release: Never, Flavor: flavors.add(r.Size), Terms: terms.add(r.Terms)}
		if r.Lifetime != Never {
			t.VMs[i].Release = r.Arrival + r.Lifetime
		}
	}
	t.Flavors, t.Terms = flavors.sizes, terms.list()
	t.sortArrivals()
	t.orderReleases()
	t.numberFlavors()
	return t
}

// Label returns the trace's name, which for a synthetic one always says so.
func (t *Trace) Label() string {
	if t.Synthetic && !strings.Contains(t.Name, syntheticName) {
		return t.Name + " (synthetic)"
	}
	return t.Name
}

// Reading tells how the trace's file was read.
func (t *Trace) Reading() Reading { return Reading{Name: t.Name, Columns: t.Columns, Notes: t.Notes} }

// ResourceName returns the name of the resource at a position.
func (t *Trace) ResourceName(resource int) string {
	if resource < Extra {
		return ResourceNames[resource]
	}
	return t.Extras[resource-Extra]
}

// End returns the last finite time: that of the last creation or the last release.
func (t *Trace) End() Time {
	if len(t.VMs) == 0 {
		return 0
	}
	end := t.VMs[len(t.VMs)-1].Arrival
	if n := len(t.Releases); n > 0 {
		end = max(end, t.VMs[t.Releases[n-1]].Release)
	}
	return end
}

// Events yields every creation and release in order: the VM's number, and true for a creation.
func (t *Trace) Events(yield func(vm int, created bool) bool) {
	next := 0
	releaseUpTo := func(end int) bool {
		for ; next < end; next++ {
			if !yield(int(t.Releases[next]), false) {
				return false
			}
		}
		return true
	}
	for i, vm := range t.VMs {
		if !releaseUpTo(int(vm.Released)) || !yield(i, true) {
			return
		}
	}
	releaseUpTo(len(t.Releases))
}

// Span is the VMs numbered from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len returns the number of VMs in s.
func (s Span) Len() int { return s.End - s.Start }

// Splits divides a trace by VM number.
type Splits struct{ Train, Validation, Test Span }

// Splits returns the first 45% of the VMs, the next 15% and the last 40%. Those of an
// Overlay hold the copies of the original's.
func (t *Trace) Splits() Splits {
	if t.splits != (Splits{}) {
		return t.splits
	}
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
