package env_test

import (
	"fmt"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// BenchmarkStep times a decision and a step on one core, resets included.
func BenchmarkStep(b *testing.B) {
	requests := trace.Synthesize(1, trace.SyntheticVMs)
	for _, name := range envtest.ScenarioNames {
		b.Run(name, func(b *testing.B) {
			envtest.TimeSteps(b, envtest.Simulator(b, envtest.Scenario(name), requests), baselines.FirstFit)
		})
	}
}

// BenchmarkLargeCluster times whole episodes, in which the cluster fills up while VMs come and go.
func BenchmarkLargeCluster(b *testing.B) {
	for _, pms := range []int{100, 1000, 10_000} {
		sim := envtest.Crowded(b, pms)
		for i, policy := range []env.Policy{baselines.FirstFit, baselines.BestFit, baselines.PackBalance} {
			b.Run(fmt.Sprint([]string{"first-fit", "best-fit", "pack-balance"}[i], "/", pms), func(b *testing.B) {
				envtest.TimeSteps(b, sim, policy)
			})
		}
	}
}
