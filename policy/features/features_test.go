package features_test

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
)

// evaluate is the plain meaning of a node of a shared network, for one action.
func evaluate(g *features.Graph, at int, o *env.Observation, action int) float64 {
	n, c := g.Nodes[at], o.Cluster
	switch n.Kind {
	case features.Operation:
		a, b := evaluate(g, n.A, o, action), evaluate(g, n.B, o, action)
		return float64(float32([]float64{
			kernel.Add: a + b, kernel.Sub: a - b, kernel.Mul: a * b, kernel.Div: a / b, kernel.Min: min(a, b),
			kernel.Max: max(a, b), kernel.Less: indicator(a < b), kernel.Floor: math.Floor(a),
		}[n.Op]))
	case features.Total:
		sum := 0.0
		for pm := range c.PMs() {
			sum += evaluate(g, n.A, o, pm*c.Nodes())
		}
		return sum
	}
	return []float64{
		features.OwnFree: c.Free(action)[n.Resource].Float(), features.SiblingFree: c.Free(c.Sibling(action))[n.Resource].Float(),
		features.Capacity: c.Capacity(c.PM(action))[n.Resource].Float(), features.Placing: 1,
		features.Need: o.Request.PerNode[n.Resource].Float(), features.Split: indicator(o.Request.Split),
		features.TotalFree: c.TotalFree()[n.Resource].Float(), features.TotalCapacity: c.TotalCapacity()[n.Resource].Float(),
		features.PMCount: float64(c.PMs()), features.Constant: float64(n.Value),
	}[n.Kind]
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func TestTheEncoderComputesWhatIsDeclared(t *testing.T) {
	for variant := range 4 {
		scenario := envtest.Scenario("expansion")
		scenario.Nodes, scenario.Requests = 1+variant%2, 300
		scenario.Machines[1].Capacity = trace.Size(64, 128)
		sim := envtest.Simulator(t, scenario, trace.Synthesize(1, 3000))
		spec := features.NewSpec(sim, false, variant >= 2, 4)
		spec.Scarcity = true
		schema := envtest.Must(features.Compile(spec, nil))(t)
		encoder, envs := schema.NewEncoder(), []*env.Env{sim.NewEnv(nil), sim.NewEnv(nil)}
		observations := []*env.Observation{
			envtest.Must(envs[0].Reset(env.Episode{PMs: 2}))(t), envtest.Must(envs[1].Reset(env.Episode{Start: 900, PMs: 30}))(t),
		}
		for ; !envs[0].Done() && !envs[1].Done(); envtest.Must(envs[1].Step(baselines.PackBalance.Place(observations[1])))(t) {
			batch := encoder.Encode(observations)
			got := schema.Features(&batch.Records)
			for d, o := range observations {
				column := int(batch.Offsets[d+1]) - 1
				for row := o.Placed % 10; row < got.Rows; row += 10 {
					want := evaluate(schema.Graph, schema.Graph.Outputs[row], o, int(batch.Actions[column]))
					if !(math.Abs(float64(got.Row(row)[column])-want) < 1e-4) {
						t.Fatalf("variant %d, feature %d: got %g, want %g", variant, row, got.Row(row)[column], want)
					}
				}
			}
			envtest.Must(envs[0].Step(baselines.Random.Place(observations[0])))(t)
		}
	}
}
