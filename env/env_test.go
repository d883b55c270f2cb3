package env_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// vm describes a request in cores, GB and seconds. A negative lifetime means never deleted.
type vm struct{ cpu, mem, at, lifetime float64 }

func traceOf(vms ...vm) *trace.Trace {
	var requests []trace.Request
	for _, v := range vms {
		r := trace.Request{Size: trace.Size(v.cpu, v.mem), Arrival: trace.Seconds(v.at), Lifetime: trace.Seconds(v.lifetime)}
		if v.lifetime < 0 {
			r.Lifetime = trace.Never
		}
		requests = append(requests, r)
	}
	return trace.New("test", requests)
}

// small returns a scenario on one PM with two nodes of 4 cores and 8 GB, which splits VMs above 8 GB.
func small(overflow env.Overflow) env.Scenario {
	s := env.Scenario{Layout: env.Uniform(1, 4, 8, 8), Release: true, Overflow: overflow, GrowBy: 1}
	s.Prices.PerUnit[trace.CPU] = 3600
	return s
}

func firstFit(t *testing.T, s env.Scenario, episode env.Episode, vms ...vm) env.Outcome {
	t.Helper()
	return envtest.Run(t, envtest.Simulator(t, s, traceOf(vms...)), baselines.FirstFit, episode)[0]
}

// randomCase returns a scenario on mixed machines with a GPU, and a trace that crowds them.
func randomCase(rng *rand.Rand, pms int) (env.Scenario, *trace.Trace) {
	s := env.Scenario{Release: true, Overflow: env.Overflow(rng.IntN(4)), GrowBy: 1 + rng.IntN(2), GrowAbove: 0.9 * float64(rng.IntN(2))}
	s.Nodes, s.SplitAbove = 1+rng.IntN(2), trace.Amount(float64(2+rng.IntN(8)))
	s.Release = s.Overflow == env.Wait || rng.IntN(3) > 0
	for range pms {
		s.Machines = append(s.Machines, env.Machine{Capacity: trace.Vector{
			trace.Amount(float64(8 + 4*rng.IntN(2))), trace.Amount(16), trace.Amount(float64(2 * rng.IntN(2))),
		}})
	}
	s.Machines[0].Capacity[trace.GPU] = trace.Amount(2)
	requests := make([]trace.Request, 40*pms)
	for i := range requests {
		size := trace.Size(float64(1+rng.IntN(10))/2, float64(rng.IntN(12)))
		if rng.IntN(20) == 0 {
			size[trace.GPU] = trace.Amount(0.5)
		}
		requests[i] = trace.Request{Size: size, Arrival: trace.Seconds(float64(i / 2)), Lifetime: trace.Seconds(float64(rng.IntN(8 * pms)))}
	}
	return s, trace.New("random", requests)
}

func TestResourcesAreConserved(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		scenario, requests := randomCase(rng, 1+rng.IntN(4))
		e := envtest.Simulator(t, scenario, requests).NewEnv(nil)
		running := map[int]int{}
		e.Watch = func(event env.Event) {
			switch event.Kind {
			case env.Placed:
				running[event.VM] = event.Action
			case env.Released:
				delete(running, event.VM)
			}
		}
		o := envtest.Must(e.Reset(env.Episode{Start: rng.IntN(10)}))(t)
		for c := o.Cluster; !e.Done(); {
			envtest.Must(e.Step(baselines.Random.Place(o)))(t)
			held := make([]trace.Vector, c.Actions())
			for number, action := range running {
				r := scenario.Request(requests.Flavors[requests.VMs[number].Flavor])
				if held[action].Add(&r.PerNode); r.Split {
					held[action+1].Add(&r.PerNode)
				}
			}
			var free trace.Vector
			for action := range held {
				free.Add(c.Free(action))
				if held[action].Add(c.Free(action)); held[action] != *c.Capacity(c.PM(action)) || !c.Free(action).Holds(&trace.Vector{}) {
					t.Fatalf("%s: node %d has %v free, which with its VMs makes %v", scenario.Name(), action, *c.Free(action), held[action])
				}
			}
			if free != *c.TotalFree() {
				t.Fatalf("%s: the nodes have %v free and the total is %v", scenario.Name(), free, *c.TotalFree())
			}
		}
	}
}

func TestNoPolicyBeatsTheBound(t *testing.T) {
	rng, short := rand.New(rand.NewPCG(2, 2)), 0
	for range 200 {
		scenario, requests := randomCase(rng, 1+rng.IntN(4))
		sim, objective := envtest.Simulator(t, scenario, requests), scenario.Objective()
		for _, h := range baselines.All() {
			for _, o := range envtest.Run(t, sim, envtest.Must(h.New(sim))(t), env.Episodes(trace.Span{End: len(requests.VMs)}, 3)...) {
				gap := o.Value - o.Bound
				if objective.Maximize {
					gap = -gap
				}
				if objective.Bounded && (gap < 0 || gap != o.Shortfall) || !objective.Bounded && !math.IsNaN(o.Bound) {
					t.Fatalf("%s, %s: value %g, bound %g, shortfall %g", scenario.Name(), h.Name, o.Value, o.Bound, o.Shortfall)
				}
				if gap > 0 {
					short++
				}
			}
		}
	}
	if short == 0 {
		t.Error("no episode fell short, so the bound was never put to the test")
	}
}

func TestIndexesAgreeWithAFullScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 12 {
		scenario, requests := randomCase(rng, 22+rng.IntN(20))
		e := envtest.Simulator(t, scenario, requests).NewEnv(nil)
		for o := envtest.Must(e.Reset(env.Episode{}))(t); !e.Done(); {
			c := o.Cluster
			if want := slices.Index(o.AppendMask(nil), true); o.FirstLegal() != want {
				t.Fatalf("the first legal action is %d, not %d", want, o.FirstLegal())
			}
			best, bestFree := -1, [2]trace.Quantity{}
			for action := range c.Actions() {
				free := [2]trace.Quantity{c.Free(action)[trace.CPU], c.Free(action)[trace.Mem]}
				if o.Request.Split {
					free = [2]trace.Quantity{c.PMFree(c.PM(action), trace.CPU), c.PMFree(c.PM(action), trace.Mem)}
				}
				if o.Legal(action) && (best < 0 || slices.Compare(free[:], bestFree[:]) < 0) {
					best, bestFree = action, free
				}
			}
			scores := make([]float64, c.Actions())
			baselines.DotProduct.(env.Scorer).Scores(scores, o)
			if baselines.BestFit.Place(o) != best || baselines.DotProduct.Place(o) != slices.Index(scores, slices.Max(scores)) {
				t.Fatalf("VM %d: a heuristic differs from a full scan", e.VM())
			}
			pms := 0
			for _, alike := range c.AppendDistinct(nil) {
				pms += int(alike.Count)
			}
			if pms != c.PMs() {
				t.Fatalf("the kinds of PM add up to %d of %d", pms, c.PMs())
			}
			envtest.Must(e.Step([]int{best, baselines.Random.Place(o)}[rng.IntN(2)]))(t)
		}
	}
}

func TestAnIllegalActionChangesNothing(t *testing.T) {
	e := envtest.Simulator(t, small(env.Stop), traceOf(vm{3, 1, 0, -1}, vm{2, 1, 1, -1}, vm{1, 10, 2, -1})).NewEnv(nil)
	o := envtest.Must(e.Reset(env.Episode{}))(t)
	for _, step := range []struct{ illegal, legal int }{{-1, 0}, {0, 1}, {1, 0}} {
		before, free := e.Outcome(), *o.Cluster.TotalFree()
		if _, err := e.Step(step.illegal); !errors.Is(err, env.ErrIllegalAction) || !reflect.DeepEqual(before, e.Outcome()) || free != *o.Cluster.TotalFree() {
			t.Fatalf("action %d: got %v, or the episode changed", step.illegal, err)
		}
		envtest.Must(e.Step(step.legal))(t)
	}
	if _, err := e.Step(0); !errors.Is(err, env.ErrEpisodeOver) {
		t.Errorf("a step after the end gave %v", err)
	}
}

func TestTruncationIsNotTermination(t *testing.T) {
	e := envtest.Simulator(t, small(env.Stop), traceOf(vm{4, 1, 0, -1}, vm{4, 1, 1, -1}, vm{1, 1, 2, -1})).NewEnv(nil)
	for end, want := range map[int]env.Step{2: {Truncated: true}, 3: {Terminated: true}} {
		envtest.Must(e.Reset(env.Episode{End: end}))(t)
		envtest.Must(e.Step(0))(t)
		if got := envtest.Must(e.Step(1))(t); got != want || e.Outcome().Truncated != want.Truncated || e.Outcome().Bound != 2 {
			t.Errorf("end %d: got %+v and %+v", end, got, e.Outcome())
		}
	}
}

func TestReleasesComeBeforeCreationsAndEarlierVMsAreIgnored(t *testing.T) {
	vms := []vm{{8, 16, 0, 5}, {8, 16, 1, 4}, {8, 16, 5, 0}, {8, 16, 5, 10}, {1, 1, 7, 1}}
	got := firstFit(t, small(env.Stop), env.Episode{Start: 1}, vms...)
	if got.Allocations != 3 || got.Used != trace.Size(8, 16) || got.Income != 8*4+8*2 {
		t.Errorf("got %+v", got)
	}
}

func TestExpansionGrowsForRoomAndForTheThreshold(t *testing.T) {
	s := small(env.Expand)
	s.GrowAbove, s.Requests = 0.8, 4
	// The third VM fits no node, and the fourth brings the cluster to 13 of 16 cores.
	vms := []vm{{3, 1, 0, -1}, {3, 1, 0, -1}, {2, 1, 3600, -1}, {4, 1, 7200, -1}, {1, 1, 10800, -1}, {1, 1, 14400, -1}}
	if got := firstFit(t, s, env.Episode{}, vms...); got.PMHours != 3 || got.Bound != 2 || got.PMs != 2 || got.Truncated {
		t.Errorf("got %+v", got)
	}
	if got := firstFit(t, s, env.Episode{Requests: 6}, vms...); got.PMHours != 1+2+2+3 || got.Bound != 1+1+2+2 {
		t.Errorf("got %+v", got)
	}
}

func TestWaitingDelaysTheQueueAndKeepsLifetimes(t *testing.T) {
	vms := []vm{{8, 16, 0, 10}, {8, 16, 1, 10}, {1, 1, 2, 1}, {1, 1, 30, 1}}
	if got := firstFit(t, small(env.Wait), env.Episode{}, vms...); got.Wait != 9+18 || got.Episode.Requests != 1+40 || !got.Truncated {
		t.Errorf("got %+v", got)
	}
	vms[0].lifetime = -1
	if got := firstFit(t, small(env.Wait), env.Episode{Requests: 3}, vms...); !got.Blocked || got.Wait != 30+29 {
		t.Errorf("got %+v", got)
	}
}

func TestAnOversizedVMEndsEveryScenarioAndItsBound(t *testing.T) {
	for _, overflow := range []env.Overflow{env.Stop, env.Expand, env.Wait, env.Reject} {
		got := firstFit(t, small(overflow), env.Episode{}, vm{1, 1, 0, 1}, vm{5, 1, 3600, 1}, vm{1, 1, 7200, 1})
		if !got.Oversized || got.Allocations != 1 || got.Truncated || got.Shortfall > 0 {
			t.Errorf("overflow %d: got %+v", overflow, got)
		}
	}
}

func TestRewardsSumToTheirFigures(t *testing.T) {
	// First-fit leaves 1 core on each node, so the third VM does not fit, though the pool holds it.
	sim := envtest.Simulator(t, small(env.Stop), traceOf(vm{3, 1, 0, -1}, vm{3, 1, 1, -1}, vm{2, 1, 3, -1}, vm{1, 1, 4, -1}))
	for name, want := range map[string]float64{"placement": 2, "cpu": 6, "income": 3*3 + 3*2, "shortfall": -4 * math.Log1p(1.0/16)} {
		got := make([]env.Outcome, 1)
		if err := sim.NewPlayer(env.Rewards()[name]).Play(got, baselines.FirstFit, []env.Episode{{}}); err != nil || math.Abs(got[0].Return-want) > 1e-9 {
			t.Errorf("%s: got %g and %v, want %g", name, got[0].Return, err, want)
		}
	}
}

func TestSortedViewCarriesItsPermutationBack(t *testing.T) {
	c := envtest.Must(env.NewCluster(env.Uniform(4, 4, 8, 8)))(t)
	if err := errors.Join(c.SetFree(3, 1, trace.Size(1, 8)), c.SetFree(1, 0, trace.Size(4, 2))); err != nil {
		t.Fatal(err)
	}
	var view env.Sorted
	if view.Sort(c); !slices.Equal(view.Order, []int{3, 1, 0, 2}) || view.Physical(1) != 7 || view.Physical(4) != 0 {
		t.Errorf("got %v", view.Order)
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	requests := trace.Synthesize(1, 10_000)
	for _, name := range envtest.ScenarioNames {
		e := envtest.Simulator(t, envtest.Scenario(name), requests).NewEnv(env.Rewards()["risk"])
		if allocations := testing.AllocsPerRun(3, func() {
			for o, _ := e.Reset(env.Episode{}); !e.Done(); {
				_, _ = e.Step(baselines.BestFit.Place(o))
			}
		}); allocations > 0 || e.Outcome().Allocations < 100 {
			t.Errorf("%s: %g allocations in %d steps", name, allocations, e.Outcome().Allocations)
		}
	}
}

func TestAQueueThatOutlastsTheClockIsBlocked(t *testing.T) {
	vms := slices.Repeat([]vm{{8, 16, 0, math.MaxUint32}}, 2200)
	if got := firstFit(t, small(env.Wait), env.Episode{Requests: len(vms)}, vms...); !got.Blocked {
		t.Errorf("%+v", got)
	}
}
