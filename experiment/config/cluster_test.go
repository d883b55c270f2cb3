package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/settings"
)

// layoutOf loads a built-in config, a cluster_args section with the file a.csv beside it, and
// assignments. It checks that the resolved config gives the same layout without that file.
func layoutOf(t *testing.T, builtin, cluster, csv string, assignments ...string) (env.Layout, error) {
	t.Helper()
	dir, algorithms := t.TempDir(), experiment.Builtin().Algorithms
	for name, text := range map[string]string{"c.yaml": "cluster_args: " + cluster, "a.csv": csv} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := config.Load(algorithms, envtest.Must(config.Layers([]string{builtin, filepath.Join(dir, "c.yaml")}, assignments...))(t)...)
	if err != nil {
		return env.Layout{}, err
	}
	again := envtest.Must(config.Load(algorithms, envtest.Must(settings.Parse("resolved", c.YAML()))(t)))(t)
	layout := envtest.Must(c.Cluster.Layout())(t)
	if strings.Contains(string(c.YAML()), "a.csv") || !reflect.DeepEqual(envtest.Must(again.Cluster.Layout())(t), layout) {
		t.Errorf("the resolved config does not stand alone:\n%s", c.YAML())
	}
	return layout, nil
}

func coresOf(l env.Layout) (cores []float64) {
	for _, m := range l.Machines {
		cores = append(cores, m.Capacity[trace.CPU].Float())
	}
	return cores
}

const (
	twoGroups = "{groups: [{count: 2, cpu: 8, mem: 16}, {cpu: 32, mem: 64, gpu: 2}]}"
	nodeRows  = "name,cpu,mem,gpu,model\na,16,32,,old\nb,16,32,0,old\nc,64,128,4,T4\n"
)

func TestGroupsAndNodeListsChoosePMs(t *testing.T) {
	for _, c := range []struct {
		cluster string
		sets    []string
		want    []float64
	}{
		{twoGroups, nil, []float64{8, 8, 32}},
		{twoGroups, []string{"cluster_args.N=4"}, []float64{8, 8, 32, 8}},
		{twoGroups, []string{"cluster_args.groups=[]", "cluster_args.N=1"}, []float64{40}},
		{"{nodes: a.csv}", []string{"cluster_args.groups=[{cpu: 1, mem: 1}]"}, []float64{1}},
		{"{nodes: a.csv, double_numa: false}", nil, []float64{16, 16, 64}},
		{"{nodes: {path: a.csv, first: 1, cpu: {per: 4}}}", nil, []float64{2}},
		{"{nodes: {path: a.csv, where: {model: t4}}}", nil, []float64{32}},
		{"{nodes: {path: a.csv, where: {name: [b, c], model: old}}}", nil, []float64{8}},
	} {
		if got, err := layoutOf(t, "fading", c.cluster, nodeRows, c.sets...); err != nil || !reflect.DeepEqual(coresOf(got), c.want) {
			t.Errorf("%s %v: %v, %v, want %v", c.cluster, c.sets, coresOf(got), err, c.want)
		}
	}
	listed := envtest.Must(layoutOf(t, "fading", "{nodes: a.csv}", nodeRows))(t)
	if !reflect.DeepEqual(listed, envtest.Must(layoutOf(t, "fading", twoGroups, "", "cluster_args.names=[a, b, c]"))(t)) {
		t.Errorf("the node list gives %+v", listed)
	}
}

func TestPowerComesFromTheTypeOrElseTheCluster(t *testing.T) {
	got := envtest.Must(layoutOf(t, "energy", "{nodes: a.csv}", "cpu,mem,count,idle_watts,peak_watts\n80,180,2,50,90\n80,180,,,\n"))(t).Machines
	if len(got) != 3 || got[1].Power != (env.LinearPower{Idle: 50, Peak: 90}) || got[2].Power != (env.LinearPower{Sleep: 10, Idle: 220, Peak: 400}) {
		t.Errorf("%+v", got)
	}
	const profile = "cpu,watts,throughput\n0,100,0\n50,150,500\n100,200,900\n"
	for set, want := range map[string][trace.Resources]float64{"sleep=10": {0.5}, "tolerance=0.1": {1}, "optimal.mem=0.8": {0, 0.8}} {
		power := envtest.Must(layoutOf(t, "energy", "{power: {profile: a.csv}}", profile, "cluster_args.power."+set))(t).Machines[0].Power
		if watts, _ := power.Awake([trace.Resources]float64{0.25}); power.Optimal() != want || watts != 125 || power.Asleep() != 10 {
			t.Errorf("%s: optimal point %v, %g W", set, power.Optimal(), watts)
		}
	}
}

func TestBadClustersAreRefused(t *testing.T) {
	for want, c := range map[string][]string{
		"needs both cpu and mem":      {"{groups: [{cpu: 1}]}", ""},
		"limit of 1000000":            {"{groups: [{count: 1e6, cpu: 1, mem: 1}, {cpu: 1, mem: 1}]}", ""},
		"CPU has no effect":           {twoGroups, "", "cluster_args.CPU=64"},
		"set only one":                {"{nodes: a.csv, groups: [{cpu: 1, mem: 1}]}", nodeRows},
		`no row has "T5"`:             {"{nodes: {path: a.csv, where: {model: [T4, T5]}}}", nodeRows},
		"3 rows are chosen":           {"{nodes: {path: a.csv, first: 4}}", nodeRows},
		"a.csv:2: a PM cannot":        {"{nodes: a.csv}", "cpu,mem\n0,1\n"},
		"no column cards":             {"{nodes: {path: a.csv, gpu: {column: cards}}}", nodeRows},
		"a.csv:2: a PM's power needs": {"{nodes: a.csv}", "cpu,mem,peak_watts\n1,1,5\n"},
		"only some groups":            {"{groups: [{cpu: 1, mem: 1}, {cpu: 1, mem: 1, power: {peak: 1}}]}", ""},
		"do not fall":                 {"{power: {idle: 300, peak: 200}}", ""},
		"a.csv: there are two points": {"{power: {profile: a.csv}}", "cpu,watts,throughput\n0,1,0\n0,1,0\n"},
	} {
		if _, err := layoutOf(t, "fading", c[0], c[1], c[2:]...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAlibabaGroupsAreNodesOfThePublishedList(t *testing.T) {
	list := envtest.Must(os.ReadFile(envtest.Shared(t, "data/openb_node_list_all_node.csv")))(t)
	const mapping = "path: a.csv, labels: model"
	all := envtest.Must(layoutOf(t, "alibaba-gpu", "{nodes: {"+mapping+"}}", string(list)))(t)
	if gpus := envtest.Must(env.NewCluster(all))(t).TotalCapacity()[trace.GPU].Float(); len(all.Machines) != 1523 || gpus != 6212 {
		t.Errorf("%d nodes with %g GPUs", len(all.Machines), gpus)
	}
	chosen := envtest.Must(layoutOf(t, "alibaba-gpu", "{nodes: {"+mapping+", where: {sn: [openb-node-0000, openb-node-0228, openb-node-0233, openb-node-0244, openb-node-0259]}}}", string(list)))(t)
	if !reflect.DeepEqual(chosen.Machines, envtest.Must(layoutOf(t, "alibaba-gpu", "{}", ""))(t).Machines) {
		t.Errorf("the nodes are %+v", chosen)
	}
}

func TestAlibabaPodsFillTheClusterInEverySplit(t *testing.T) {
	layers := envtest.Must(config.Layers([]string{"alibaba-gpu"}, "trace="+envtest.Shared(t, "data/openb_pod_list_default.csv")))(t)
	sim := envtest.Must(envtest.Must(config.Load(experiment.Builtin().Algorithms, layers...))(t).Simulator())(t)
	splits := sim.Trace.Splits()
	for _, span := range []trace.Span{splits.Train, splits.Validation, splits.Test} {
		filled := 0
		for _, o := range envtest.Run(t, sim, baselines.BestFit, env.Episodes(span, 100)...) {
			if !o.Truncated {
				filled++
			}
		}
		if filled < 80 {
			t.Errorf("VMs %v: %d of 100 episodes fill the cluster", span, filled)
		}
	}
}
