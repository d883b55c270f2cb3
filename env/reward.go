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
	Done    bool     // the episode is over, or truncated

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

// Rewards holds the built-in rewards by name.
var Rewards = map[string]Reward{
	"placement": func(*Transition) float64 { return 1 },
	"cpu":       func(t *Transition) float64 { return t.Request.Size[trace.CPU].Float() },
	"income":    func(t *Transition) float64 { return t.Income },
	"shortfall": shortfallReward,
}

func shortfallReward(t *Transition) float64 {
	if !t.Done {
		return 0
	}
	return -math.Log1p(t.env.shortfall() / 4)
}
