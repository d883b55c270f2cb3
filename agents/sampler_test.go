package agents_test

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
)

func TestAShortlistKeepsThePolicysChoiceAndStoresLittle(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(1, 4000))
	for _, afterstate := range []bool{false, true} {
		settings := agents.DefaultSampling()
		settings.Envs, settings.Samplers, settings.Shortlist = 3, 1, 6
		core := envtest.Must(agents.NewCore(agents.Task{Sim: sim, MinPMs: 40, MaxPMs: 60}, settings.Common, afterstate))(t)
		s := envtest.Must(core.NewSamplers(settings, 1, 10))(t)[0]
		whole, cut := policy.New(core.Layout, core.Actor), 0
		for range 300 {
			envtest.Must(0, s.Observe())(t)
			s.Explore(1, 1)
			s.Open.Greedy(s.Choices, &s.Scores)
			for d, o := range s.Envs.Observations {
				scores := make([]float64, o.Cluster.Actions())
				whole.Scores(scores, o)
				actions := 0
				for choice, action := range s.Actions(d) {
					if action == features.NoAction {
						continue
					}
					actions++
					if got := float64(s.Scores.Row(choice)[d]); got != scores[action] {
						t.Fatalf("action %d scores %g on the shortlist and %g on the cluster", action, got, scores[action])
					}
				}
				best, stored := s.Actions(d)[s.Choices[d]], s.Buffer.Steps[s.Buffer.Index(0, d)].Records
				if scores[best] != slices.Max(scores) || stored > 18 || s.Shortlisted(d) && actions > 6 {
					t.Fatalf("%d actions in %d records, and the best scores %g of %g", actions, stored, scores[best], slices.Max(scores))
				}
				if s.Shortlisted(d) {
					cut++
				}
			}
			s.Sample()
			envtest.Must(0, s.Step())(t)
		}
		if cut < 300 {
			t.Errorf("only %d decisions were cut", cut)
		}
	}
}
