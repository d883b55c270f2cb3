package env

import (
	"errors"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Energy is Expansion with the energy used as its objective. No VM can be refused to save any.
type Energy struct{ Expansion }

// The bound keeps only as many PMs awake as the pooled demand needs. That is the least energy only on
// identical PMs with linear power.
func (x Energy) traits(s *Scenario) Traits {
	_, linear := s.linearPower()
	energy := kwh
	energy.Label = "energy (kWh)"
	return Traits{Name: "energy", Grows: true, GrowsAbove: x.Above, Objective: Objective{Column: energy, Bounded: linear, scale: 1}}
}

func (x Energy) validate(s *Scenario) error {
	if !s.Metered() {
		return errors.New("the energy objective needs a power model for every PM")
	}
	return x.Expansion.validate(s)
}

func (Energy) risk(e *Env) float64 {
	const awakeCharge = 0.01 // for each PM that is needlessly awake
	needless := e.cluster.on
	if e.sim.Traits.Objective.Bounded {
		needless -= e.sim.FewestPMs(&e.cluster)
	}
	return e.fragmentationRisk() + awakeCharge*float64(needless)
}

// linearPower returns the power model if all PMs are identical and linear.
func (l Layout) linearPower() (LinearPower, bool) {
	first := l.Machines[0]
	power, linear := first.Power.(LinearPower)
	mixed := slices.ContainsFunc(l.Machines, func(m Machine) bool { return m.Capacity != first.Capacity || m.Power != first.Power })
	return power, linear && !mixed && power.Sleep >= 0 && power.Idle >= power.Sleep
}

// leastWatts returns the power of a pool's PMs if only as many are awake as its demand needs.
func (e *Env) leastWatts() float64 {
	p, total := &e.sim.linearPower, &e.cluster.total
	awake := float64(e.sim.FewestPMs(&e.cluster))
	busy := float64(total.capacity[trace.CPU]-total.free[trace.CPU]) / float64(e.sim.largestPM[trace.CPU])
	return p.Sleep*(float64(e.pms)-awake) + p.Idle*awake + (p.Peak-p.Idle)*busy
}
