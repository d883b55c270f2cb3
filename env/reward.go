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
	Done    bool // the episode is over, or truncated

	env *Env
}

func (t *Transition) open(e *Env, f *flavor, action int) {
	*t = Transition{Request: &f.Request, Action: action, Cluster: &e.cluster, Income: e.income, env: e}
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
		"risk":      func(t *Transition) float64 { return misfitReward(t) - Knob[0]*t.env.Risk() },
	}
}

var Knob = [12]float64{1, 1, 0.5, 0.01, 0, 4, 0, 0, 1.5}

// shortfallReward comes at the end. Its logarithm tames the few episodes that lose very much.
// Without a bound, the objective itself is the shortfall.
func shortfallReward(t *Transition) float64 {
	e := t.env
	if !t.Done || e.truncated {
		return 0
	}
	if !e.sim.objective.Bounded {
		return -math.Log1p(e.tally().Value / e.sim.objective.scale)
	}
	return -Knob[5] * math.Log1p(e.shortfall()/e.sim.objective.scale/Knob[5])
}

// misfitReward charges for each request that a pool would have held, at the step that meets it.
func misfitReward(t *Transition) float64 {
	if t.env.sim.Scenario.Overflow == Stop {
		return Knob[1] * shortfallReward(t)
	}
	return -Knob[1] * float64(t.Misfits)
}
