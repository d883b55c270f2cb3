package envtest

import (
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Crowded returns recovering on any number of PMs, with a synthetic load that fills them.
func Crowded(t testing.TB, pms int) *env.Simulator {
	scenario := Scenario("recovering")
	scenario.Layout = env.Uniform(pms, 40, 90, 10)
	return Simulator(t, scenario, Must(trace.Synthesize(1, 20_000).Overlay(max(pms/50, 1)))(t))
}

// TimeSteps plays whole episodes from the first half of the trace, and reports the rate of steps.
func TimeSteps(b *testing.B, sim *env.Simulator, policy env.Policy) {
	e, steps := sim.NewEnv(nil), 0
	b.ReportAllocs()
	for start := 0; b.Loop(); start = (start + 7919) % (len(sim.Trace.VMs) / 2) {
		for o := Must(e.Reset(env.Episode{Start: start}))(b); !e.Done(); steps++ {
			if _, err := e.Step(policy.Place(o)); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
}
