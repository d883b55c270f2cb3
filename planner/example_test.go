package planner_test

import (
	"context"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/planner"
)

// Three PMs each hold one small VM. Two moves put them all on one.
func ExampleSearch() {
	cluster, _ := env.NewCluster(env.Uniform(3, 40, 90, 10))
	small := cluster.Layout().Request(trace.Size(4, 8))
	for pm := range 3 {
		_, _ = cluster.Start(pm*cluster.Layout().Nodes, &small, pm)
	}
	plan, _ := planner.Search(context.Background(), cluster, planner.Goal{Moves: 10})
	fmt.Printf("%d moves: %d empty PMs before, %d after\n", len(plan.Moves), plan.Before, plan.After)
	// Output: 2 moves: 0 empty PMs before, 2 after
}
