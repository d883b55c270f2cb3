package tasks_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/tasks"
)

var (
	firstFit = baselines.Fixed("first-fit", baselines.FirstFit).New
	brokers  = []tasks.Broker{tasks.FirstCome, tasks.ShortestFirst}
	sharings = []tasks.Sharing{tasks.SpaceShared, tasks.TimeShared}
)

func run(t testing.TB, m tasks.Model) *tasks.Result {
	t.Helper()
	return envtest.Must(tasks.Run(&m, firstFit))(t)
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-7*max(1, math.Abs(b)) }

func textbook(broker tasks.Broker, sharing tasks.Sharing) tasks.Model {
	return tasks.Model{
		Hosts:  []tasks.Machine{{MIPS: 1000, Cores: 1, Mem: 2048}},
		VMs:    []tasks.Machine{{MIPS: 250, Cores: 1, Mem: 512, Bandwidth: 1000, Storage: 10000, Ready: 0.1}},
		Tasks:  []tasks.Task{{Length: 40000, Cores: 1}, {Length: 10000, Cores: 1}, {Length: 20000, Cores: 1}},
		Broker: broker, Sharing: sharing, Prices: tasks.Prices{CPU: 3, Mem: 0.05, Bandwidth: 0.01, Storage: 0.001},
	}
}

// random returns a model whose tasks have up to width cores and arrive within span seconds.
func random(seed uint64, vms, count, width int, span float64) tasks.Model {
	r := rand.New(rand.NewPCG(seed, 0))
	m := tasks.Model{Broker: brokers[seed%2], Sharing: sharings[seed/2%2]}
	for range vms {
		m.Hosts = append(m.Hosts, tasks.Machine{MIPS: 1000, Cores: width, Mem: 4096})
		m.VMs = append(m.VMs, tasks.Machine{MIPS: 250 * float64(1+r.IntN(4)), Cores: 1 + r.IntN(width), Mem: 512, Ready: float64(r.IntN(3))})
	}
	for range count {
		m.Tasks = append(m.Tasks, tasks.Task{Length: float64(r.IntN(20000)), Cores: 1 + r.IntN(width), Arrival: math.Floor(r.Float64() * span)})
	}
	return m
}

func TestTextbookTimes(t *testing.T) {
	for _, c := range []struct {
		model tasks.Model
		want  [][2]float64
	}{
		{textbook(tasks.ShortestFirst, tasks.SpaceShared), [][2]float64{{120.1, 280.1}, {0.1, 40.1}, {40.1, 120.1}}},
		{textbook(tasks.FirstCome, tasks.SpaceShared), [][2]float64{{0.1, 160.1}, {160.1, 200.1}, {200.1, 280.1}}},
		{textbook(tasks.ShortestFirst, tasks.TimeShared), [][2]float64{{0.1, 280.1}, {0.1, 120.1}, {0.1, 200.1}}},
	} {
		for i, got := range run(t, c.model).Tasks {
			if !near(got.Start, c.want[i][0]) || !near(got.Finish, c.want[i][1]) {
				t.Errorf("%s, %s: task %d ran %v, want %v", c.model.Broker, c.model.Sharing, i, got, c.want[i])
			}
		}
	}
	s := run(t, textbook(tasks.ShortestFirst, tasks.SpaceShared)).Summary()
	if !near(s.MeanWait, 160.3/3) || !near(s.MeanTurnaround, 440.3/3) || !near(s.Makespan, 280.1) || !near(s.Cost, 840+25.6+10+10) {
		t.Errorf("summary %+v", s)
	}
}

// inUse returns the cores that the tasks of a VM hold at an instant.
func inUse(r *tasks.Result, vm int, at float64) (cores int) {
	for i, task := range r.Tasks {
		if task.VM == vm && task.Start <= at && at < task.Finish {
			cores += r.Model.Tasks[i].Cores
		}
	}
	return cores
}

func TestWorkAddsUpAndNoCoreIdlesWhileATaskFits(t *testing.T) {
	for seed := range uint64(60) {
		r := run(t, random(seed, 3, 40, 4, 200))
		instants := []float64{0, 1, 2}
		for i, task := range r.Tasks {
			instants = append(instants, r.Model.Tasks[i].Arrival, task.Finish)
		}
		slices.Sort(instants)
		instants = slices.Compact(instants)
		for i, got := range r.Tasks {
			if got.VM == tasks.None {
				continue
			}
			task, vm, done := r.Model.Tasks[i], r.Model.VMs[got.VM], 0.0
			due := max(task.Arrival, vm.Ready)
			if got.Start < due || r.Model.Sharing == tasks.TimeShared && got.Start != due {
				t.Fatalf("seed %d: task %d is due at %g and starts at %g", seed, i, due, got.Start)
			}
			for k, at := range instants {
				if at < due || at >= got.Finish {
					continue
				}
				cores := inUse(r, got.VM, at)
				if r.Model.Sharing == tasks.SpaceShared && cores > vm.Cores || at < got.Start && cores+task.Cores <= vm.Cores {
					t.Fatalf("seed %d, task %d: %d of %d cores are in use at %g", seed, i, cores, vm.Cores, at)
				}
				if at >= got.Start {
					done += (instants[k+1] - at) * vm.MIPS * min(1, float64(vm.Cores)/float64(cores))
				}
			}
			if !near(done, task.Length) {
				t.Fatalf("seed %d: task %d got %g of its %g MI", seed, i, done, task.Length)
			}
		}
	}
}

func TestShortestFirstNeverWaitsLongerOnOneCore(t *testing.T) {
	for seed := range uint64(200) {
		m := random(seed, 1, 1+int(seed), 1, 0)
		m.Sharing, m.Broker = tasks.SpaceShared, tasks.FirstCome
		fcfs := run(t, m).Summary()
		m.Broker = tasks.ShortestFirst
		if sjf := run(t, m).Summary(); sjf.MeanWait > fcfs.MeanWait*(1+1e-12) || seed > 10 && sjf.MeanWait >= fcfs.MeanWait || !near(sjf.Makespan, fcfs.Makespan) {
			t.Fatalf("seed %d: sjf %+v, fcfs %+v", seed, sjf, fcfs)
		}
	}
}

func TestLateShortTaskPassesWaitingOnesButNotTheRunningOne(t *testing.T) {
	m := textbook(tasks.ShortestFirst, tasks.SpaceShared)
	m.Tasks[1].Arrival, m.Tasks[2].Arrival = 20, 10
	if got := run(t, m).Tasks; !near(got[1].Start, 160.1) || !near(got[2].Start, 200.1) {
		t.Errorf("%+v", got)
	}
}

func TestBrokerGoesRoundTheVMsThatAreWideEnough(t *testing.T) {
	for seed := range uint64(20) {
		m := random(seed, 7, 100, 9, float64(seed))
		order, turn := make([]int, len(m.Tasks)), 0
		for i := range order {
			order[i], m.Tasks[i].Arrival = i, m.Tasks[i].Arrival/3
		}
		slices.SortStableFunc(order, func(i, j int) int {
			a, b := m.Tasks[i], m.Tasks[j]
			if a.Arrival == b.Arrival && m.Broker == tasks.ShortestFirst {
				return cmp.Compare(a.Length, b.Length)
			}
			return cmp.Compare(a.Arrival, b.Arrival)
		})
		results := run(t, m).Tasks
		for _, i := range order {
			got := results[i]
			want := tasks.None
			for k := range m.VMs {
				if vm := (turn + k) % len(m.VMs); m.VMs[vm].Cores >= m.Tasks[i].Cores {
					want, turn = vm, vm+1
					break
				}
			}
			if got.VM != want {
				t.Fatalf("seed %d: task %d went to VM %d, want %d", seed, i, got.VM, want)
			}
		}
	}
}

func TestWhatCanNeverRunFails(t *testing.T) {
	for name, host := range map[string]tasks.Machine{
		"slow cores": {MIPS: 200, Cores: 8, Mem: 2048},
		"memory":     {MIPS: 1000, Cores: 1, Mem: 511},
		"bandwidth":  {MIPS: 1000, Cores: 1, Mem: 2048, Bandwidth: 999},
		"storage":    {MIPS: 1000, Cores: 1, Mem: 2048, Storage: 9999},
	} {
		m := textbook(tasks.FirstCome, tasks.TimeShared)
		roomy := m.Hosts[0]
		m.Hosts[0] = host
		if s := run(t, m).Summary(); s.FailedVMs != 1 || s.Failed != 3 || s.Cost != 0 || !math.IsNaN(s.Makespan) {
			t.Errorf("%s: %+v", name, s)
		}
		m.Hosts = append(m.Hosts, roomy)
		if run(t, m).Hosts[0] != 1 {
			t.Errorf("%s: the VM passes over a host that suits it", name)
		}
	}
}

func TestEveryHeuristicKeepsWithinTheHosts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	m := textbook(tasks.FirstCome, tasks.SpaceShared)
	m.Hosts, m.VMs = nil, nil
	draw := func(scale int) tasks.Machine {
		amount := func() float64 { return float64(scale * 500 * (1 + r.IntN(3))) }
		return tasks.Machine{MIPS: 500 * float64(1+r.IntN(3)), Cores: 1 + r.IntN(2*scale), Mem: amount(), Bandwidth: amount(), Storage: amount()}
	}
	for range 30 {
		m.Hosts = append(m.Hosts, draw(4))
		m.VMs = append(m.VMs, slices.Repeat([]tasks.Machine{draw(1)}, 4)...)
	}
	needs := func(x tasks.Machine) [4]float64 {
		return [...]float64{x.MIPS * float64(x.Cores), x.Mem, x.Bandwidth, x.Storage}
	}
	for _, heuristic := range baselines.All() {
		taken := make([][4]float64, len(m.Hosts))
		for i, chosen := range envtest.Must(tasks.Run(&m, heuristic.New))(t).Hosts {
			for h, host := range m.Hosts {
				after, fits := needs(m.VMs[i]), m.VMs[i].MIPS <= host.MIPS && m.VMs[i].Cores <= host.Cores
				for k, capacity := range needs(host) {
					after[k] += taken[h][k]
					fits = fits && after[k] <= capacity
				}
				if h == chosen && !fits || chosen == tasks.None && fits {
					t.Fatalf("%s: VM %d is on host %d; it fits host %d: %t", heuristic.Name, i, chosen, h, fits)
				}
				if h == chosen {
					taken[h] = after
				}
			}
		}
	}
}

func TestResultDoesNotDependOnTheCores(t *testing.T) {
	m := random(1, 50, 5000, 4, 1000)
	want := run(t, m)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !reflect.DeepEqual(run(t, m), want) {
		t.Error("one core gives another result")
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*tasks.Model){
		"broker is":             func(m *tasks.Model) { m.Broker = "lifo" },
		"sharing is":            func(m *tasks.Model) { m.Sharing = "" },
		"prices":                func(m *tasks.Model) { m.Prices.CPU = -1 },
		"0 hosts":               func(m *tasks.Model) { m.Hosts = nil },
		"VM 0: mips is 0":       func(m *tasks.Model) { m.VMs[0].MIPS = 0 },
		"task 2: length is NaN": func(m *tasks.Model) { m.Tasks[2].Length = math.NaN() },
	} {
		m := textbook(tasks.FirstCome, tasks.SpaceShared)
		spoil(&m)
		if _, err := tasks.Run(&m, firstFit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkMillionTasks(b *testing.B) {
	m := random(1, 1000, 1_000_000, 4, 10_000)
	for _, m.Sharing = range sharings {
		for _, m.Broker = range brokers {
			b.Run(fmt.Sprintf("%s/%s", m.Sharing, m.Broker), func(b *testing.B) {
				for b.Loop() {
					run(b, m)
				}
			})
		}
	}
}
