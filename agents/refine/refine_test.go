package refine_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/refine"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
)

func settings(without ...string) *refine.Settings {
	s := refine.Algorithm.Defaults().(*refine.Settings)
	s.Without = without
	return s
}

func train(t testing.TB, s *refine.Settings, task agents.Task) *policy.Policy {
	t.Helper()
	learner := envtest.Must(s.NewLearner(task))(t)
	for steps := int64(0); steps < task.Steps; {
		steps = envtest.Must(learner.Learn())(t).Steps
	}
	return learner.Policy()
}

func shortfall(t *testing.T, sim *env.Simulator, p env.Policy) float64 {
	return envtest.Run(t, sim, p, env.Episode{Start: sim.Trace.Splits().Test.Start})[0].Shortfall
}

func TestItLearnsFromNothingToUseFewerPMs(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fleet"), trace.Synthesize(1, 4000))
	blank := train(t, settings(), agents.Task{Sim: sim})
	clear(blank.Network.Params)
	blank.Network.Params[0] = 0.3 // it would sooner switch a PM on
	trained := train(t, settings(), agents.Task{Sim: sim, Init: blank, Seed: 1, Steps: 150_000})
	if before, after := shortfall(t, sim, blank), shortfall(t, sim, trained); after > before/10 {
		t.Errorf("the shortfall went from %.1f to %.1f", before, after)
	}
}

// Three VMs of 64 cores fill a PM, and so do four of 48. Any mix of them leaves cores that neither fits.
func TestItKeepsApartFlavoursThatFitBadlyTogether(t *testing.T) {
	var requests []trace.Request
	for i := range 1200 {
		cores := []float64{64, 48, 48, 64, 48}[i*i%7%5]
		requests = append(requests, trace.Request{Size: trace.Size(cores, cores), Arrival: trace.Seconds(float64(60 * i)), Lifetime: trace.Never})
	}
	scenario := envtest.Scenario("fleet")
	scenario.Layout = env.Layout{Machines: []env.Machine{{Capacity: trace.Size(192, 384)}}, Nodes: 1}
	sim := envtest.Simulator(t, scenario, trace.New("two flavours", requests))
	if got, rule := shortfall(t, sim, train(t, settings(), agents.Task{Sim: sim})), shortfall(t, sim, baselines.BestFit); got > 2 || rule < 20 {
		t.Errorf("got a shortfall of %.1f PMs, and best-fit %.1f", got, rule)
	}
}

func TestTrainingReadsNothingOfTheTestSplit(t *testing.T) {
	sim := policytest.Constrained(t, 1, true)
	known, vms := sim.Trace.Splits().Validation.End, sim.Trace.VMs
	var requests []trace.Request
	for number, vm := range vms {
		r := trace.Request{Size: sim.Trace.Flavors[vm.Flavor], Terms: sim.Trace.Terms[vm.Terms], Arrival: vm.Arrival, Lifetime: vm.Release - vm.Arrival}
		if vm.Release > vms[known-1].Arrival {
			r.Lifetime = trace.Never
		}
		if number >= known {
			r.Size, r.Terms = trace.Size(1, 1), trace.Terms{}
		}
		requests = append(requests, r)
	}
	other := trace.New(sim.Trace.Name, requests)
	other.Extras = sim.Trace.Extras
	want := train(t, settings(), agents.Task{Sim: sim, Seed: 1, Steps: 20_000})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := train(t, settings(), agents.Task{Sim: envtest.Simulator(t, sim.Scenario, other), Seed: 1, Steps: 20_000}); !bytes.Equal(got.Encode(), want.Encode()) {
		t.Error("the policies differ")
	}
}

func TestEveryFamilyCanBeLeftOut(t *testing.T) {
	sim := policytest.Constrained(t, 1, true)
	all := train(t, settings(), agents.Task{Sim: sim}).Schema.Terms()
	for _, family := range features.Families() {
		want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return strings.HasPrefix(name, family+"/") })
		if got := train(t, settings(family), agents.Task{Sim: sim}).Schema; !slices.Equal(got.Terms(), want) || got.Inputs != len(want) || len(want) == len(all) {
			t.Errorf("without %s the features are %v", family, got.Terms())
		}
	}
	if err := settings("luck").Validate(); err == nil || !strings.Contains(err.Error(), "lifetimes, batches") {
		t.Errorf("an unknown family gave the error %v", err)
	}
}

func TestItTrainsOnTinyTracesAndRefusesOtherScenarios(t *testing.T) {
	pod := trace.Request{Size: trace.Vector{trace.Unit, trace.Unit, trace.Unit / 2}, Lifetime: trace.Never}
	for _, fleet := range []bool{true, false} {
		sim := envtest.Simulator(t, policytest.Constrained(t, 1, fleet).Scenario, trace.New("three", []trace.Request{pod, pod, pod}))
		envtest.Run(t, sim, train(t, settings(), agents.Task{Sim: sim, Steps: 100}), env.Episode{})
	}
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(1, 1000))
	if _, err := settings().NewLearner(agents.Task{Sim: sim}); err == nil || !strings.Contains(err.Error(), "not fading") {
		t.Errorf("got the error %v", err)
	}
}
