package env_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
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
func small(rules env.Rules) env.Scenario {
	s := env.Scenario{Layout: env.Uniform(1, 4, 8, 8), Release: true, Rules: rules}
	s.Prices.PerUnit[trace.CPU] = 3600
	return s
}

func firstFit(t *testing.T, s env.Scenario, episode env.Episode, vms ...vm) env.Outcome {
	t.Helper()
	return envtest.Run(t, envtest.Simulator(t, s, traceOf(vms...)), baselines.FirstFit, episode)[0]
}

func TestAnIllegalActionChangesNothing(t *testing.T) {
	e := envtest.Simulator(t, small(env.Filling{}), traceOf(vm{3, 1, 0, -1}, vm{2, 1, 1, -1}, vm{1, 10, 2, -1})).NewEnv(nil)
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
	e := envtest.Simulator(t, small(env.Filling{}), traceOf(vm{4, 1, 0, -1}, vm{4, 1, 1, -1}, vm{1, 1, 2, -1})).NewEnv(nil)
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
	got := firstFit(t, small(env.Filling{}), env.Episode{Start: 1}, vms...)
	if got.Allocations != 3 || got.Used != trace.Size(8, 16) || got.Income != 8*4+8*2 {
		t.Errorf("got %+v", got)
	}
}

func TestExpansionGrowsForRoomAndForTheThreshold(t *testing.T) {
	s := small(env.Expansion{By: 1, Above: 0.8})
	s.Requests = 4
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
	if got := firstFit(t, small(env.Waiting{}), env.Episode{}, vms...); got.Wait != 9+18 || got.Episode.Requests != 1+40 || !got.Truncated {
		t.Errorf("got %+v", got)
	}
	vms[0].lifetime = -1
	if got := firstFit(t, small(env.Waiting{}), env.Episode{Requests: 3}, vms...); !got.Blocked || got.Wait != 10+9 {
		t.Errorf("got %+v", got) // the episode's last event is the deletion of its second VM, at 11 s
	}
}

func TestABlockedQueueIsChargedByItsOwnVMsAlone(t *testing.T) {
	blockedAfter := func(lifetime float64) float64 {
		vms := []vm{{1, 1, 0, lifetime}, {8, 16, 1, -1}, {1, 1, 2, 5}, {1, 1, 3, 1}, {1, 1, 9, lifetime}}
		return firstFit(t, small(env.Waiting{}), env.Episode{Start: 1, Requests: 3}, vms...).Wait
	}
	if short, long := blockedAfter(1), blockedAfter(3e7); short != 5+4 || long != short {
		t.Errorf("waits of %g and %g s", short, long)
	}
}

func TestOversizedVMsAreLeftOutOfEveryScenario(t *testing.T) {
	clean := trace.Synthesize(1, 6000)
	var mixed []trace.Request
	for i, vm := range clean.VMs {
		r := trace.Request{Size: clean.Flavors[vm.Flavor], Arrival: vm.Arrival, Lifetime: vm.Release - vm.Arrival}
		if vm.Release == trace.Never {
			r.Lifetime = trace.Never
		}
		if i%200 == 0 {
			mixed = append(mixed, trace.Request{Size: trace.Size(8, 500), Arrival: vm.Arrival, Lifetime: trace.Second})
		}
		mixed = append(mixed, r)
	}
	for _, name := range append(envtest.ScenarioNames, "fleet") {
		sim := envtest.Simulator(t, envtest.Scenario(name), trace.New("mixed", mixed))
		got := envtest.Run(t, sim, baselines.BestFit, env.Episode{})[0]
		want := envtest.Run(t, envtest.Simulator(t, envtest.Scenario(name), clean), baselines.BestFit, env.Episode{})[0]
		if got.Value != want.Value || got.Allocations != want.Allocations || got.Shortfall > want.Shortfall || got.LeftOut == 0 {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if notes := sim.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "30 for mem (the first is VM 0,") {
			t.Errorf("%s: %q", name, notes)
		}
	}
}

func TestATraceWithManyOversizedVMsIsRefusedWithTheLikelyCause(t *testing.T) {
	for want, request := range map[string]trace.Request{
		"trace.mem.per":    {Size: trace.Size(2, 4096)},
		"PMs have no disk": {Size: trace.Vector{trace.Unit, trace.Unit, trace.Disk: trace.Unit}},
		`accepts "T4"`:     {Size: trace.Size(1, 1), Terms: trace.Terms{Accepts: "T4"}},
	} {
		scenario, requests := envtest.Scenario("fading"), trace.New("odd", []trace.Request{{Size: trace.Size(1, 1)}, request})
		if _, err := env.NewSimulator(scenario, requests); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		scenario.SkipOversized = true
		if sim := envtest.Simulator(t, scenario, requests); sim.LeftOutVMs() != 1 {
			t.Errorf("%s: %v", want, sim.LeftOut)
		}
	}
}

func TestDefaultEpisodesAreWholeUnderEveryPolicy(t *testing.T) {
	requests := trace.Synthesize(1, 12_000)
	span := requests.Splits().Test
	for _, name := range envtest.ScenarioNames {
		sim := envtest.Simulator(t, envtest.Scenario(name), requests)
		episodes := sim.WholeEpisodes(span, 40)
		if len(episodes) != 40 || episodes[39].Start < span.Start+span.Len()/2 {
			t.Errorf("%s: %v", name, episodes)
		}
		for _, policy := range []env.Policy{baselines.PackBalance, baselines.WorstFit} {
			if slices.ContainsFunc(envtest.Run(t, sim, policy, episodes...), func(o env.Outcome) bool { return o.Truncated }) {
				t.Errorf("%s: an episode is cut off", name)
			}
		}
	}
}

func TestRewardsSumToTheirFigures(t *testing.T) {
	// First-fit leaves 1 core on each node, so the third VM does not fit, though the pool holds it.
	sim := envtest.Simulator(t, small(env.Filling{}), traceOf(vm{3, 1, 0, -1}, vm{3, 1, 1, -1}, vm{2, 1, 3, -1}, vm{1, 1, 4, -1}))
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
	if got := firstFit(t, small(env.Waiting{}), env.Episode{Requests: len(vms)}, vms...); !got.Blocked {
		t.Errorf("%+v", got)
	}
}
