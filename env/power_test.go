package env_test

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func addsUp(got, want float64) bool { return math.Abs(got-want) <= 1e-9*max(1, math.Abs(want)) }

// hourly returns a request whose times are in hours.
func hourly(cpu, mem, arrival, lifetime float64) trace.Request {
	return trace.Request{Size: trace.Size(cpu, mem), Arrival: trace.Seconds(3600 * arrival), Lifetime: trace.Seconds(3600 * lifetime)}
}

// sluggish halves its VMs' speed when more than half of its CPU is allocated.
type sluggish struct{ env.LinearPower }

func (s sluggish) Awake(utilization [trace.Resources]float64) (watts, throughput float64) {
	if watts, throughput = s.LinearPower.Awake(utilization); utilization[trace.CPU] > 0.5 {
		throughput = 0.5
	}
	return watts, throughput
}

func TestEnergyOfAWorkedEpisode(t *testing.T) {
	scenario := envtest.Scenario("energy")
	scenario.Machines = scenario.Machines[:2]
	requests := trace.New("", []trace.Request{hourly(60, 20, 0, 2), hourly(40, 20, 1, 9), hourly(20, 20, 1, 9), hourly(1, 1, 4, 1)})
	got := envtest.Run(t, envtest.Simulator(t, scenario, requests), baselines.FirstFit, env.Episode{Requests: 4})[0]
	// PM 0 holds 60, 80, 20 and 20 cores in the four hours, and PM 1 holds 0, 40, 40 and 40.
	// The pool needs one PM for the last two.
	const watts, least = 350 + 10 + 400 + 300 + 2*(250+300), 350 + 10 + 700 + 2*(350+10)
	if !addsUp(got.KWh, watts/1000.) || !addsUp(got.Bound, least/1000.) || got.Value != got.KWh || !addsUp(got.Shortfall, (watts-least)/1000.) ||
		!addsUp(got.AwakeHours, 7) || !addsUp(got.CoreHours, 300) || !addsUp(got.Work, 300) {
		t.Errorf("%+v", got)
	}
}

func TestEnergyAndWorkAddUp(t *testing.T) {
	requests := trace.Synthesize(1, 6000)
	for _, name := range envtest.ScenarioNames {
		scenario := envtest.Scenario(name)
		scenario.Machines = scenario.Machines[:3]
		if scenario.Traits().Rejects {
			scenario.Rules = env.Rejecting{}
		}
		for pm := range scenario.Machines {
			scenario.Machines[pm].Power = sluggish{env.LinearPower{Sleep: float64(pm), Idle: 100, Peak: float64(200 + 50*pm)}}
		}
		e := envtest.Simulator(t, scenario, requests).NewEnv(nil)
		var want env.Outcome
		var cores []float64
		last := requests.VMs[500].Arrival
		pass := func(now trace.Time) {
			hours := (now - last).Hours()
			for pm, used := range cores {
				watts, speed := float64(pm%3), 1.0
				if used > 0 {
					watts = 100 + float64(100+50*(pm%3))*used/80
					want.AwakeHours += hours
				}
				if used > 40 {
					speed = 0.5
				}
				want.KWh, want.CoreHours, want.Work = want.KWh+watts*hours/1000, want.CoreHours+used*hours, want.Work+used*speed*hours
			}
			last = now
		}
		cores = make([]float64, 3)
		e.Watch = func(event env.Event) {
			pass(event.Time)
			switch size := requests.Flavors[requests.VMs[event.VM].Flavor][trace.CPU].Float(); event.Kind {
			case env.Placed:
				cores[event.Action/2] += size
			case env.Released:
				cores[event.Action/2] -= size
			case env.Grown:
				cores = append(cores, make([]float64, event.Action-len(cores))...)
			}
		}
		for o := envtest.Must(e.Reset(env.Episode{Start: 500}))(t); !e.Done(); {
			envtest.Must(e.Step(baselines.BestFit.Place(o)))(t)
		}
		if scenario.Traits().Stops {
			pass(requests.VMs[min(e.VM(), len(requests.VMs)-1)].Arrival)
		}
		got := e.Outcome()
		if !addsUp(got.KWh, want.KWh) || !addsUp(got.AwakeHours, want.AwakeHours) || !addsUp(got.CoreHours, want.CoreHours) || !addsUp(got.Work, want.Work) || got.Work >= got.CoreHours {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestNoPolicyUsesLessEnergyThanTheBound(t *testing.T) {
	requests := trace.Synthesize(2, 8000)
	for _, pms := range []int{1, 3, 30} {
		scenario := envtest.Scenario("energy")
		machine := scenario.Machines[0]
		scenario.Machines, scenario.Requests = nil, 600
		for range pms {
			scenario.Machines = append(scenario.Machines, machine)
		}
		sim := envtest.Simulator(t, scenario, requests)
		for _, heuristic := range baselines.All() {
			for _, got := range envtest.Run(t, sim, envtest.Must(heuristic.New(sim))(t), env.Episodes(requests.Splits().Train, 10)...) {
				if !(got.Bound > 0 && got.Bound <= got.KWh*(1+1e-12)) {
					t.Fatalf("%d PMs, %s: %g kWh against a bound of %g", pms, heuristic.Name, got.KWh, got.Bound)
				}
			}
		}
	}
}

func TestEnergyHasABoundOnlyOnIdenticalLinearPMs(t *testing.T) {
	for name, change := range map[string]func(*env.Machine){
		"another size":  func(m *env.Machine) { m.Capacity[trace.CPU] *= 2 },
		"another power": func(m *env.Machine) { m.Power = env.LinearPower{Idle: 1, Peak: 2} },
		"not linear":    func(m *env.Machine) { m.Power = sluggish{m.Power.(env.LinearPower)} },
	} {
		scenario := envtest.Scenario("energy")
		change(&scenario.Machines[1])
		got := envtest.Run(t, envtest.Simulator(t, scenario, trace.Synthesize(1, 300)), baselines.FirstFit, env.Episode{})[0]
		if scenario.Objective().Bounded || !math.IsNaN(got.Bound) || got.KWh <= 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
