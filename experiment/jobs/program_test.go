package jobs

import (
	"math/rand/v2"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
)

// hasty is a learner's settings in a program whose author has changed a schedule in the code.
type hasty struct {
	agents.Settings `yaml:",inline"`
	haste           int64
}

func (h hasty) NewLearner(task agents.Task) (agents.Learner, error) {
	task.Steps /= h.haste
	return h.Settings.NewLearner(task)
}

func TestAUsersBuildRetrainsOnlyWhatItChanged(t *testing.T) {
	if testing.Short() {
		t.Skip("each key takes a short training")
	}
	mine := func(step *env.Transition) float64 { return float64(step.Action) }
	key := func(executable string, reward env.Reward, haste int64, heuristics ...baselines.Heuristic) string {
		p := &Planner{Registry: experiment.Builtin(), build: build{"sources", executable}}
		p.Registry.Rewards["mine"] = reward
		p.Registry.Heuristics = append(p.Registry.Heuristics, heuristics...)
		c := configtest.Load(t, p.Registry, "agent=dqn", "agent.reward=mine", "agent.hidden=[4]")
		c.Agent.Settings = hasty{c.Agent.Settings, haste}
		return envtest.Must(p.Job("job", c))(t).Key
	}
	first := key("first", mine, 1)
	if key("second", mine, 1, baselines.Fixed("added", baselines.WorstFit)) != first {
		t.Error("an added heuristic retrains the job")
	}
	if key("second", func(step *env.Transition) float64 { return float64(min(step.Action, 7)) }, 1) == first {
		t.Error("a changed reward does not retrain the job")
	}
	if key("second", mine, 2) == first {
		t.Error("a changed learner does not retrain the job")
	}
	noisy := func(*env.Transition) float64 { return rand.Float64() }
	if once := key("first", noisy, 1); key("first", noisy, 1) != once || key("second", noisy, 1) == once {
		t.Error("a job that does not repeat is not tied to its executable")
	}
}
