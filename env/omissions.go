package env

import (
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Omission counts the VMs that no empty PM holds for one cause.
type Omission struct {
	Resource int // the one that they ask too much of, or NoLabel
	VMs      int
	First    int // the number of the first
}

// NoLabel is the Resource of VMs that accept the labels of no open PM.
const NoLabel = -1

// mostLeftOut is the share of a trace above which a mistake is likelier than a few odd VMs.
const mostLeftOut = 0.01

// leaveOut marks the VMs that no empty PM holds, and refuses a trace that has too many.
func (s *Simulator) leaveOut() error {
	types := s.Scenario.Layout
	types.Machines = s.catalog.machines
	empty := newCluster(newCatalog(types))
	for i := range s.requests {
		r := &s.requests[i]
		r.leftOut = empty.scan(0, empty.Actions(), r) < 0
	}
	causes := map[*Request]int{}
	for vm := range s.vms {
		r := s.Request(vm)
		if !r.leftOut {
			continue
		}
		if _, known := causes[r]; !known {
			causes[r], _ = s.lacking(r)
		}
		at := slices.IndexFunc(s.LeftOut, func(o Omission) bool { return o.Resource == causes[r] })
		if at < 0 {
			at = len(s.LeftOut)
			s.LeftOut = append(s.LeftOut, Omission{Resource: causes[r], First: vm})
		}
		s.LeftOut[at].VMs++
		s.leftOut = append(s.leftOut, vm)
	}
	share := float64(len(s.leftOut)) / float64(max(len(s.vms), 1))
	if share <= mostLeftOut || s.Scenario.SkipOversized {
		return nil
	}
	worst := slices.MaxFunc(s.LeftOut, func(a, b Omission) int { return a.VMs - b.VMs })
	return fmt.Errorf("%.3g%% of the VMs of %s fit on no empty PM: %s. %s; env_args.skip_oversized: true goes on without them",
		100*share, s.Trace.Name, s.describe(worst), s.likelyCause(worst))
}

// lacking returns the resource that keeps r off the PM which comes closest to holding it, and
// what a node of that PM has of it.
func (s *Simulator) lacking(r *Request) (resource int, capacity trace.Quantity) {
	resource, least := NoLabel, math.Inf(1)
	for _, m := range s.catalog.machines {
		if m.Closed || !m.Labels.Satisfy(r.Terms.Accepts) {
			continue
		}
		worst, excess := 0, 0.0
		for i, need := range r.PerNode {
			if times := float64(need) / float64(max(m.Capacity[i], 1)); times > excess {
				worst, excess = i, times
			}
		}
		if excess < least {
			resource, capacity, least = worst, m.Capacity[worst], excess
		}
	}
	return resource, capacity
}

func (s *Simulator) describe(o Omission) string {
	r, first := s.Request(o.First), fmt.Sprintf("the first is VM %d, id %q", o.First, s.Trace.ID(o.First))
	if o.Resource == NoLabel {
		return fmt.Sprintf("%d for want of an open PM with a label that they accept (%s, which accepts %q)", o.VMs, first, r.Terms.Accepts)
	}
	_, capacity := s.lacking(r)
	return fmt.Sprintf("%d for %s (%s, which needs %g on a node where the best suited has %g)",
		o.VMs, s.Trace.ResourceName(o.Resource), first, r.PerNode[o.Resource].Float(), capacity.Float())
}

func (s *Simulator) likelyCause(o Omission) string {
	if o.Resource == NoLabel {
		return "The PMs may lack their labels, or be closed"
	}
	name := s.Trace.ResourceName(o.Resource)
	key := "trace." + name
	if o.Resource >= trace.Extra {
		key = "trace.extra." + name
	}
	if s.largestPM[o.Resource] == 0 {
		return fmt.Sprintf("The PMs have no %s: give them some in cluster_args, or set %s to none", name, key)
	}
	return fmt.Sprintf("The trace may use a smaller unit, such as MB for GB, which %s.per converts, or the PMs are too small", key)
}

// Readings tells how each input file was read. The trace's comes last, and also counts the VMs that are left out.
func (s *Simulator) Readings() []trace.Reading {
	reading := s.Trace.Reading()
	reading.Notes = slices.Clone(reading.Notes)
	for _, o := range s.LeftOut {
		reading.Notes = append(reading.Notes, "VMs that fit on no empty PM, left out: "+s.describe(o))
	}
	return append(slices.Clone(s.Scenario.Readings), reading)
}

// Notes returns the warnings of the Readings, which belong beside every result.
func (s *Simulator) Notes() (notes []string) {
	for _, reading := range s.Readings() {
		for _, note := range reading.Notes {
			notes = append(notes, reading.Name+": "+note)
		}
	}
	return notes
}
