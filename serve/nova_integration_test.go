//go:build integration

package serve_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// nova runs testdata/nova_driver.py with Debian's Python, which has python3-nova.
func nova(t *testing.T, input any, args ...string) string {
	weigher := write(t, "vmsched_weigher.py", vmsched(t, "serve", "-print", "weigher"))
	cmd := exec.Command("/usr/bin/python3", append([]string{"-B", "testdata/nova_driver.py"}, args...)...)
	cmd.Env = []string{"PYTHONPATH=" + filepath.Dir(weigher)}
	cmd.Stdin = bytes.NewReader(envtest.Must(json.Marshal(input))(t))
	return output(t, cmd)
}

// novaCase is a request and the hosts that have passed Nova's filters, in the fields of its objects.
type novaCase struct {
	Flavor map[string]int   `json:"flavor"`
	Hosts  []map[string]any `json:"hosts"`
}

func weigh(t *testing.T, conf string, cases []novaCase) (weights []map[string]float64) {
	envtest.Must(0, json.Unmarshal([]byte(nova(t, cases, "weigh", write(t, "nova.conf", conf))), &weights))(t)
	return weights
}

// novaCases places VMs with a rule on overcommitted hosts, and returns each decision with the rule's scores.
func novaCases(t *testing.T, rule env.Scorer, count int) (cases []novaCase, scores [][]float64) {
	const cpuRatio, ramRatio = 4, 1.5
	layout, rng := env.Layout{Nodes: 1}, rand.New(rand.NewPCG(1, 2))
	for pm := range 24 {
		cores, gb, disk := float64(16+pm%3*8), float64(64+pm%2*64), float64(1000+pm%4*500)
		m := env.Machine{Physical: trace.Size(cores, gb), Reserved: trace.Size(2, 4), Capacity: trace.Size((cores-2)*cpuRatio, (gb-4)*ramRatio)}
		m.Physical[trace.Disk], m.Capacity[trace.Disk] = trace.Amount(disk), trace.Amount(disk)
		layout.Machines = append(layout.Machines, m)
	}
	c := envtest.Must(env.NewCluster(layout))(t)
	for vm := range count {
		cores, gb := 1<<rng.IntN(4), 1<<rng.IntN(5)
		size := trace.Size(float64(cores), float64(gb))
		size[trace.Disk] = trace.Amount(float64(20 * rng.IntN(4)))
		o, next := c.Observe(size), novaCase{Flavor: map[string]int{"vcpus": cores, "memory_mb": 1024 * gb}}
		for pm, m := range layout.Machines {
			used := func(r int) float64 { return (m.Reserved[r] + m.Capacity[r] - c.Free(pm)[r]).Float() }
			if o.Legal(pm) {
				next.Hosts = append(next.Hosts, map[string]any{
					"host": fmt.Sprintf("%02d", pm), "num_instances": c.Count(pm), "cpu_allocation_ratio": cpuRatio, "ram_allocation_ratio": ramRatio,
					"vcpus_total": m.Physical[trace.CPU].Float(), "vcpus_used": used(trace.CPU),
					"total_usable_ram_mb": 1024 * m.Physical[trace.Mem].Float(), "free_ram_mb": 1024 * (m.Physical[trace.Mem].Float() - used(trace.Mem)),
					"free_disk_mb": 1024 * c.Free(pm)[trace.Disk].Float(),
				})
			}
		}
		cases, scores = append(cases, next), append(scores, make([]float64, c.PMs()))
		rule.Scores(scores[vm], o)
		envtest.Must(c.Start(rule.Place(o), o.Request, vm))(t)
	}
	return cases, scores
}

func TestNovaGivesTheWeightsOfTheRules(t *testing.T) {
	defaults, tuned := baselines.DefaultSettings(), baselines.Nova{CPU: -2.5, RAM: 0.5}
	for setting, conf := range map[baselines.Nova]string{defaults.NovaDefault: "", defaults.NovaPack: defaults.NovaPack.Configuration(), tuned: tuned.Configuration()} {
		cases, scores := novaCases(t, setting.Policy(), 400)
		for vm, weights := range weigh(t, conf, cases) {
			for pm, score := range scores[vm] {
				weight, weighed := weights[fmt.Sprintf("%02d", pm)]
				if weighed == math.IsInf(score, -1) || weighed && math.Abs(weight-score) > 1e-9 {
					t.Fatalf("%+v, VM %d, host %d: Nova gives %g, and the rule %g", setting, vm, pm, weight, score)
				}
			}
		}
	}
}

func TestTheWeigherDecidesUnderNovasHandlerAndFailsOpen(t *testing.T) {
	const token = "a-token-for-the-test"
	server := startService(t, "-policy", "best-fit", "-token-file", write(t, "token", token))
	conf := fmt.Sprintf(`[filter_scheduler]
weight_classes = nova.scheduler.weights.all_weighers,vmsched_weigher.VmschedWeigher
[vmsched]
url = %s
token = %s
`, server.url, token)
	cases, _ := novaCases(t, baselines.DefaultSettings().NovaDefault.Policy(), 100)
	alone, overruled := weigh(t, "", cases), 0
	top := func(weights map[string]float64) string {
		return slices.MaxFunc(slices.Sorted(maps.Keys(weights)), func(a, b string) int { return int(math.Round(1e9 * (weights[a] - weights[b]))) })
	}
	for vm, weights := range weigh(t, conf+"timeout = 30\n", cases) {
		tightness := map[string]float64{}
		for _, h := range cases[vm].Hosts {
			freeCores := 4*h["vcpus_total"].(float64) - h["vcpus_used"].(float64)
			freeGB := (h["total_usable_ram_mb"].(float64)/2 + h["free_ram_mb"].(float64)) / 1024
			if h["num_instances"] != 0 {
				tightness[h["host"].(string)] = -1000*freeCores - freeGB
			}
		}
		if len(tightness) > 0 && top(weights) != top(tightness) {
			t.Fatalf("VM %d went to %s, and best-fit takes %s", vm, top(weights), top(tightness))
		}
		if top(weights) != top(alone[vm]) {
			overruled++
		}
	}
	if overruled < len(cases)/2 {
		t.Errorf("the weigher changed only %d decisions", overruled)
	}
	for _, failure := range []struct {
		name  string
		cause func()
	}{{"hangs", func() { server.Signal(syscall.SIGSTOP) }}, {"is dead", server.Kill}} {
		failure.cause()
		if !slices.EqualFunc(weigh(t, conf, cases), alone, maps.Equal) {
			t.Errorf("when the server %s, the weights are not Nova's own", failure.name)
		}
	}
}

func TestTheManualsQueriesGiveWhatImportReads(t *testing.T) {
	page := string(envtest.Must(os.ReadFile("../docs/import.md"))(t))
	fill := string(envtest.Must(os.ReadFile("testdata/cloud.sql"))(t))
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(page, -1)
	for i, name := range []string{"hosts.tsv", "instances.tsv"} {
		got := nova(t, map[string]string{"fill": fill, "select": queries[i][1]}, "query")
		want := string(envtest.Must(os.ReadFile("../cli/importcmd/testdata/" + name))(t))
		if !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
