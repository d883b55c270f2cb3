package ppo

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/handcase"
)

func TestTargetsAndLossesAreThoseWorkedByHand(t *testing.T) {
	for name, c := range handcase.RolloutCases() {
		t.Run(name, func(t *testing.T) {
			s := &Settings{OnPolicy: handcase.OnPolicy(), BatchSize: c.Steps, UpdateEpochs: 1, ClipCoef: 0.2}
			s.NumSteps = c.Steps
			l := envtest.Must(s.NewLearner(handcase.Task(t, false)))(t).(*learner)
			handcase.Begin(t, l.samplers, c.Episode)
			handcase.SetLead(l.Core, l.Actor, handcase.Ln3)
			handcase.SetValue(l.Core, l.critic, 8)
			progress := envtest.Must(l.Learn())(t)
			c.Check(t, l.rollouts[0], progress)

			// In the first update every ratio is 1, and the advantages have a mean of 0.
			for _, name := range []string{"policy_loss", "approx_kl", "clip_fraction"} {
				handcase.CheckMetric(t, progress, name, 0)
			}
		})
	}
}

func TestTheDiagnosticsOfRatios(t *testing.T) {
	now, old := []float32{-1, -1 + math.Ln2, -1 - math.Ln2, -0.9}, []float32{-1, -1, -1, -1}
	if got := approxKL(now[:3], old[:3]); !handcase.Near(got, (2+0.5-2)/3) {
		t.Errorf("the divergence is %g", got)
	}
	if got := clipFraction(now, old, 0.2); got != 0.5 {
		t.Errorf("the clip fraction is %g", got)
	}
}
