package capacity_test

import (
	"context"
	"fmt"
	"log"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/capacity"
)

// How many PMs does best-fit need to turn at most 1% of the VMs away?
func Example() {
	var requests []trace.Request
	for i := range trace.Time(200) { // 20 run at a time, and a PM holds 4
		requests = append(requests, trace.Request{Size: trace.Size(4, 8), Arrival: i * trace.Second, Lifetime: 20 * trace.Second})
	}
	scenario := env.Scenario{Layout: env.Uniform(1, 10, 20, 10), Rules: env.Rejecting{}, Release: true}
	sim, err := env.NewSimulator(scenario, trace.New("steady", requests))
	if err != nil {
		log.Fatal(err)
	}
	policies := []experiment.Named{{Name: "best-fit", Policy: baselines.BestFit}}
	plan, err := capacity.NewPlan(context.Background(), sim, policies, nil, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("best-fit needs", plan.Answer(0).PMs, "PMs; one pool would need", plan.Least)
	// Output: best-fit needs 5 PMs; one pool would need 4
}
