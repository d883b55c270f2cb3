package baselines_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// published returns the simulator of a built-in config on a real trace, or skips the test.
func published(t testing.TB, name, file string, sets ...string) *env.Simulator {
	layers := envtest.Must(config.Layers([]string{name}, append(sets, "trace.path="+envtest.Shared(t, "data/"+file))...))(t)
	return envtest.Must(envtest.Must(config.Load(nil, layers...))(t).Simulator())(t)
}

func podList(t testing.TB, name string) *env.Simulator {
	return published(t, "gpu-packing", "openb_pod_list_"+name+".csv", "cluster_args.nodes.path="+envtest.Shared(t, "data/openb_node_list_gpu_node.csv"))
}

func TestFleetsMatchTheReference(t *testing.T) {
	for _, c := range []struct{ config, file, want string }{
		{"fleet", "Huawei-East-1-lt.csv", "20.623 (44), 32.619 (53), 43.751 (52), 38.847 (48)"},
		{"fleet-azure", "azure-2017.csv.gz", "825.189 (1006), 1002.532 (1125), 1016.488 (1142), 979.332 (1091)"},
		{"fleet-dlrm-cpu", "disaggregated_DLRM_trace.csv", "1922.359 (2051), 2048.015 (2174), 2042.272 (2168), 2042.010 (2167)"},
		{"fleet-dlrm-gpu", "disaggregated_DLRM_trace.csv", "408.859 (427), 414.577 (438), 414.028 (439), 414.147 (439)"},
	} {
		sim, got := published(t, c.config, c.file), ""
		for _, rule := range []env.Policy{baselines.FirstFit, baselines.BestFit, baselines.PackBalance} {
			o := envtest.Run(t, sim, rule, sim.WholeEpisodes(sim.Trace.Splits().Test, 1)...)[0]
			if got == "" {
				got = fmt.Sprintf("%.3f (%d)", o.Bound, o.FewestPeak)
			}
			got += fmt.Sprintf(", %.3f (%d)", o.Value, o.PMsPeak)
		}
		if got != c.want {
			t.Errorf("%s: the bound and the rules give %s, want %s", c.config, got, c.want)
		}
	}
}

// The figures are means of the ten runs in hkust-adsl/kubernetes-scheduler-simulator, at 100% and 130% of demand.
func TestFGDMatchesItsAuthors(t *testing.T) {
	for list, want := range map[string][2]float64{
		"default": {95.23, 95.39}, "gpuspec33": {87.84, 94.55}, "cpu250": {93.20, 93.41}, "gpushare100": {86.64, 86.90}, "multigpu50": {97.09, 97.18},
	} {
		sim := podList(t, list)
		var atFull, atEnd float64
		for _, o := range envtest.Run(t, sim, baselines.NewFGD(sim), sim.WholeEpisodes(sim.Trace.Splits().Test, 10)...) {
			atFull, atEnd = atFull+o.GPUsAtFullDemand/10, atEnd+o.Value/10
		}
		if math.Abs(atFull-want[0]) > 0.2 || math.Abs(atEnd-want[1]) > 0.2 {
			t.Errorf("%s: %.2f and %.2f, want %v", list, atFull, atEnd, want)
		}
	}
}

func timeEpisode(b *testing.B, sim *env.Simulator, policy env.Policy) {
	e := sim.NewEnv(nil)
	for b.Loop() {
		if err := e.Play(policy, env.Episode{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(e.Observation().Cluster.PMs()), "PMs")
}

// BenchmarkAzure replays the whole trace with each rule on one core, and then ten times the VMs on ten times the PMs.
func BenchmarkAzure(b *testing.B) {
	for _, load := range []string{"1", "10"} {
		sim := published(b, "fleet-azure", "azure-2017.csv.gz", "trace.load="+load)
		for _, rule := range baselines.All() {
			b.Run("x"+load+"/"+rule.Name, func(b *testing.B) { timeEpisode(b, sim, envtest.Must(rule.New(sim))(b)) })
		}
	}
}

// BenchmarkPacking plays an episode of each pod list with fgd on one core.
func BenchmarkPacking(b *testing.B) {
	for _, list := range []string{"default", "gpuspec33", "cpu250", "gpushare100", "multigpu50"} {
		sim := podList(b, list)
		b.Run(list, func(b *testing.B) { timeEpisode(b, sim, baselines.NewFGD(sim)) })
	}
}
