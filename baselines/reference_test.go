package baselines_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestFirstFitMatchesVMAgent(t *testing.T) {
	huawei := envtest.Huawei(t)
	for _, row := range envtest.ReferenceRows(t, "first-fit.csv") {
		layout := env.Uniform(int(envtest.Number(t, row[0])), envtest.Number(t, row[1]), envtest.Number(t, row[2]), envtest.Number(t, row[4]))
		sim := envtest.Simulator(t, env.Scenario{Layout: layout, Release: row[3] == "true"}, huawei)
		got := envtest.Run(t, sim, baselines.FirstFit, env.Episode{Start: int(envtest.Number(t, row[5]))})[0]
		if got.Value != envtest.Number(t, row[6]) || got.Used != trace.Size(envtest.Number(t, row[7]), envtest.Number(t, row[8])) {
			t.Errorf("%v: got %d allocations using %v", row, got.Allocations, got.Used)
		}
	}
}

func TestWaitingMatchesSPANE(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("waiting"), envtest.Huawei(t))
	for _, row := range envtest.ReferenceRows(t, "waiting-episodes.csv") {
		episode := env.Episode{Start: int(envtest.Number(t, row[0])), Requests: int(envtest.Number(t, row[1]))}
		first, balance := envtest.Run(t, sim, baselines.FirstFit, episode)[0], envtest.Run(t, sim, baselines.BalanceFit, episode)[0]
		if first.Wait != envtest.Number(t, row[2]) || balance.Wait != envtest.Number(t, row[3]) {
			t.Errorf("%v: got waits of %g and %g", row, first.Wait, balance.Wait)
		}
	}
}

func TestMeansMatchTheReference(t *testing.T) {
	huawei := envtest.Huawei(t)
	policies := []env.Policy{baselines.FirstFit, baselines.BestFit, baselines.BalanceFit, baselines.PackBalance}
	for _, c := range []struct {
		scenario     string
		digits, trim int
		want         []string // the bound, then the policies
	}{
		{"fading", 3, 0, []string{"179.210", "175.352", "175.414", "174.212", "175.196"}},
		{"recovering", 3, 0, []string{"921.040", "821.730", "793.763", "892.627", "906.655"}},
		{"expansion", 4, 0, []string{"105.3646", "111.9802", "113.2714", "111.5870", "110.6529"}},
		{"waiting", 2, 100, []string{"28986.96", "89822.52", "104416.74", "86009.91", "48515.51"}},
	} {
		mean := func(xs []float64) string {
			slices.Sort(xs)
			return fmt.Sprintf("%.*f", c.digits, stat.Mean(xs[c.trim:len(xs)-c.trim], nil))
		}
		sim := envtest.Simulator(t, envtest.Scenario(c.scenario), huawei)
		episodes := envtest.ReferenceEpisodes(t, c.scenario)
		for i, policy := range policies {
			var values, bounds []float64
			for _, o := range envtest.Run(t, sim, policy, episodes...) {
				values, bounds = append(values, o.Value), append(bounds, o.Bound)
			}
			if mean(bounds) != c.want[0] || mean(values) != c.want[i+1] {
				t.Errorf("%s, policy %d: got %s with bound %s, want %s with %s", c.scenario, i, mean(values), mean(bounds), c.want[i+1], c.want[0])
			}
		}
	}
}
