package sac

import (
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/handcase"
)

// The actor takes the large PM with the chance 3/4. The target networks value the last decision at 32,
// and give that PM the leads 4 and -4, so their Q-values are 29 and 33, and 35 and 31. The lesser ones
// have the mean 29/4 + 31*3/4 = 30.5.
func TestTargetsAndTheActorsLossAreThoseWorkedByHand(t *testing.T) {
	const alpha, bonus = 2, 2 * handcase.Entropy
	for name, c := range map[string]struct {
		episode env.Episode
		third   float64
	}{
		"truncated":  {handcase.Truncated, 3 + (bonus+30.5)/2},
		"terminated": {handcase.Terminated, 3},
	} {
		s := &Settings{Sampling: handcase.Sampling(), Replay: handcase.Replay(), Alpha: alpha}
		l := envtest.Must(s.NewLearner(handcase.Task(t, false)))(t).(*learner)
		handcase.Begin(t, l.samplers, c.episode)
		handcase.SetLead(l.Core, l.Actor, handcase.Ln3)
		for i := range l.critics {
			handcase.SetLead(l.Core, l.targets[i].Advantage, []float32{4, -4}[i])
			handcase.SetValue(l.Core, l.targets[i].Value, 8)
			handcase.SetLead(l.Core, l.critics[i].Advantage, []float32{4, 8}[i])
			handcase.SetValue(l.Core, l.critics[i].Value, 0)
		}
		progress := envtest.Must(l.Learn())(t)
		second := 2 + (bonus+c.third)/2
		handcase.Check(t, name, l.shards[0].Steps, l.shards[0].Targets.Row(0), 1+(bonus+second)/2, second, c.third)

		// The actor follows the online critics, whose Q-values are -3 and 1, and -6 and 2.
		handcase.CheckMetric(t, progress, "actor_loss", -bonus-(-6.0/4+3.0/4))
	}
}
