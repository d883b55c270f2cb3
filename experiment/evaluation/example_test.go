package evaluation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

// Compare plays policies on the same episodes, and the scenario's Measure ranks them.
func Example() {
	sim, err := env.NewSimulator(env.Scenario{Layout: env.Uniform(5, 40, 90, 32)}, trace.Synthesize(1, 10_000))
	if err != nil {
		log.Fatal(err)
	}
	policies, err := experiment.Builtin().Policies(sim, "best-fit", "worst-fit")
	if err != nil {
		log.Fatal(err)
	}
	suite := evaluation.Suite{Source: "the test split", Episodes: sim.WholeEpisodes(sim.Trace.Splits().Test, 20)}
	report, err := evaluation.Compare(context.Background(), sim, suite, policies...)
	if err != nil {
		log.Fatal(err)
	}

	measure := evaluation.MeasureOf(&sim.Scenario)
	first, second := report.Results[0], report.Results[1]
	better := measure.Better(measure.Score(first.Outcomes), measure.Score(second.Outcomes))
	fmt.Printf("%s beats %s over %d episodes: %v\n", first.Name, second.Name, len(first.Outcomes), better)
	// Output: best-fit beats worst-fit over 20 episodes: true
}
