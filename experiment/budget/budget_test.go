package budget_test

import (
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/budget"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestEachPointIsTheRunAtItsBudget(t *testing.T) {
	sim, episode := envtest.Simulator(t, envtest.Scenario("fleet"), trace.Synthesize(1, 10_000)), env.Episode{Start: 4000}
	policies := []experiment.Named{{Name: "a", Policy: baselines.FirstFit}, {Name: "b", Policy: baselines.WorstFit}}
	choose := func(*env.Simulator) (evaluation.Suite, error) {
		return evaluation.Suite{Episodes: []env.Episode{episode}}, nil
	}
	curves := envtest.Must(budget.Measure(t.Context(), sim, policies, []float64{0.1, 0, 0.1}, choose))(t)
	for i, curve := range curves.Curves {
		want := envtest.Run(t, envtest.Must(sim.WithMoveBudget(0.1))(t), policies[i].Policy, episode)[0]
		still, moving := curve.Points[0], curve.Points[1]
		if len(curve.Points) != 2 || still.Moves != 0 || moving.Shortfall >= still.Shortfall ||
			moving != (budget.Point{Budget: 0.1, PMsOn: want.PMsOn, Shortfall: want.Shortfall, Moves: float64(want.Moves), MovedGB: want.MovedGB}) {
			t.Errorf("%+v", curve)
		}
	}
	if _, err := budget.Measure(t.Context(), sim, policies, []float64{-1}, choose); err == nil {
		t.Error("a negative budget is accepted")
	}
}
