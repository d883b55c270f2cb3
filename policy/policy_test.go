package policy_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
)

func someStates(t testing.TB, sim *env.Simulator) []*env.Observation {
	return policytest.States(t, sim, baselines.Random, min(300, 2000/len(sim.Scenario.Machines)))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestEveryWayOfAskingGivesTheSameLegalAction(t *testing.T) {
	policytest.Each(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		states := someStates(t, sim)
		together := make([]int, len(states))
		p.PlaceAll(together, states)
		for i, o := range states {
			action, scores := p.Place(o), policytest.Scores(p, o)
			if !o.Legal(action) || together[i] != action || policytest.Best(scores) != action {
				t.Fatalf("state %d: Place gives %d, PlaceAll %d, and the scores are %v", i, action, together[i], scores)
			}
			for a, score := range scores {
				if o.Legal(a) == math.IsInf(score, -1) || math.IsNaN(score) {
					t.Fatalf("state %d: action %d scores %v, and Legal gives %v", i, a, score, o.Legal(a))
				}
			}
			nodes := sim.Scenario.Nodes
			want := policy.Placement{PM: action / nodes, Node: action % nodes, Split: o.Request.Split, Cards: o.Cluster.CardsFor(action, o.Request)}
			if got := envtest.Must(p.Choose(o.Cluster, o.Request.Size))(t); got != want {
				t.Fatalf("state %d: Choose gives %+v, want %+v", i, got, want)
			}
		}
	})
}

func TestTiesGoToTheLowestLegalAction(t *testing.T) {
	policytest.Each(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		clear(p.Network.Params)
		for i, o := range someStates(t, sim) {
			if action := p.Place(o); action != o.FirstLegal() {
				t.Fatalf("state %d: got action %d, want %d", i, action, o.FirstLegal())
			}
		}
	})
}

func TestGoroutinesMayShareAPolicyAndAClusterThatNoneChanges(t *testing.T) {
	policytest.Each(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		const states = 10
		sizes := sim.Trace.Flavors[:4]
		choose := func(clusters []*env.Observation) (placements []policy.Placement) {
			for _, o := range clusters {
				for _, size := range sizes {
					placement, _ := p.Choose(o.Cluster, size)
					placements = append(placements, placement)
				}
			}
			return placements
		}
		want := choose(policytest.States(t, sim, baselines.Random, states))
		fresh := policytest.States(t, sim, baselines.Random, states) // so that nothing is cached in them
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if got := choose(fresh); !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			})
		}
		wg.Wait()
	})
}

func TestChooseExplainsARefusal(t *testing.T) {
	sim, small := policytest.Uniform(t, 5), trace.Size(1, 1)
	cluster := func(layout env.Layout) *env.Cluster { return envtest.Must(env.NewCluster(layout))(t) }
	for _, kind := range policytest.Kinds {
		p := policytest.Untrained(t, sim, kind)
		for _, size := range []trace.Vector{trace.Size(41, 1), trace.Size(1, 181), {trace.GPU: trace.Unit}} {
			if _, err := p.Choose(cluster(sim.Scenario.Layout), size); !errors.Is(err, policy.ErrNoRoom) {
				t.Errorf("%s, size %v: got the error %v", kind.Name, size, err)
			}
		}
		_, err := p.Choose(cluster(sim.Scenario.Layout), trace.Size(-1, 1))
		wantError(t, err, "negative")
		_, err = p.Choose(cluster(policytest.Mixed(t, 5, 1).Scenario.Layout), small)
		wantError(t, err, "2 NUMA nodes, and these have 1")
		if _, err = p.Choose(cluster(env.Uniform(6, 40, 90, 10)), small); kind.Flat {
			wantError(t, err, "trained on 5 PMs and cannot run on 6")
		} else if err != nil {
			t.Errorf("%s on 6 PMs: %v", kind.Name, err)
		}
	}
}

func TestOnlyASharedNetworkPlaysOtherSizes(t *testing.T) {
	sim, larger, growing := policytest.Uniform(t, 5), policytest.Uniform(t, 6).Scenario, envtest.Scenario("expansion")
	flat, shared := policytest.Untrained(t, sim, policytest.Flat), policytest.Untrained(t, sim, policytest.Shared)
	wantError(t, flat.Check(&larger), "trained on 5 PMs and cannot run on 6")
	wantError(t, flat.Check(&growing), "cluster that grows")
	if err := errors.Join(flat.Check(&sim.Scenario), shared.Check(&larger), shared.Check(&growing)); err != nil {
		t.Error(err)
	}
}

func TestPlacingNoVMsDoesNothing(t *testing.T) {
	policytest.Each(t, func(t *testing.T, _ *env.Simulator, p *policy.Policy) {
		actions := []int{7}
		if p.PlaceAll(actions, nil); actions[0] != 7 {
			t.Errorf("got %v", actions)
		}
	})
}
