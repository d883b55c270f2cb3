package features_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/features"
)

// A Spec chooses the features, Compile makes a Schema of it, and an Encoder computes them. Here a
// feature of one's own follows the built-in ones.
func Example() {
	layout := env.Uniform(3, 40, 90, 10)
	sim, err := env.NewSimulator(env.Scenario{Layout: layout}, trace.Synthesize(1, 1000))
	if err != nil {
		log.Fatal(err)
	}
	coresLeft := func(in features.Inputs) features.Expr { return in.After(0, trace.CPU) }
	spec := features.NewSpec(sim, false, false, 0)
	schema, err := features.Compile(spec, spec.DeclareWith(coresLeft))
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := env.NewCluster(layout)
	if err != nil {
		log.Fatal(err)
	}

	// The nodes of an empty cluster are all alike, so one record stands for the six.
	batch := schema.NewEncoder().Encode([]*env.Observation{cluster.Observe(trace.Size(4, 8))})
	inputs := schema.Features(&batch.Records)
	fmt.Println("actions:", batch.Actions)
	fmt.Println("36 cores are left:", inputs.Row(schema.Inputs - 1)[0] == 36)
	// Output:
	// actions: [0]
	// 36 cores are left: true
}
