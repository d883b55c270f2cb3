package refine_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/refine"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// The learner starts from the best of its rules, and each call of Learn plays one generation.
// Its policy is a single layer: a weight for each feature.
func Example() {
	fleet := env.Scenario{Layout: env.Uniform(1, 40, 90, 10), Rules: env.Fleet{}, Release: true}
	sim, err := env.NewSimulator(fleet, trace.Synthesize(1, 500))
	if err != nil {
		log.Fatal(err)
	}
	settings := refine.Algorithm.Defaults().(*refine.Settings)
	settings.Pairs = 2
	learner, err := settings.NewLearner(agents.Task{Sim: sim, Seed: 1, Steps: 1000})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := learner.Learn(); err != nil {
		log.Fatal(err)
	}

	p := learner.Policy()
	weights, _ := p.Network.Layer(0)
	fmt.Println("layers:", len(p.Network.Widths)-1)
	fmt.Println("a weight for each feature:", len(weights) == len(p.Schema.Terms()))
	// Output:
	// layers: 1
	// a weight for each feature: true
}
