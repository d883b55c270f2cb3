package agents

import (
	"math"

	"github.com/vmsched/vmsched/agents/features"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
)

// standardize returns the layout with each feature shifted and scaled to a mean of 0 and a deviation
// of about 1, as measured on some training episodes.
func (c *Core) standardize(raw *features.Layout) (*features.Layout, error) {
	const episodes, longest, stride = 48, 4000, 8
	e, encoder := c.Task.Sim.NewEnv(nil), raw.NewEncoder()
	sums, squares, n := make([]float64, raw.Inputs), make([]float64, raw.Inputs), 0.0
	for range episodes {
		o, err := e.Reset(c.Episode(c.random))
		for ; err == nil && !e.Done() && o.Placed < longest; _, err = e.Step(baselines.PackBalance.Place(o)) {
			if o.Placed%stride > 0 {
				continue
			}
			sample := raw.Features(&encoder.Encode([]*env.Observation{o}).Records)
			for i := range sums {
				for _, x := range sample.Row(i) {
					sums[i], squares[i] = sums[i]+float64(x), squares[i]+float64(x*x)
				}
			}
			n += float64(sample.Cols)
		}
		if err != nil {
			return nil, err
		}
	}
	// The floor keeps a feature that hardly varies in training from swamping the others elsewhere.
	const leastDeviation = 0.1
	means, deviations := sums, squares
	for i := range sums {
		means[i] /= max(n, 1)
		deviations[i] = math.Sqrt(max(squares[i]/max(n, 1)-means[i]*means[i], leastDeviation*leastDeviation))
	}
	return features.Compile(raw.Spec, raw.Graph.Standardized(means, deviations))
}
