package schedq

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/agents"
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
	for name, c := range map[string]struct {
		episode              env.Episode
		epsilon, deltaReward float32
		want                 []float64
	}{
		"truncated":  {handcase.Truncated, 0, 4, targets(3 + phi[2]/2 + 32.0/2)},
		"terminated": {handcase.Terminated, 0, 4, targets(3)},
		// The online network picks the small PM, whose advantage for the target network is 0 less 4/4.
		"exploring": {handcase.Truncated, 0.5, 0, []float64{6.625, 11.25, 3 + (32.0-1)/2}},
	} {
		s := &Settings{
			Sampling: handcase.Sampling(), Replay: handcase.Replay(), DeltaReward: c.deltaReward, GuidanceSize: 1,
			QLearning: agents.QLearning{AdvantageScale: 2, StartEpsilon: c.epsilon, EndEpsilon: c.epsilon, ExplorationFraction: 1},
		}
		l := envtest.Must(s.NewLearner(handcase.Task(t, true)))(t).(*learner)
		handcase.Begin(t, l.samplers, c.episode)
		handcase.SetLead(l.Core, l.online.Advantage, -1)
		handcase.SetLead(l.Core, l.target.Advantage, 4/s.AdvantageScale)
		handcase.SetValue(l.Core, l.target.Value, 8)
		envtest.Must(l.Learn())(t)
		handcase.Check(t, name, l.shards[0].Steps, l.shards[0].Targets.Row(0), c.want...)
	}
}
