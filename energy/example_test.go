package energy_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Search finds the placement of a batch that takes the least energy, and Follow the one that a policy makes.
func Example() {
	machine := env.Machine{Capacity: trace.Size(8, 32), Power: env.LinearPower{Idle: 100, Peak: 200}}
	cluster, err := env.NewCluster(env.Layout{Machines: slices.Repeat([]env.Machine{machine}, 3), Nodes: 1})
	if err != nil {
		log.Fatal(err)
	}
	batch := []trace.Vector{trace.Size(3, 4), trace.Size(3, 4), trace.Size(5, 4), trace.Size(5, 4)}

	best, err := energy.Search(cluster, batch)
	if err != nil {
		log.Fatal(err)
	}
	firstFit, err := energy.Follow(cluster, batch, baselines.FirstFit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("best: %.2f W a core\n", best.WattsPerCore)
	fmt.Printf("first-fit: %.2f W a core, on PMs %v\n", firstFit.WattsPerCore, firstFit.Actions)
	// Output:
	// best: 25.00 W a core
	// first-fit: 31.25 W a core, on PMs [0 0 1 2]
}
