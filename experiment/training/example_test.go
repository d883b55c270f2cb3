package training_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
)

// Run trains as a config says, and leaves the policy, the metrics and a summary in a run directory.
func Example() {
	registry := experiment.Builtin()
	c, err := config.Parse(registry.Algorithms, "example", []byte(`
cluster_args: {N: 3, CPU: 40, MEM: 90}
trace: {vms: 5000}
agent: {name: ppo, envs: 8, num_steps: 16, batch_size: 64}
train: {steps: 512, validations: 2, validation_episodes: 5, keep: last}`))
	if err != nil {
		log.Fatal(err)
	}
	sim, err := c.Simulator()
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	summary, err := training.Run(context.Background(), training.Options{Config: c, Sim: sim, Registry: registry, Dir: dir})
	if err != nil {
		fmt.Println(err)
		return
	}
	state, _ := training.StateOf(dir)
	fmt.Println(summary.Agent, state, "after", summary.Steps, "steps")
	// Output: ppo finished after 512 steps
}
