package agents_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
)

func recovering(b *testing.B) agents.Task {
	return agents.Task{Sim: envtest.Simulator(b, envtest.Scenario("recovering"), trace.Synthesize(1, trace.SyntheticVMs)), Steps: 1e7}
}

// BenchmarkLearn times each learner at its defaults.
func BenchmarkLearn(b *testing.B) {
	task := recovering(b)
	for _, algorithm := range experiment.Builtin().Algorithms {
		if algorithm.Only != nil {
			continue
		}
		b.Run(algorithm.Name, func(b *testing.B) {
			l, steps := envtest.Must(algorithm.Defaults().NewLearner(task))(b), int64(0)
			b.ReportAllocs()
			for b.Loop() {
				steps = envtest.Must(l.Learn())(b).Steps
			}
			b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}

// BenchmarkSample times A2C's rollouts without its updates. Run it under different GOMAXPROCS.
func BenchmarkSample(b *testing.B) {
	s := agents.DefaultSampling()
	const steps = 16
	core := envtest.Must(agents.NewCore(recovering(b), s.Common, false))(b)
	samplers := envtest.Must(core.NewSamplers(s, s.Envs*steps, steps))(b)
	rollouts, critic := core.NewRollouts(samplers), core.NewCritic()
	for b.Loop() {
		envtest.Must(0, samplers.Each(func(i int) error { return rollouts[i].Collect(steps, critic) }))(b)
	}
	b.ReportMetric(float64(b.N*s.Envs*steps)/b.Elapsed().Seconds(), "steps/s")
}

// BenchmarkDecision times one decision of a trained policy, and the step after it, on one core.
func BenchmarkDecision(b *testing.B) {
	task := recovering(b)
	task.Steps = 1e6
	for _, algorithm := range experiment.Builtin().Algorithms[1:3] {
		p := train(b, algorithm.Defaults(), task)
		for _, pms := range []int{1, 5, 7, 100, 500, 10_000} {
			b.Run(fmt.Sprint(algorithm.Name, "/", pms), func(b *testing.B) {
				sim := envtest.Crowded(b, pms)
				sim.Scenario.Requests = 400_000 // only the largest cluster lasts longer
				envtest.TimeSteps(b, sim, p)
			})
		}
	}
}

// BenchmarkBest is BenchmarkDecision for the policies of the published runs, where they are present.
func BenchmarkBest(b *testing.B) {
	for _, name := range envtest.ScenarioNames[:4] {
		b.Run(name, func(b *testing.B) {
			files := envtest.Must(filepath.Glob("../runs/benchmark/best/jobs/" + name + "-es-1-*/" + experiment.PolicyFile))(b)
			if len(files) == 0 {
				b.Skip("run configs/benchmark-best.yaml into runs/benchmark/best first")
			}
			sim := envtest.Simulator(b, envtest.Scenario(name), trace.Synthesize(1, trace.SyntheticVMs))
			envtest.TimeSteps(b, sim, envtest.Must(policy.Load(files[0]))(b))
		})
	}
}
