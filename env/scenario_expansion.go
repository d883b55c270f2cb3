package env

import (
	"errors"
	"slices"
)

// Expansion adds PMs for a VM that fits nowhere, and ranks policies by their PM-hours.
type Expansion struct {
	usual
	// By is the number of PMs that are added at a time. They are also added, once, after a placement
	// that leaves more than the share Above of a resource allocated; zero turns that off.
	By    int
	Above float64
}

func (x Expansion) traits(s *Scenario) Traits {
	hours := Column{Name: "pm_hours", Label: "PM-hours", Digits: 4, Of: func(o *Outcome) float64 { return o.PMHours }}
	return Traits{Name: "expansion", Grows: true, GrowsAbove: x.Above, Objective: Objective{Column: hours, Bounded: true, scale: 4}, Caveat: func(outcomes []Outcome) string {
		if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.PMs > len(s.Machines) }) {
			return ""
		}
		return "The cluster never grew under best-fit, so placement cannot matter; use fewer PMs, or raise env_args.requests or trace.load."
	}}
}

func (x Expansion) validate(*Scenario) error {
	if x.By < 1 {
		return errors.New("expansion must add at least one PM at a time")
	}
	return nil
}

func (x Expansion) misfit(e *Env) bool {
	for !e.fits() {
		e.grow(x.By)
	}
	return true
}

// The pool grows only when it has no room.
func (x Expansion) placed(e *Env) {
	if x.Above == 0 || e.isPool {
		return
	}
	total := &e.cluster.total
	for _, r := range e.sim.resources {
		if capacity := total.capacity[r]; capacity > 0 && float64(capacity-total.free[r])/float64(capacity) > x.Above {
			e.grow(x.By)
			return
		}
	}
}
