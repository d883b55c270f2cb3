package env

import (
	"errors"

	"github.com/vmsched/vmsched/env/trace"
)

// Overflow is what happens to a VM that fits nowhere.
type Overflow int

// The ways to handle a VM that fits nowhere.
const (
	Stop   Overflow = iota // the episode ends: fading and recovering
	Expand                 // PMs are added until it fits
	Wait                   // it waits, and so do all behind it
	Reject                 // it is turned away and the episode goes on
)

// Scenario holds the rules of an episode.
type Scenario struct {
	Layout
	Release  bool // deleted VMs free their resources
	Overflow Overflow
	// Requests is the length of an episode. Zero means no limit, except under Wait, where it means
	// first-fit's allocations under Stop plus 40.
	Requests int
	// Warmup is the number of requests that come before the counted ones, under Reject.
	Warmup int
	// GrowBy is the number of PMs that Expand adds at a time. It also adds them after a placement
	// that leaves more than the share GrowAbove of a resource allocated; zero turns that off.
	GrowBy    int
	GrowAbove float64
	// SaveEnergy makes energy the objective of Expand, in place of PM-hours.
	SaveEnergy bool
	Prices     Prices
}

// Prices holds what a VM pays for an hour.
type Prices struct {
	PerUnit   [trace.Resources]float64 // for a core, a GB, a GPU
	PerFlavor map[trace.Vector]float64 // for the whole VM, in place of PerUnit
}

// Hourly returns the price of a VM of the given size.
func (p Prices) Hourly(size trace.Vector) float64 {
	price, listed := p.PerFlavor[size]
	if !listed {
		for r, amount := range size {
			price += p.PerUnit[r] * amount.Float()
		}
	}
	return price
}

// Validate reports the first reason why the rules cannot be played.
func (s *Scenario) Validate() error {
	switch {
	case s.Requests < 0 || s.Warmup < 0:
		return errors.New("the number of requests cannot be negative")
	case s.Overflow == Expand && s.GrowBy < 1:
		return errors.New("expansion must add at least one PM at a time")
	case s.Overflow == Wait && !s.Release:
		return errors.New("waiting needs releases, or no queue would ever move")
	case s.Warmup > 0 && s.Overflow != Reject:
		return errors.New("only a scenario that rejects VMs has a warm-up")
	case s.SaveEnergy && s.Overflow != Expand:
		return errors.New("energy is an objective only in expansion, where no VM can be refused")
	case s.SaveEnergy && !s.Metered():
		return errors.New("the energy objective needs a power model for every PM")
	}
	return s.Layout.Validate()
}

// Name returns fading, recovering, expansion, energy, waiting or rejecting.
func (s *Scenario) Name() string {
	switch {
	case s.SaveEnergy:
		return "energy"
	case s.Overflow == Stop && !s.Release:
		return "fading"
	}
	return [...]string{Stop: "recovering", Expand: "expansion", Wait: "waiting", Reject: "rejecting"}[s.Overflow]
}

// Objective is the figure by which a scenario ranks policies.
type Objective struct {
	Name     string // as a column name
	Label    string // for people, with the unit
	Maximize bool
	Bounded  bool // the pool gives a bound
	Of       func(*Outcome) float64
	scale    float64 // a small shortfall
}

// Objective returns the scenario's objective.
func (s *Scenario) Objective() Objective {
	switch {
	case s.SaveEnergy:
		_, linear := s.linearPower()
		return Objective{"kwh", "energy (kWh)", false, linear, func(o *Outcome) float64 { return o.KWh }, 1}
	case s.Overflow == Expand:
		return Objective{"pm_hours", "PM-hours", false, true, func(o *Outcome) float64 { return o.PMHours }, 4}
	case s.Overflow == Wait:
		return Objective{"wait", "total wait (s)", false, true, func(o *Outcome) float64 { return o.Wait }, 10_000}
	case s.Overflow == Reject:
		return Objective{"rejection_rate", "rejection rate", false, false, (*Outcome).RejectionRate, 0.01}
	}
	return Objective{"allocations", "allocations", true, true, func(o *Outcome) float64 { return float64(o.Allocations) }, 4}
}

// Episode selects the part of the trace to play.
type Episode struct {
	Start    int // the first VM
	End      int // no VM from this one on is read; zero means the end of the trace
	Requests int // if not zero, it replaces Scenario.Requests
	PMs      int // if not zero, the number of PMs at the start
}

// Episodes returns n evenly spaced episodes that stay within span, or one for each of its VMs if
// those are fewer.
func Episodes(span trace.Span, n int) []Episode {
	episodes := make([]Episode, min(n, span.Len()))
	for i := range episodes {
		episodes[i] = Episode{Start: span.Start + i*span.Len()/len(episodes), End: span.End}
	}
	return episodes
}
