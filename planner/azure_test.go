package planner_test

import (
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/planner"
)

// azure returns the Azure state, repeated up to a number of PMs.
func azure(t testing.TB, pms int) *env.Cluster {
	layers := envtest.Must(config.Layers([]string{"fleet-azure"}, "cluster_args.state.path="+envtest.Shared(t, "data/azure-2017-state.csv.gz")))(t)
	state := envtest.Must(envtest.Must(config.Load(nil, layers...))(t).ReadState())(t)
	for _, vm := range state.Residents {
		for vm.PM += azurePMs; vm.PM < pms; vm.PM += azurePMs {
			state.Residents = append(state.Residents, vm)
		}
	}
	state.Layout = env.Uniform(pms, 32, 96, 32)
	return envtest.Must(state.Cluster())(t)
}

const azurePMs = 944

func TestPlansForAzureBeatAMIPSolverAndGainEarly(t *testing.T) {
	c := azure(t, azurePMs)
	for least, goal := range map[int]planner.Goal{160: {For: trace.Size(16, 32)}, 29: {}} {
		goal.Moves, goal.Effort = 500, 0.25
		plan := envtest.Must(planner.Search(t.Context(), c, goal))(t)
		after := c.Clone()
		for _, m := range plan.Moves {
			envtest.Must(0, after.Move(m.Slot, m.Choice))(t)
		}
		halfway := plan.Moves[len(plan.Moves)/2].Figure
		if len(plan.Moves) > 500 || figure(after, goal) != plan.After || plan.After < least || 2*halfway < plan.Before+plan.After {
			t.Errorf("%d moves go from %d through %d to %d", len(plan.Moves), plan.Before, halfway, plan.After)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	flavor := trace.Size(16, 32)
	for _, test := range []struct {
		name string
		pms  int
		goal planner.Goal
	}{
		{"azure/room", azurePMs, planner.Goal{Moves: 500, For: flavor}},
		{"azure/empty", azurePMs, planner.Goal{Moves: 500}},
		{"10000/room", 10_000, planner.Goal{Moves: 5000, For: flavor}},
		{"10000/empty", 10_000, planner.Goal{Moves: 5000}},
	} {
		b.Run(test.name, func(b *testing.B) {
			c := azure(b, test.pms)
			for b.Loop() {
				plan := envtest.Must(planner.Search(b.Context(), c, test.goal))(b)
				b.ReportMetric(float64(plan.Moves[test.goal.Moves/2-1].Figure), "halfway")
				b.ReportMetric(float64(plan.After), "after")
			}
		})
	}
}
