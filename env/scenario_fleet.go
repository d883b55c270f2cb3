package env

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Fleet is a running cluster with as many PMs as it takes. One run goes through the trace from its first
// VM, or from a snapshot, and an episode is the window of it that counts. Policies are ranked by the
// time-average of the PMs that are on.
type Fleet struct {
	usual
	// Moves is the credit that each request earns once it is placed. Moving a VM spends 1.
	Moves float64
	// Savings is the most credits that can be saved, or 0 for MaxCredits. Training lowers it for a fleet
	// that is a scale model of a larger one.
	Savings int
}

// Stretches is the number of equal stretches of time into which a fleet's window is cut.
const Stretches = 200

// Stretch holds the time-averages of one part of a fleet's window.
type Stretch struct{ PMsOn, Bound float64 }

func (f Fleet) traits(s *Scenario) Traits {
	on := Column{Name: "pms_on", Label: "PMs on", Digits: 3, Of: func(o *Outcome) float64 { return o.PMsOn }}
	t := Traits{
		Name: "fleet", Grows: true, Continuous: true, Single: true, Objective: Objective{Column: on, Bounded: true, scale: 1},
		Columns: []Column{{
			Name: "pms_peak", Label: "at peak",
			Of:    func(o *Outcome) float64 { return float64(o.PMsPeak) },
			Bound: func(o *Outcome) float64 { return float64(o.FewestPeak) },
		}},
		Unshown: []string{allocations.Name, income.Name},
		Note:    "PMs on is the time-average over the window; CPU and memory are the allocated shares of the PMs that are on at its end.",
	}
	t.Columns = append(t.Columns, moveColumns(f.Moves)...)
	if slices.ContainsFunc(s.Machines, func(m Machine) bool { return m.Cost > 0 }) {
		t.Columns = append(t.Columns, Column{Name: "cost", Label: "cost", Digits: 2, Of: func(o *Outcome) float64 { return o.Cost }})
	}
	return t
}

func (f Fleet) validate(s *Scenario) error {
	if !(f.Moves >= 0 && f.Moves <= MaxCredits) {
		return fmt.Errorf("the moves for each request must lie between 0 and %d", MaxCredits)
	}
	if f.Savings < 0 || f.Savings > MaxCredits {
		return fmt.Errorf("the credits that can be saved must lie between 0 and %d", MaxCredits)
	}
	if !s.Release {
		return errors.New("env_args.fleet needs allow_release: true")
	}
	return nil
}

func (Fleet) stage(_ *Env, episode *Episode, st *stage) {
	st.first, st.elastic, st.open = 0, true, episode.Requests == 0
}

// misfit is never called, since a PM that is off takes any VM.
func (Fleet) misfit(*Env) bool { return true }

func (f Fleet) placed(e *Env) {
	e.credits.earn(f.Moves, cmp.Or(f.Savings, MaxCredits))
	e.totals.PMsPeak = max(e.totals.PMsPeak, e.cluster.on)
	e.totals.FewestPeak = max(e.totals.FewestPeak, e.sim.FewestPMs(&e.cluster))
}

// elapse shares the time out among the stretches. A stretch adds up numbers of PMs, each weighted by
// the share of the stretch for which it held, and so ends with their mean over time.
func (Fleet) elapse(e *Env, to trace.Time) {
	if e.next <= e.stage.counted {
		return
	}
	if len(e.totals.Stretches) == 0 {
		e.totals.Stretches = slices.Grow(e.totals.Stretches, Stretches)[:Stretches]
		clear(e.totals.Stretches)
	}
	on, fewest := float64(e.cluster.on), float64(e.sim.FewestPMs(&e.cluster))
	e.fewestTime += fewest * float64(to-e.cluster.Now)
	perTime := Stretches / float64(e.stage.lastArrival-e.since)
	from, until := float64(e.cluster.Now-e.since)*perTime, float64(to-e.since)*perTime
	for i := int(from); i < Stretches && float64(i) < until; i++ {
		share := min(until, float64(i+1)) - max(from, float64(i))
		e.totals.Stretches[i].PMsOn += on * share
		e.totals.Stretches[i].Bound += fewest * share
	}
}

// A window that takes no time, as that of an inventory does, counts the PMs at its end.
func (Fleet) tally(e *Env, o *Outcome) {
	c := &e.cluster
	o.PMs, o.PMHours, o.Capacity = c.on, o.AwakeHours, e.onCapacity
	o.PMsOn, o.Fewest = float64(c.on), float64(e.sim.FewestPMs(c))
	if elapsed := float64(c.Now - e.since); elapsed > 0 {
		o.PMsOn, o.Fewest = e.onTime/elapsed, e.fewestTime/elapsed
	}
}

// The bound follows from the demand, which is the same under every policy, so it needs no play of its own.
func (Fleet) bound(e *Env) bound {
	return bound{value: e.tally().Fewest, cut: e.stage.cut}
}

func (Fleet) ending(*Outcome) string { return "The window's last VM has been placed." }

// Only a placement that switches a PM on is charged.
func (Fleet) charge(t *Transition) float64 {
	if t.Woke {
		return 1
	}
	return 0
}

func (Fleet) risk(*Env) float64 { return 0 }

// FewestPMs returns the fewest PMs that could hold what is allocated in c, if it were pooled.
func (s *Simulator) FewestPMs(c *Cluster) (fewest int) {
	for _, r := range s.resources {
		capacity := s.largestPM[r]
		if used := c.total.capacity[r] - c.total.free[r]; used > trace.Quantity(fewest)*capacity {
			fewest = int((used + capacity - 1) / capacity)
		}
	}
	return fewest
}
