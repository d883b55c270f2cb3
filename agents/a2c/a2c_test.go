package a2c

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/handcase"
)

func TestTargetsAndLossesAreThoseWorkedByHand(t *testing.T) {
	for name, c := range handcase.RolloutCases() {
		t.Run(name, func(t *testing.T) {
			s := &Settings{handcase.OnPolicy()}
			s.NumSteps = c.Steps
			l := envtest.Must(s.NewLearner(handcase.Task(t, false)))(t).(*learner)
			handcase.Begin(t, l.samplers, c.Episode)
			handcase.SetLead(l.Core, l.Actor, handcase.Ln3)
			handcase.SetValue(l.Core, l.critic, 8)
			progress, r := envtest.Must(l.Learn())(t), l.rollouts[0]
			c.Check(t, r, progress)

			var loss float64
			for j, choice := range r.Choices.Row(0) {
				loss -= float64(r.Advantages.Row(0)[j]) * math.Log(0.25+0.5*float64(choice)) / float64(c.Steps)
			}
			handcase.CheckMetric(t, progress, "policy_loss", loss)
		})
	}
}
