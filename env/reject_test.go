package env_test

import (
	"math"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestRejectionsOfAWorkedEpisode(t *testing.T) {
	scenario := env.Scenario{Layout: env.Uniform(1, 8, 16, 0), Release: true, Rules: env.Rejecting{Warmup: 2}, Requests: 4}
	scenario.Nodes, scenario.Prices.PerUnit[trace.CPU] = 1, 1
	requests := trace.New("", []trace.Request{
		hourly(6, 1, 0, 4), hourly(4, 1, 1, 2), // the warm-up, whose rejection is not counted
		hourly(3, 1, 2, 1), hourly(2, 1, 3, 9), hourly(7, 1, 4, 9), hourly(6, 1, 6, 1), hourly(8, 1, 7, 1),
	})
	got := envtest.Run(t, envtest.Simulator(t, scenario, requests), baselines.FirstFit, env.Episode{})[0]
	if !slices.Equal(got.Rejections, []int32{2, 4}) || got.Allocations != 2 || got.RejectionRate() != 0.5 || !addsUp(got.Value, 17.0/(17+2*3)) || got.Truncated || !math.IsNaN(got.Bound) ||
		!addsUp(got.Income, 6*2+2*3) || !addsUp(got.LostIncome, 3*1+7*2) {
		t.Errorf("%+v", got)
	}
}

func TestEveryRequestIsPlacedOrRejected(t *testing.T) {
	requests, scenario := trace.Synthesize(1, 8000), envtest.Scenario("rejecting")
	scenario.Machines, scenario.Rules = scenario.Machines[:2], env.Rejecting{}
	sim := envtest.Simulator(t, scenario, requests)
	for _, episode := range env.Episodes(requests.Splits().Train, 10) {
		episode.End = 0
		got := envtest.Run(t, sim, baselines.BestFit, episode)[0]
		episode.PMs = 200
		roomy := envtest.Run(t, sim, baselines.BestFit, episode)[0]
		if got.Rejected == 0 || got.Rejected != len(got.Rejections) || got.Allocations+got.Rejected != scenario.Requests || roomy.Rejected > 0 {
			t.Fatalf("%d placed and %d rejected; %d rejected with room to spare", got.Allocations, got.Rejected, roomy.Rejected)
		}
		if !addsUp(got.Income+got.LostIncome, roomy.Income) {
			t.Fatalf("%g earned and %g lost, of %g", got.Income, got.LostIncome, roomy.Income)
		}
	}
}

func TestWarmUpChangesOnlyWhatIsCounted(t *testing.T) {
	requests, scenario := trace.Synthesize(2, 4000), envtest.Scenario("rejecting")
	scenario.Machines = scenario.Machines[:1]
	warm := envtest.Run(t, envtest.Simulator(t, scenario, requests), baselines.PackBalance, env.Episode{})[0]
	warmup := int32(scenario.Traits().Warmup)
	scenario.Rules, scenario.Requests = env.Rejecting{}, int(warmup)+scenario.Requests
	cold := envtest.Run(t, envtest.Simulator(t, scenario, requests), baselines.PackBalance, env.Episode{})[0]
	want := slices.DeleteFunc(cold.Rejections, func(vm int32) bool { return vm < warmup })
	if !slices.Equal(warm.Rejections, want) || warm.Rejected == cold.Rejected || warm.Used != cold.Used {
		t.Errorf("%d rejections after the warm-up, want %d of %d", warm.Rejected, len(want), cold.Rejected)
	}
}

func TestEpisodeCutOffInItsWarmUpCountsNothing(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("rejecting"), trace.Synthesize(1, 1000))
	if got := envtest.Run(t, sim, baselines.FirstFit, env.Episode{End: 400, PMs: 1})[0]; !got.Truncated || got.Allocations+got.Rejected > 0 || got.Income > 0 {
		t.Errorf("%+v", got)
	}
}
