package config_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
)

// A config is read in layers: here a built-in one, and then assignments as the flag -set takes them.
func Example() {
	layers, err := config.Layers([]string{"fading"}, "cluster_args.N=8", "trace.vms=1000", "agent.name=dqn")
	if err != nil {
		log.Fatal(err)
	}
	c, err := config.Load(experiment.Builtin().Algorithms, layers...)
	if err != nil {
		log.Fatal(err)
	}
	sim, err := c.Simulator()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Agent.Name, "on", sim.Scenario.Name())
	fmt.Println(len(sim.Scenario.Machines), "PMs and", len(sim.Trace.VMs), "VMs")
	// Output:
	// dqn on fading
	// 8 PMs and 1000 VMs
}
