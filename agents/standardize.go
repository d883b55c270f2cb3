package agents

import (
	"math"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy/features"
)

// moments holds the mean and the deviation of each feature. Networks learn on standardised features.
// A policy has that step folded into its first layer, so that acting does not pay for it.
type moments struct{ means, deviations []float64 }

// measure returns the moments of a schema's features on some training episodes of a tidy heuristic.
func (c *Core) measure(schema *features.Schema) (moments, error) {
	const episodes, longest, samples = 48, 20_000, 64
	e, encoder := c.Task.Sim.NewEnv(nil), schema.NewEncoder()
	sums, squares, n := make([]float64, schema.Inputs), make([]float64, schema.Inputs), 0.0
	for range episodes {
		o, err := e.Reset(c.Episode(c.random))
		if err != nil {
			return moments{}, err
		}
		stride := 1 + min(e.Remaining(), longest)/samples
		for step := 0; !e.Done() && step < longest; step++ {
			if step%stride == 0 {
				sample := schema.Features(&encoder.Encode([]*env.Observation{o}).Records)
				for i := range sums {
					for _, x := range sample.Row(i) {
						sums[i], squares[i] = sums[i]+float64(x), squares[i]+float64(x*x)
					}
				}
				n += float64(sample.Cols)
			}
			if _, err := e.Step(baselines.PackBalance.Place(o)); err != nil {
				return moments{}, err
			}
		}
	}
	// The floor keeps a feature that hardly varies in training from swamping the others elsewhere.
	const leastVariance = 0.01
	for i := range sums {
		sums[i] /= max(n, 1)
		squares[i] = math.Sqrt(max(squares[i]/max(n, 1)-sums[i]*sums[i], leastVariance))
	}
	return moments{sums, squares}, nil
}

// inverse returns the moments that undo a standardisation by m.
func (m moments) inverse() (undo moments) {
	for i, deviation := range m.deviations {
		undo.means, undo.deviations = append(undo.means, -m.means[i]/deviation), append(undo.deviations, 1/deviation)
	}
	return undo
}
