package env_test

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// fleetOf returns a fleet of one-node PMs with the given cores, which cost 1 an hour for each core.
func fleetOf(t *testing.T, requests []trace.Request, cores ...float64) *env.Simulator {
	s := env.Scenario{Nodes: 1, Rules: env.Fleet{}, Release: true}
	for _, n := range cores {
		s.Machines = append(s.Machines, env.Machine{Capacity: trace.Size(n, 100), Cost: n, Power: env.LinearPower{Sleep: 5, Idle: 100, Peak: 100}})
	}
	return envtest.Simulator(t, s, trace.New("test", requests))
}

// shifts needs three PMs of 4 cores from hour 0 to 2, two until hour 3, and one after that.
// A pool needs two until hour 3.
var shifts = []trace.Request{hourly(3, 1, 0, 2), hourly(3, 1, 0, 9), hourly(2, 1, 0, 3), hourly(0, 1, 1, 0), hourly(1, 1, 5, 1)}

func TestFiguresOfAWorkedFleet(t *testing.T) {
	got := envtest.Run(t, fleetOf(t, shifts, 4), baselines.FirstFit, env.Episode{Start: 3})[0]
	if got.Value != (3+2+2*1)/4. || got.Bound != (2+2+2*1)/4. || got.PMsPeak != 3 || got.FewestPeak != 2 || got.Allocations != 2 || got.Truncated ||
		!addsUp(got.Cost, 7*4) || !addsUp(got.KWh, 0.7) || got.PMs != 1 || got.Used != trace.Size(4, 2) || got.Capacity != trace.Size(4, 100) {
		t.Errorf("%+v", got)
	}
	for at, want := range map[int]env.Stretch{0: {3, 2}, env.Stretches / 3: {2, 2}, env.Stretches - 1: {1, 1}} {
		if got := got.Stretches[at]; !addsUp(got.PMsOn, want.PMsOn) || !addsUp(got.Bound, want.Bound) {
			t.Errorf("stretch %d is %v", at, got)
		}
	}
}

func TestOnlyPMsThatAreOnAndTheLowestOffOfEachTypeAreLegal(t *testing.T) {
	requests := []trace.Request{hourly(1, 1, 0, 1), hourly(1, 1, 0, 9), hourly(1, 1, 0, 9), hourly(1, 1, 0, 9), hourly(1, 1, 2, 9)}
	e := fleetOf(t, requests, 4, 4, 8).NewEnv(nil)
	o := envtest.Must(e.Reset(env.Episode{}))(t)
	for _, step := range []struct {
		legal  []int
		choice int
	}{{[]int{0, 2}, 0}, {[]int{0, 1, 2}, 2}, {[]int{0, 1, 2, 5}, 1}, {[]int{0, 1, 2, 3, 5}, 1}, {[]int{0, 1, 2, 5}, 1}} {
		var legal []int
		for action, isLegal := range o.AppendMask(nil) {
			if isLegal {
				legal = append(legal, action)
			}
		}
		if !slices.Equal(legal, step.legal) {
			t.Fatalf("VM %d: %v are legal, want %v", e.VM(), legal, step.legal)
		}
		if e.VM() == 4 && baselines.FirstFit.Place(o) != 1 {
			t.Error("first-fit switches on a PM although one that is on has room")
		}
		envtest.Must(e.Step(step.choice))(t)
	}
}

func TestAStateSuppliesThePast(t *testing.T) {
	sim := fleetOf(t, shifts, 4)
	residents := []env.Resident{{Name: "2", PM: 4, Size: trace.Size(2, 1)}, {Name: "elsewhere", PM: 2, Size: trace.Size(4, 1)}}
	past := envtest.Must(sim.Inhabit(residents, 0))(t)
	// The trace's VM 2 leaves at hour 3, and the other stays.
	if got := envtest.Run(t, sim, baselines.FirstFit, env.Episode{Start: 3, From: past})[0]; past.VM() != 3 || got.Value != 1.5 || got.PMs != 2 {
		t.Errorf("from VM %d: %+v", past.VM(), got)
	}
}

func TestPackingAsTheFilesStandAndInflated(t *testing.T) {
	pod := func(gpus float64) trace.Request {
		return trace.Request{Size: withGPUs(trace.Size(1, 1), gpus), Lifetime: trace.Second}
	}
	s := env.Scenario{Layout: *gpuCluster(t, 1, 2).Layout(), Rules: env.Packing{}}
	got := envtest.Run(t, envtest.Simulator(t, s, trace.New("", []trace.Request{pod(0.7), pod(0.7), pod(0.6), pod(0.2)})), baselines.FirstFit, env.Episode{})[0]
	if got.Value != 80 || got.GPUsAtFullDemand != 70 || got.Bound != 100 || !slices.Equal(got.Rejections, []int32{2}) || got.Truncated {
		t.Errorf("%+v", got)
	}
	s.Rules = env.Packing{Inflate: 1.5}
	got = envtest.Run(t, envtest.Simulator(t, s, trace.New("", []trace.Request{pod(0.25)})), baselines.FirstFit, env.Episode{Start: 7})[0]
	if got.Value != 100 || got.Allocations != 8 || got.Rejected != 4 {
		t.Errorf("%+v", got)
	}
}
