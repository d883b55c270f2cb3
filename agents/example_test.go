package agents_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/ppo"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Every algorithm is trained in the same way: its settings make a learner, which learns a round at a time.
// Package experiment/training adds validation and checkpoints to this loop.
func Example() {
	scenario := env.Scenario{Layout: env.Uniform(3, 40, 90, 10)}
	sim, err := env.NewSimulator(scenario, trace.Synthesize(1, 2000))
	if err != nil {
		log.Fatal(err)
	}
	settings := ppo.Algorithm.Defaults().(*ppo.Settings)
	settings.Envs, settings.NumSteps, settings.BatchSize = 8, 16, 64
	task := agents.Task{Sim: sim, Seed: 1, Steps: 512}
	learner, err := settings.NewLearner(task)
	if err != nil {
		log.Fatal(err)
	}

	var progress agents.Progress
	for progress.Steps < task.Steps {
		if progress, err = learner.Learn(); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(progress.Steps, "steps; the policy suits the scenario:", learner.Policy().Check(&scenario) == nil)
	// Output: 512 steps; the policy suits the scenario: true
}
