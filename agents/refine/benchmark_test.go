package refine_test

import (
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// eachRealTask runs a benchmark on the Azure fleet and on two lists of pods.
func eachRealTask(b *testing.B, benchmark func(b *testing.B, learner agents.Learner, sim *env.Simulator)) {
	for _, task := range [][3]string{
		{"fleet-azure", "azure-2017.csv.gz"},
		{"gpu-packing", "openb_pod_list_default.csv", "openb_node_list_gpu_node.csv"},
		{"gpu-packing", "openb_pod_list_gpuspec33.csv", "openb_node_list_gpu_node.csv"},
	} {
		b.Run(task[1], func(b *testing.B) {
			sets := []string{"trace.path=" + envtest.Shared(b, "data/"+task[1])}
			if task[2] != "" {
				sets = append(sets, "cluster_args.nodes.path="+envtest.Shared(b, "data/"+task[2]))
			}
			layers := envtest.Must(config.Layers(task[:1], sets...))(b)
			c := envtest.Must(config.Load(experiment.Builtin().Algorithms, layers...))(b)
			sim := envtest.Must(c.Simulator())(b)
			benchmark(b, envtest.Must(c.Agent.Settings.NewLearner(agents.Task{Sim: sim, Steps: c.Train.Steps}))(b), sim)
		})
	}
}

// BenchmarkReplay times a whole trace, or an episode of packing, on one core.
func BenchmarkReplay(b *testing.B) {
	eachRealTask(b, func(b *testing.B, learner agents.Learner, sim *env.Simulator) {
		for p := learner.Policy(); b.Loop(); {
			envtest.Run(b, sim, p, env.Episode{})
		}
	})
}

func BenchmarkLearn(b *testing.B) {
	eachRealTask(b, func(b *testing.B, learner agents.Learner, _ *env.Simulator) {
		var steps int64
		for b.Loop() {
			steps = envtest.Must(learner.Learn())(b).Steps
		}
		b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
	})
}
