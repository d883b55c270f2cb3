package dqn

import (
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/handcase"
)

// The online network picks the small PM, which ε = 1/2 then takes with the chance 3/4. The target network
// values the last decision at 32, and gives the PMs the advantages 0 and 4, whose mean under that policy
// is 1. So the target of the third step is 3 + (32 + 0 - 1)/2, and each earlier one adds half of the next.
func TestTargetsAreThoseWorkedByHand(t *testing.T) {
	for name, c := range map[string]struct {
		episode env.Episode
		want    []float64
	}{
		"truncated":  {handcase.Truncated, []float64{6.625, 11.25, 18.5}},
		"terminated": {handcase.Terminated, []float64{2.75, 3.5, 3}},
	} {
		s := &Settings{handcase.Sampling(), handcase.Replay(), agents.Exploration{StartEpsilon: 0.5, EndEpsilon: 0.5, ExplorationFraction: 1}, 2}
		l := envtest.Must(s.NewLearner(handcase.Task(t, false)))(t).(*learner)
		handcase.Begin(t, l.samplers, c.episode)
		handcase.SetLead(l.Core, l.online.Advantage, -1)
		handcase.SetLead(l.Core, l.target.Advantage, 4/s.AdvantageScale)
		handcase.SetValue(l.Core, l.target.Value, 8)
		envtest.Must(l.Learn())(t)
		handcase.Check(t, name, l.shards[0].Steps, l.shards[0].Targets.Row(0), c.want...)
	}
}
