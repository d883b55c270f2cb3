package schedq

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/handcase"
)

func TestTargetsAreThoseWorkedByHand(t *testing.T) {
	// Greedy steps leave the PMs with 9 and 11 cores, then 7 and 11, then 4 and 11. Each flavour has the
	// weight 1/4, so with a delta reward of 4, Φ is minus the sum of these terms over the flavours of
	// which the pool holds one more than the n that the PMs do: 4 cores, then 3 and 4, then 3.
	term := func(n float64) float64 { return math.Pow(0.7, n) - math.Pow(0.7, n+1) }
	phi := []float64{-term(4), -term(5) - term(3), -term(4)}
	// The changes telescope, so a step is worth its reward, (1 - γ) Φ, and γ times the next step.
	targets := func(third float64) []float64 {
		second := 2 + phi[1]/2 + third/2
		return []float64{1 + phi[0]/2 + second/2, second, third}
	}
	// The online network picks the small PM. The target network would pick the large one; it gives the
	// cluster the value 6 after the small one, to which its critic adds 32.
	for name, c := range map[string]struct {
		episode env.Episode
		want    []float64
	}{
		"truncated":  {handcase.Truncated, targets(3 + phi[2]/2 + (32.0+6)/2)},
		"terminated": {handcase.Terminated, targets(3)},
	} {
		s := &Settings{
			Sampling: handcase.Sampling(), Replay: handcase.Replay(), DeltaReward: 4, GuidanceSize: 1,
			ExplorationFraction: 1,
		}
		l := envtest.Must(s.NewLearner(handcase.Task(t, true)))(t).(*learner)
		handcase.Begin(t, l.samplers, c.episode)
		handcase.SetLead(l.Core, l.online.value, -1)
		handcase.SetLead(l.Core, l.target.value, 4)
		l.target.value.Params[2] += 6 // the bias
		handcase.SetValue(l.Core, l.target.critic, 8)
		envtest.Must(l.Learn())(t)
		handcase.Check(t, name, l.shards[0].Steps, l.shards[0].Targets.Row(0), c.want...)
	}
}
