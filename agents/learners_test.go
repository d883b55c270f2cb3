package agents_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
)

// eachLearner runs a test for every algorithm with each kind of network.
func eachLearner(t *testing.T, test func(t *testing.T, s agents.Settings)) {
	for _, algorithm := range experiment.Builtin().Algorithms {
		for _, network := range []string{"shared", "flat"} {
			t.Run(algorithm.Name+"/"+network, func(t *testing.T) {
				test(t, with(t, algorithm.Defaults(), "network: "+network))
			})
		}
	}
}

// with changes the settings that s has, and ignores the others.
func with(t testing.TB, s agents.Settings, changes string) agents.Settings {
	if err := errors.Join(yaml.Unmarshal([]byte(changes), s), s.Validate()); err != nil {
		t.Fatal(err)
	}
	return s
}

func train(t testing.TB, s agents.Settings, task agents.Task) *policy.Policy {
	l := envtest.Must(s.NewLearner(task))(t)
	for envtest.Must(l.Learn())(t).Steps < task.Steps {
		continue
	}
	return l.Policy()
}

// toy repeats four small VMs and two large split ones. All six fit on its two PMs only if the small
// ones go to four different nodes.
func toy(t *testing.T) *env.Simulator {
	small, large := trace.Request{Size: trace.Size(1, 1)}, trace.Request{Size: trace.Size(6, 6)}
	requests := slices.Repeat([]trace.Request{small, small, small, small, large, large}, 100)
	return envtest.Simulator(t, env.Scenario{Layout: env.Uniform(2, 4, 4, 2)}, trace.New("toy", requests))
}

func shortfall(t *testing.T, sim *env.Simulator, p env.Policy) (sum float64) {
	for _, o := range envtest.Run(t, sim, p, env.Episodes(trace.Span{Start: 400, End: 442}, 6)...) {
		sum += o.Shortfall
	}
	return sum
}

func TestEveryLearnerSolvesAToyTaskThatFirstFitFails(t *testing.T) {
	sim := toy(t)
	if shortfall(t, sim, baselines.FirstFit) == 0 {
		t.Fatal("first-fit solves the task")
	}
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		s = with(t, s, "{envs: 32, num_steps: 8, batch_size: 128, n_step: 2, pairs: 16, episodes: 6, learning_rate: 0.01}")
		if got := shortfall(t, sim, train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 300_000})); got != 0 {
			t.Errorf("the shortfall is %g", got)
		}
	})
}

func TestTheSeedAloneDecidesThePolicy(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("recovering"), trace.Synthesize(1, 5000))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		run := func(seed uint64, cores int) []byte {
			runtime.GOMAXPROCS(cores)
			return train(t, with(t, s, "{pairs: 4, episodes: 2}"), agents.Task{Sim: sim, Seed: seed, Steps: 16_000}).Encode()
		}
		if first := run(1, 1); !bytes.Equal(first, run(1, 5)) || bytes.Equal(first, run(2, 1)) {
			t.Error("the policy depends on the cores, or not on the seed")
		}
	})
}

func TestEveryLearnerTrainsInEveryScenarioAndOnARangeOfSizes(t *testing.T) {
	requests := trace.Synthesize(2, 6000)
	for _, name := range envtest.ScenarioNames {
		sim := envtest.Simulator(t, envtest.Scenario(name), requests)
		for _, algorithm := range experiment.Builtin().Algorithms {
			s := with(t, algorithm.Defaults(), "{envs: 8, num_steps: 16, batch_size: 64, pairs: 2, episodes: 1}")
			p := train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 6000, MinPMs: 1, MaxPMs: 3})
			if got := envtest.Run(t, sim, p, env.Episode{Start: 3000, PMs: 30})[0]; got.Allocations < 100 {
				t.Errorf("%s in %s placed %d VMs on 30 PMs", algorithm.Name, name, got.Allocations)
			}
		}
	}
}

// Learning from VMs outside the training split, or acting on what is yet to come, would show as a change.
func TestNeitherTheFutureNorOtherSplitsChangeAnything(t *testing.T) {
	const vms, now = 4000, 2700
	original := trace.Synthesize(3, vms)
	requests := make([]trace.Request, vms)
	for i, vm := range original.VMs {
		requests[i] = trace.Request{Size: original.Flavors[vm.Flavor], Arrival: vm.Arrival, Lifetime: min(vm.Release-vm.Arrival, 1e6*trace.Second)}
	}
	sims := []*env.Simulator{envtest.Simulator(t, envtest.Scenario("recovering"), trace.New("a", requests))}
	for i := now - 100; i < vms; i++ {
		if r := &requests[i]; i > now {
			r.Size = trace.Size(7, 3)
		} else if r.Arrival+r.Lifetime > requests[now].Arrival {
			r.Lifetime *= 3
		}
	}
	sims = append(sims, envtest.Simulator(t, envtest.Scenario("recovering"), trace.New("b", requests)))

	same := func(t *testing.T, policyFor func(*env.Simulator) env.Policy) {
		var actions [2][]int32
		for i, sim := range sims {
			e, p := sim.NewEnv(nil), policyFor(sim)
			for o := envtest.Must(e.Reset(env.Episode{Start: now - 100}))(t); e.VM() <= now; {
				envtest.Must(e.Step(p.Place(o)))(t)
			}
			actions[i] = e.Actions()
		}
		if !slices.Equal(actions[0], actions[1]) {
			t.Error("the decisions differ")
		}
	}
	for _, h := range baselines.All() {
		same(t, func(sim *env.Simulator) env.Policy { return envtest.Must(h.New(sim))(t) })
	}
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		s = with(t, s, "{pairs: 2, episodes: 2}")
		same(t, func(sim *env.Simulator) env.Policy { return train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 10_000}) })
	})
}

func TestANaNRewardStopsEveryLearner(t *testing.T) {
	rewards := map[string]env.Reward{"broken": func(*env.Transition) float64 { return math.NaN() }}
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		l := envtest.Must(with(t, s, "reward: broken").NewLearner(agents.Task{Sim: toy(t), Steps: 1e6, Rewards: rewards}))(t)
		var err error
		for round := 0; round < 100 && err == nil; round++ {
			_, err = l.Learn()
		}
		if !errors.Is(err, nn.ErrNotFinite) {
			t.Errorf("got %v", err)
		}
	})
}

func TestImpossibleTasksAreRefused(t *testing.T) {
	requests := trace.Synthesize(1, 1000)
	fading, expansion := envtest.Simulator(t, envtest.Scenario("fading"), requests), envtest.Simulator(t, envtest.Scenario("expansion"), requests)
	for _, c := range []struct {
		changes, want string
		task          agents.Task
	}{
		{"network: flat", "grows", agents.Task{Sim: expansion}},
		{"network: flat", "range of cluster sizes", agents.Task{Sim: fading, MinPMs: 3, MaxPMs: 8}},
		{"", "at most 20000 PMs", agents.Task{Sim: fading, MinPMs: 1, MaxPMs: 1e6}},
		{"reward: fame", "unknown reward", agents.Task{Sim: fading}},
		{"hidden: [4096, 4096, 4096]", "parameters", agents.Task{Sim: fading}},
		{"buffer_size: 50000000", "GiB", agents.Task{Sim: fading}},
		{"samplers: 7", "evenly", agents.Task{Sim: fading}},
	} {
		_, err := with(t, experiment.Builtin().Algorithms[0].Defaults(), c.changes).NewLearner(c.task)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v", c.changes, err)
		}
	}
}
