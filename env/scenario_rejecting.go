package env

import (
	"errors"
	"slices"
)

// Rejecting turns away a VM that fits nowhere, and goes on. Policies are ranked by the share of the
// requested income that they lose, since a count of rejections would reward turning large VMs away.
// There is no bound: a pool that admits one VM may have to reject others that a real cluster admits.
type Rejecting struct {
	usual
	Warmup int // the requests that fill the cluster before the counted ones
}

func (r Rejecting) traits(*Scenario) Traits {
	lost := Column{Name: "lost_income_share", Label: "income lost", Digits: 3, Percent: true, Of: (*Outcome).LostShare}
	return Traits{
		Name: "rejecting", Rejects: true, Warmup: r.Warmup, Objective: Objective{Column: lost, scale: 0.01},
		Columns: []Column{
			{Name: "rejection_rate", Label: "rejected", Digits: 3, Percent: true, Of: (*Outcome).RejectionRate},
			rejected,
			{Name: "lost_income", Digits: 1, Of: func(o *Outcome) float64 { return o.LostIncome }},
		},
		Note: "Income lost is a share of what all the counted requests would have paid within the episode.",
		Caveat: func(outcomes []Outcome) string {
			if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Rejected > 0 }) {
				return ""
			}
			return "The cluster never filled under best-fit, so these episodes cannot rank policies; use fewer PMs, or raise trace.load."
		},
	}
}

func (r Rejecting) validate(*Scenario) error {
	if r.Warmup < 0 {
		return errors.New("the warm-up cannot be negative")
	}
	return nil
}

func (Rejecting) misfit(e *Env) bool {
	income := requestedIncome(e)
	e.totals.RequestedIncome += income
	e.totals.LostIncome += income
	e.reject()
	return false
}

func (Rejecting) placed(e *Env) { e.totals.RequestedIncome += requestedIncome(e) }

// requestedIncome returns what the current VM would pay until its release or the episode's end.
func requestedIncome(e *Env) float64 {
	vm, until := &e.stage.vms[e.next], e.stage.lastArrival
	if e.sim.Scenario.Release {
		until = min(until, vm.Release)
	}
	return e.observation.Request.price * (until - vm.Arrival).Hours()
}

// A rejection costs in proportion to the size of the VM, as its income does.
func (Rejecting) charge(t *Transition) float64 { return t.env.damped(t.misfitNodes) }
