package waste_test

import (
	"math"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/waste"
	"github.com/vmsched/vmsched/internal/envtest"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

// fleet has PMs of 8 cores, and a VM each hour, whose cores go round the given list.
func fleet(t *testing.T, hours trace.Time, cores ...float64) *env.Simulator {
	const hour = 3600 * trace.Second
	requests := make([]trace.Request, 80)
	for i := range requests {
		requests[i] = trace.Request{Size: trace.Size(cores[i%len(cores)], 1), Arrival: trace.Time(i) * hour, Lifetime: hours * hour}
	}
	layout := env.Layout{Nodes: 1, Machines: []env.Machine{{Capacity: trace.Size(8, 100)}}}
	return envtest.Simulator(t, env.Scenario{Layout: layout, Rules: env.Fleet{}, Release: true}, trace.New("test", requests))
}

func TestRoomIsStrandedForTheDemandThatDoesNotFitAndElsePinnedByTheOldestVM(t *testing.T) {
	sim := fleet(t, 1, 2, 6) // a quarter of the cores go to VMs of 2
	c := envtest.Must(env.NewCluster(sim.Scenario.Layout))(t)
	c.Grow(3)
	for i, vm := range []struct{ pm, cores int }{{0, 4}, {1, 1}, {1, 1}, {2, 1}, {2, 3}} {
		c.Now = trace.Time(i)
		envtest.Must(c.Start(vm.pm, new(c.Layout().Request(trace.Size(float64(vm.cores), 1))), i))(t)
	}
	// Three PMs hold what two could, with 4, 6 and 4 cores free. A VM of 6 fits only on the second.
	got := waste.NewMeter(sim).Measure(c)
	same := func(a, b waste.Part) bool { return a.Size == b.Size && near(a.PMs, b.PMs) }
	if !near(got.Stranded, 6./14) || !near(got.Pinned, 8./14) ||
		!slices.EqualFunc(got.StrandedFor, []waste.Part{{Size: trace.Size(6, 1), PMs: 6. / 14}}, same) ||
		!slices.EqualFunc(got.PinnedBy, []waste.Part{{Size: trace.Size(1, 1), PMs: 7. / 14}, {Size: trace.Size(4, 1), PMs: 1. / 14}}, same) {
		t.Errorf("%+v", got)
	}
}

func TestCoresWithoutMemoryAreStranded(t *testing.T) {
	sim := fleet(t, 1, 1) // the demand takes a GB with each core
	c := envtest.Must(env.NewCluster(sim.Scenario.Layout))(t)
	c.Grow(2)
	for pm, mem := range []float64{99, 1, 1} {
		envtest.Must(c.Start(pm, new(c.Layout().Request(trace.Size(4, mem))), pm))(t)
	}
	// Of the 12 free cores, the first PM has 4, and memory for one of them.
	if got := waste.NewMeter(sim).Measure(c); !near(got.Stranded, 3./12) || !near(got.Pinned, 9./12) {
		t.Errorf("%+v", got)
	}
}

func TestTheAverageAddsUpToTheShortfall(t *testing.T) {
	for cores, stranded := range map[float64]float64{5: 1, 1: 0} {
		sim, episode := fleet(t, 16, cores), env.Episode{Start: 40}
		policy := env.PolicyFunc(func(o *env.Observation) int { // a PM for each VM
			for pm := 0; ; pm++ {
				if !o.Cluster.On(pm) {
					return pm
				}
			}
		})
		shortfall := envtest.Run(t, sim, policy, episode)[0].Shortfall
		got := envtest.Must(waste.NewMeter(sim).Average(t.Context(), policy, episode))(t)
		if shortfall < 1 || !near(got.Stranded, stranded*shortfall) || !near(got.Pinned, (1-stranded)*shortfall) {
			t.Errorf("VMs of %g cores fall short by %g: %+v", cores, shortfall, got)
		}
	}
	full := envtest.Must(waste.NewMeter(fleet(t, 16, 8)).Average(t.Context(), baselines.BestFit, env.Episode{Start: 40}))(t)
	if full.Stranded != 0 || full.Pinned != 0 {
		t.Errorf("full PMs waste %+v", full)
	}
}
