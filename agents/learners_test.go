package agents_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/agents/ppo"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy"
)

// eachLearner runs a test for every algorithm with each kind of network.
func eachLearner(t *testing.T, test func(t *testing.T, s agents.Settings)) {
	for _, algorithm := range experiment.Builtin().Algorithms {
		if algorithm.Only != nil {
			continue
		}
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
		if got := shortfall(t, sim, train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 150_000})); got != 0 {
			t.Errorf("the shortfall is %g", got)
		}
	})
}

func TestBFloat16LearnsTheToyTaskAndExportsFloat32(t *testing.T) {
	if !kernel.FastPairs() {
		t.Skip("this processor ignores the setting")
	}
	sim := toy(t)
	run := func(rounded bool) *policy.Policy {
		s := with(t, ppo.Algorithm.Defaults(), fmt.Sprintf("{envs: 32, num_steps: 8, batch_size: 128, learning_rate: 0.01, bfloat16: %t}", rounded))
		return train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 50_000})
	}
	p := run(true)
	if got := shortfall(t, sim, p); got != 0 || p.Network.BFloat16 {
		t.Errorf("the shortfall is %g, and the policy rounds: %t", got, p.Network.BFloat16)
	}
	if slices.Equal(p.Network.Params, run(false).Network.Params) {
		t.Error("the setting changes nothing")
	}
}

func TestTheSeedAloneDecidesThePolicy(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("recovering"), trace.Synthesize(1, 5000))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		run := func(seed uint64, cores int) []byte {
			runtime.GOMAXPROCS(cores)
			return train(t, with(t, s, "{envs: 32, pairs: 4, episodes: 2}"), agents.Task{Sim: sim, Seed: seed, Steps: 4000}).Encode()
		}
		if first := run(1, 1); !bytes.Equal(first, run(1, 5)) || bytes.Equal(first, run(2, 1)) {
			t.Error("the policy depends on the cores, or not on the seed")
		}
	})
}

func TestEveryLearnerTrainsInEveryScenario(t *testing.T) {
	requests := trace.Synthesize(2, 6000)
	for _, name := range envtest.ScenarioNames {
		task := agents.Task{Sim: envtest.Simulator(t, envtest.Scenario(name), requests), Seed: 1, Steps: 3000, MinPMs: 1, MaxPMs: 3}
		for _, algorithm := range experiment.Builtin().Algorithms {
			if algorithm.Only != nil {
				continue
			}
			s := with(t, algorithm.Defaults(), "{envs: 8, num_steps: 16, batch_size: 64, pairs: 2, episodes: 1}")
			untrained := envtest.Must(s.NewLearner(task))(t).Policy()
			if p := train(t, s, task); slices.Equal(p.Network.Params, untrained.Network.Params) || !finite.All(p.Network.Params) {
				t.Errorf("%s learnt nothing in %s", algorithm.Name, name)
			}
		}
	}
}

// even has episodes of 8 VMs of one core, on two PMs whose nodes hold 4 each.
func even(t *testing.T) *env.Simulator {
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(1, 1), Lifetime: trace.Never}}, 400)
	scenario := envtest.Scenario("fading")
	scenario.Layout, scenario.Requests = env.Uniform(2, 4, 4, 2), 8
	return envtest.Simulator(t, scenario, trace.New("even", requests))
}

// habit pays for taking the roomiest node if sign is 1, and the fullest if it is -1. No one policy suits both.
func habit(sign float64, seen func(pms int)) map[string]env.Reward {
	return map[string]env.Reward{"habit": func(t *env.Transition) float64 {
		seen(t.Cluster.PMs())
		return sign * t.Cluster.Free(t.Action)[trace.CPU].Float()
	}}
}

const quickHabit = `{reward: habit, gamma: 0, n_step: 1, delta_reward: 0, advantage_scale: 1, temperature: 1, envs: 16,
	num_steps: 4, train_frequency: 2, batch_size: 32, buffer_size: 1000, pairs: 8, episodes: 1, learning_rate: 0.03}`

func nodesUsed(t *testing.T, sim *env.Simulator, p env.Policy, episode env.Episode) int {
	actions := play(t, sim, p, episode, math.MaxInt)
	return len(slices.Compact(slices.Sorted(slices.Values(actions))))
}

func TestAHabitLearntOnARangeOfSmallClustersHoldsOnThirtyPMs(t *testing.T) {
	sim := even(t)
	for _, algorithm := range experiment.Builtin().Algorithms {
		if algorithm.Only != nil {
			continue
		}
		for sign, wantNodes := range map[float64]int{1: 60, -1: 25} {
			var sizes [5]atomic.Bool
			rewards := habit(sign, func(pms int) { sizes[pms].Store(true) })
			p := train(t, with(t, algorithm.Defaults(), quickHabit), agents.Task{Sim: sim, Seed: 1, Steps: 10_000, MinPMs: 2, MaxPMs: 4, Rewards: rewards})
			if sizes[1].Load() || !sizes[2].Load() || !sizes[3].Load() || !sizes[4].Load() {
				t.Errorf("%s did not train on 2, 3 and 4 PMs", algorithm.Name)
			}
			if got := nodesUsed(t, sim, p, env.Episode{Start: 250, Requests: 100, PMs: 30}); math.Abs(float64(got-wantNodes)) > 5 {
				t.Errorf("%s with the sign %g put 100 VMs on %d nodes, want about %d", algorithm.Name, sign, got, wantNodes)
			}
		}
	}
}

// play returns a policy's actions in an episode, up to the given VM.
func play(t *testing.T, sim *env.Simulator, p env.Policy, episode env.Episode, last int) (actions []int) {
	e := sim.NewEnv(nil)
	for o := envtest.Must(e.Reset(episode))(t); !e.Done() && e.VM() <= last; {
		actions = append(actions, p.Place(o))
		envtest.Must(e.Step(actions[len(actions)-1]))(t)
	}
	return actions
}

// changedFrom returns a simulator in which all that happens after the arrival of a VM is changed: the
// later VMs' sizes, and the lifetimes of those that are still running. -1 changes nothing.
func changedFrom(t *testing.T, now int) *env.Simulator {
	original := trace.Synthesize(3, 4000)
	requests := make([]trace.Request, len(original.VMs))
	for i, vm := range original.VMs {
		r := trace.Request{Size: original.Flavors[vm.Flavor], Arrival: vm.Arrival, Lifetime: min(vm.Release-vm.Arrival, 1e6*trace.Second)}
		if now >= 0 && i > now {
			r.Size = trace.Size(7, 3)
		}
		if now >= 0 && r.Arrival+r.Lifetime > original.VMs[now].Arrival {
			r.Lifetime *= 3
		}
		requests[i] = r
	}
	return envtest.Simulator(t, envtest.Scenario("recovering"), trace.New("trace", requests))
}

func TestOnlyTheTrainingSplitShapesAPolicy(t *testing.T) {
	original := changedFrom(t, -1)
	last := original.Trace.Splits().Train.End - 1
	outside, inside := changedFrom(t, last), changedFrom(t, last-20)
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		s = with(t, s, "{envs: 32, pairs: 4, episodes: 2}")
		weights := func(sim *env.Simulator) []float32 {
			return train(t, s, agents.Task{Sim: sim, Seed: 1, Steps: 6000}).Network.Params
		}
		want := weights(original)
		if !slices.Equal(weights(outside), want) {
			t.Error("the validation and test splits change the policy")
		}
		if slices.Equal(weights(inside), want) {
			t.Error("the end of the training split does not change the policy, so a leak would not either")
		}
	})
}

func TestTheFutureChangesNoDecision(t *testing.T) {
	const now = 2700
	original, changed := changedFrom(t, -1), changedFrom(t, now)
	same := func(t *testing.T, name string, p, q env.Policy) {
		episode := env.Episode{Start: now - 100}
		if got := play(t, changed, q, episode, now); len(got) != 101 || !slices.Equal(got, play(t, original, p, episode, now)) {
			t.Errorf("%s: the decisions differ, or there are only %d", name, len(got))
		}
	}
	for _, h := range baselines.All() {
		if p, err := h.New(original); err == nil {
			same(t, h.Name, p, envtest.Must(h.New(changed))(t))
		}
	}
	eachLearner(t, func(t *testing.T, s agents.Settings) {
		p := train(t, with(t, s, "{envs: 32, pairs: 2, episodes: 1}"), agents.Task{Sim: original, Seed: 1, Steps: 2000})
		same(t, "the policy", p, p)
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
