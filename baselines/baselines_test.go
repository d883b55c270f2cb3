package baselines_test

import (
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// cluster returns PMs with nodes of 10 cores and 20 GB, given the free cores and GB of each node.
func cluster(t *testing.T, free ...[2]float64) *env.Cluster {
	c := envtest.Must(env.NewCluster(env.Uniform(len(free)/2, 10, 20, 8)))(t)
	for action, f := range free {
		if err := c.SetFree(action/2, action%2, trace.Size(f[0], f[1])); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func TestEachRuleMakesItsChoice(t *testing.T) {
	c := cluster(t, [][2]float64{{0, 20}, {7, 8}, {2, 9}, {2, 5}, {9, 6}, {4, 20}, {1, 1}, {2, 19}}...)
	for name, test := range map[string]struct {
		policy       env.Policy
		whole, split int
	}{
		"first-fit":    {baselines.FirstFit, 1, 2},
		"best-fit":     {baselines.BestFit, 3, 2},
		"worst-fit":    {baselines.WorstFit, 4, 4},
		"pack-balance": {baselines.PackBalance, 7, 2},
		"balance-fit":  {baselines.BalanceFit, 1, 2},
		"dot-product":  {baselines.DotProduct, 5, 4},
	} {
		whole, split := test.policy.Place(c.Observe(trace.Size(2, 4))), test.policy.Place(c.Observe(trace.Size(2, 10)))
		if whole != test.whole || split != test.split {
			t.Errorf("%s chose %d and %d, want %d and %d", name, whole, split, test.whole, test.split)
		}
	}
}

func TestFGDKeepsRoomForTheTrainingSplitsFlavours(t *testing.T) {
	requests := make([]trace.Request, 100)
	for i := range requests {
		requests[i].Size = trace.Size(3, 1)
		if i < 45 {
			requests[i].Size = trace.Size(4, 1)
		}
	}
	sim := envtest.Simulator(t, env.Scenario{Layout: env.Uniform(2, 10, 20, 8)}, trace.New("test", requests))
	// On the first node the VM would leave too little for 4 cores, but enough for 3.
	c := cluster(t, [][2]float64{{4, 20}, {5, 20}, {0, 0}, {0, 0}}...)
	if got := baselines.NewFGD(sim).Place(c.Observe(trace.Size(1, 1))); got != 1 {
		t.Errorf("chose %d", got)
	}
}

func TestRandomIsEvenOverTheLegalActions(t *testing.T) {
	for _, actions := range []int{6, 2000} {
		free := make([][2]float64, actions)
		free[1], free[actions-3], free[actions-2] = [2]float64{5, 5}, [2]float64{5, 5}, [2]float64{5, 5}
		o, counts := cluster(t, free...).Observe(trace.Size(1, 1)), make([]int, actions)
		for o.Placed = range 3000 {
			counts[baselines.Random.Place(o)]++
		}
		for action, count := range counts {
			if o.Legal(action) != (count > 0) || count > 1100 {
				t.Fatalf("action %d of %d is taken %d times", action, actions, count)
			}
		}
	}
}
