package baselines_test

import (
	"fmt"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// A rule is a cost for each legal action. This one takes the highest-numbered node that fits.
func ExampleCost() {
	lastFit := baselines.Cost(func(_ *env.Observation, action int) (cost, tieBreak float64) {
		return -float64(action), 0
	})
	cluster, _ := env.NewCluster(env.Uniform(3, 40, 90, 10))
	request := cluster.Layout().Request(trace.Size(4, 8))
	fmt.Println(baselines.FirstFit.Place(cluster.ObserveRequest(&request)), lastFit.Place(cluster.ObserveRequest(&request)))
	// Output: 0 5
}
