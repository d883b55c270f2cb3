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
		"risk":      func(t *Transition) float64 { return misfitReward(t) - t.env.Risk() },
	}
}

// shortfallReward comes at the end. It is linear in a small shortfall, and its logarithm tames the few
// episodes that lose very much. Without a bound, the objective itself is the shortfall. An episode that
// is cut off before any VM has failed to fit has none.
func shortfallReward(t *Transition) float64 {
	const knee = 4
	e := t.env
	if !t.Done || e.truncated && e.sim.Scenario.Overflow == Stop {
		return 0
	}
	loss := e.tally().Value
	if e.sim.objective.Bounded {
		loss = e.shortfall()
	}
	return -knee * math.Log1p(loss/e.sim.objective.scale/knee)
}

// misfitReward charges for each request that a pool would have held, at the step that meets it.
// Releases make that a rare and noisy signal, so it then counts for less beside the risk.
func misfitReward(t *Transition) float64 {
	scenario, reward := &t.env.sim.Scenario, -float64(t.Misfits)
	if scenario.Overflow == Stop {
		reward = shortfallReward(t)
	}
	if scenario.Release {
		return reward / 4
	}
	return reward
}
