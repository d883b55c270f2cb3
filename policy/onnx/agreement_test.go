//go:build integration

package onnx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/configs"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

func TestEveryKindOfNetworkAgreesOnEveryKindOfCluster(t *testing.T) {
	policytest.Each(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		states := policytest.States(t, sim, baselines.Random, min(500, 4000/len(sim.Scenario.Machines)))
		checkAgreement(t, p, sim.Scenario.Layout, states, len(onnx.Columns(p)))
	})
}

func TestOneSharedModelServesOtherClusters(t *testing.T) {
	for _, kind := range policytest.Kinds {
		if kind.Flat {
			continue
		}
		// The mixed cluster has another split rule, and two resources that the policy never met.
		p := policytest.Untrained(t, policytest.Uniform(t, 5), kind)
		for name, sim := range map[string]*env.Simulator{"1,001 PMs": policytest.Uniform(t, 1001), "mixed": policytest.Mixed(t, 3, 2)} {
			t.Run(kind.Name+"/"+name, func(t *testing.T) {
				states := policytest.States(t, sim, baselines.Random, 30+1000/len(sim.Scenario.Machines))
				checkAgreement(t, p, sim.Scenario.Layout, states, trace.Resources)
			})
		}
	}
}

func TestPositionsTellPowerModelsApart(t *testing.T) {
	scenario := envtest.Scenario("energy")
	scenario.Machines = slices.Repeat(scenario.Machines, 8)
	for pm := 1; pm < len(scenario.Machines); pm += 3 {
		scenario.Machines[pm].Power = env.LinearPower{Sleep: 5, Idle: 100, Peak: 300}
	}
	sim := envtest.Simulator(t, scenario, trace.Synthesize(1, 20_000))
	for _, kind := range policytest.Kinds {
		if p := policytest.Untrained(t, sim, kind); !kind.Flat {
			if !p.Schema.Positions {
				t.Fatal("the policy reads no positions")
			}
			checkAgreement(t, p, scenario.Layout, policytest.States(t, sim, baselines.PackBalance, 200), 2)
		}
	}
}

// traces runs a test on the real trace, or on the synthetic one where that is absent.
func traces(t *testing.T, test func(t *testing.T, requests *trace.Trace)) {
	absent := false
	t.Run("real", func(t *testing.T) {
		defer func() { absent = t.Skipped() }()
		test(t, envtest.Huawei(t))
	})
	if absent {
		t.Run("synthetic", func(t *testing.T) { test(t, trace.Synthesize(1, trace.SyntheticVMs)) })
	}
}

// checkTrained trains briefly, and checks the model on the states that the policy itself leads to.
func checkTrained(t *testing.T, requests *trace.Trace, name string, sets ...string) {
	const steps, states = 30_000, 3000
	layers := envtest.Must(config.Layers([]string{name}, sets...))(t)
	c := envtest.Must(config.Load(experiment.Builtin().Algorithms, layers...))(t)
	sim := envtest.Must(c.SimulatorOn(requests))(t)
	learner := envtest.Must(c.Agent.Settings.NewLearner(agents.Task{Sim: sim, Seed: 1, Steps: c.Train.Steps}))(t)
	untrained := learner.Policy()
	for done := int64(0); done < steps; {
		done = envtest.Must(learner.Learn())(t).Steps
	}
	p := envtest.Must(policy.Decode(learner.Policy().Encode()))(t)
	if slices.Equal(p.Network.Params, untrained.Network.Params) {
		t.Fatal("training changed no weight")
	}
	checkAgreement(t, p, sim.Scenario.Layout, policytest.States(t, sim, p, states), len(onnx.Columns(p)))
}

func TestEveryLearnerAgrees(t *testing.T) {
	algorithms := experiment.Builtin().Algorithms
	if len(algorithms) == 0 {
		t.Fatal("there are no learners")
	}
	traces(t, func(t *testing.T, requests *trace.Trace) {
		for _, algorithm := range algorithms {
			if algorithm.Only != nil {
				continue
			}
			for _, network := range []string{"shared", "flat"} {
				t.Run(algorithm.Name+"/"+network, func(t *testing.T) {
					checkTrained(t, requests, "recovering", "agent.name="+algorithm.Name, "agent.network="+network)
				})
			}
		}
		for _, name := range []string{"ppo", "schedq"} {
			t.Run(name+"/energy", func(t *testing.T) { checkTrained(t, requests, "energy", "agent.name="+name) })
		}
	})
}

func TestEveryBestConfigAgrees(t *testing.T) {
	names := slices.DeleteFunc(configs.Names(), func(name string) bool { return !strings.HasPrefix(name, "best/") })
	if len(names) == 0 {
		t.Skip("configs/best holds no config")
	}
	traces(t, func(t *testing.T, requests *trace.Trace) {
		for _, name := range names {
			t.Run(name, func(t *testing.T) { checkTrained(t, requests, name) })
		}
	})
}
