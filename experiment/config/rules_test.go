package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

func fleetWith(t *testing.T, assignments ...string) (*config.Config, error) {
	return config.Load(nil, envtest.Must(config.Layers([]string{"fleet"}, assignments...))(t)...)
}

func TestARulesWeightsReachIt(t *testing.T) {
	c := envtest.Must(fleetWith(t, "trace.vms=2000", "rules.nova-default={cpu: -1, ram: -1}", "rules.k8s-default.strategy=MostAllocated"))(t)
	sim := envtest.Must(c.Simulator())(t)
	var on []float64
	for _, p := range envtest.Must(experiment.Builtin().Policies(sim, "nova-default", "nova-pack", "k8s-default", "k8s-most-allocated"))(t) {
		on = append(on, envtest.Run(t, sim, p.Policy, env.Episode{})[0].PMsOn)
	}
	if on[0] != on[1] || on[2] != on[3] || on[0] == on[2] {
		t.Errorf("got %v", on)
	}
	if _, err := fleetWith(t, "rules.k8s-default.strategy=RequestedToCapacityRatio"); err == nil || !strings.Contains(err.Error(), "needs a shape") {
		t.Errorf("got %v", err)
	}
}

func TestANodeListSetsItsNUMANodesUnlessAFlagDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "nodes.csv")
	envtest.Must(0, os.WriteFile(path, []byte("cpu,mem,numa_nodes\n8,16,1\n"), 0o666))(t)
	alone := envtest.Must(fleetWith(t, "cluster_args.nodes="+path))(t)
	overruled := envtest.Must(fleetWith(t, "cluster_args.double_numa=true", "cluster_args.nodes="+path))(t)
	if alone.Cluster.DoubleNUMA || !overruled.Cluster.DoubleNUMA {
		t.Errorf("got %v and %v", alone.Cluster.DoubleNUMA, overruled.Cluster.DoubleNUMA)
	}
}
