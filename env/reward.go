package env

import (
	"math"

	"github.com/vmsched/vmsched/env/trace"
)

// Reward scores a step for a learner. It may use hindsight, and must be safe for concurrent use.
type Reward func(t *Transition) float64

// Transition describes a step: a placement, and all that followed it until the next decision.
type Transition struct {
	Request *Request
	Action  int
	Cluster *Cluster // as it stands at the next decision
	Income  float64  // earned during the step
	// Misfits counts the requests that fit nowhere although the cluster as a whole had room.
	Misfits int
	Woke    bool // the placement switched its PM on
	Done    bool // the episode is over, or truncated

	misfitNodes float64 // the sum of those requests' sizes
	env         *Env
}

func (t *Transition) open(e *Env, vm *VM, woke bool) {
	t.Request, t.Action, t.Cluster, t.Income, t.Woke, t.env = vm.Request, vm.Action, &e.cluster, e.income, woke, e
	t.Misfits, t.misfitNodes = 0, 0
}

func (t *Transition) close() *Transition {
	t.Income, t.Done = max(t.env.income-t.Income, 0)/microsecondsPerHour, t.env.Done()
	return t
}

// Outcome returns the result of the episode so far.
func (t *Transition) Outcome() Outcome { return t.env.Outcome() }

// Rewards returns the built-in rewards by name.
func Rewards() map[string]Reward {
	return map[string]Reward{
		"placement": func(*Transition) float64 { return 1 },
		"cpu":       func(t *Transition) float64 { return t.Request.Size[trace.CPU].Float() },
		"income":    func(t *Transition) float64 { return t.Income },
		"shortfall": shortfallReward,
		"misfit":    misfitReward,
		"risk":      func(t *Transition) float64 { return misfitReward(t) - t.env.Risk() },
	}
}

// shortfallReward comes at the end. It is linear in a small shortfall, and its logarithm tames the few
// episodes that lose very much. Without a bound, the objective itself is the shortfall. An episode that
// is cut off gets none, since a learner estimates the rest of it.
func shortfallReward(t *Transition) float64 {
	const knee = 4
	e := t.env
	if !e.terminated {
		return 0
	}
	objective, loss := &e.sim.Traits.Objective, e.tally().Value
	if objective.Bounded {
		loss = e.shortfall()
	}
	return -knee * math.Log1p(loss/objective.scale/knee)
}

// misfitReward charges for the requests that a pool would have held, at the step that meets them.
func misfitReward(t *Transition) float64 { return -t.env.sim.rules.charge(t) }

// damped scales a charge. Releases make misfits a rare and noisy signal, so they count for less beside the risk.
func (e *Env) damped(charge float64) float64 {
	if e.sim.Scenario.Release {
		return charge / 4
	}
	return charge
}
