package env

// Filling ends an episode at the first VM that fits nowhere, and ranks policies by the VMs placed until
// then. Without releases it is the scenario fading, and with them recovering.
type Filling struct{ usual }

func (Filling) traits(s *Scenario) Traits {
	t := Traits{Name: "fading", Stops: true, Objective: Objective{Column: allocations, Maximize: true, Bounded: true, scale: 4}}
	t.Objective.Digits = 3
	if s.Release {
		t.Name = "recovering"
	}
	return t
}

// No policy lasts longer than the pool.
func (Filling) whole(e *Env, episode Episode) bool {
	e.begin(episode)
	return !e.bound().cut
}

func (Filling) misfit(e *Env) bool {
	e.terminated, e.totals.Full = true, true
	return false
}

func (f Filling) ending(o *Outcome) string {
	if o.Full {
		return "The next VM fits on no PM."
	}
	return f.usual.ending(o)
}

func (Filling) charge(t *Transition) float64 { return t.env.damped(-shortfallReward(t)) }
