//go:build integration

package serve_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
)

const pathNodes = 220

// newCluster returns a control plane whose nodes each have a pod of a DaemonSet.
func newCluster(t *testing.T) *kubetest.Plane {
	plane := startPlane(t)
	for i := range pathNodes {
		name := fmt.Sprintf("node-%03d", i)
		agent := kubetest.Pod("agent-"+name, 1, 2)
		agent.Spec.NodeName, agent.OwnerReferences = name, ownedBy("DaemonSet", "agent")
		plane.Create(kubetest.Node(name, 33, 130))
		plane.Create(agent)
	}
	return plane
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: "owner", Controller: new(true)}}
}

// recordWorkload records rounds of pods that come and go. On the way it kills the recorder, and then
// the API server. It checks that the trace has just those pods, and returns the recording's directory.
func recordWorkload(t *testing.T) string {
	const rounds, perRound = 24, 75
	plane, dir, rng := newCluster(t), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	bindings := plane.Bindings()
	plane.Schedule(plainScheduler)
	record := func() *kubetest.Process {
		p := kubetest.Run(t, binary(t), "trace", "record", "-kubeconfig", plane.Limited, "-out", dir)
		kubetest.Eventually(t, "the recorder runs", func() bool {
			p.MustRun()
			return strings.Contains(p.Output(), "recording 220 nodes")
		})
		return p
	}
	recorder := record()
	written := func(rows int) {
		kubetest.Eventually(t, "the recorder has caught up", func() bool {
			return strings.Count(string(envtest.Must(os.ReadFile(filepath.Join(dir, "trace.csv")))(t)), "\n") > rows
		})
	}
	leaving, created, deleted := map[int][]string{}, 0, 0
	for round := range rounds {
		for _, name := range leaving[round] {
			plane.Delete(name)
			deleted++
		}
		for range perRound {
			owner, name := rng.IntN(6), fmt.Sprint("pod-", created)
			size := [][2]float64{{2, 4}, {4, 32}, {8, 16}, {3, 24}, {12, 24}, {1, 8}}[owner]
			pod := kubetest.Pod(name, size[0], size[1])
			pod.OwnerReferences = ownedBy("StatefulSet", fmt.Sprint("app-", owner))
			plane.Create(pod)
			end := round + 1 + rng.IntN([]int{3, 30}[owner%2])
			leaving[end] = append(leaving[end], name)
			created++
		}
		bindings.Await(pathNodes + created - deleted)
		switch round {
		case 5:
			recorder.Kill()
		case 8: // pods have come and gone meanwhile
			recorder = record()
		case 12:
			written(created + deleted)
			plane.KillAPIServer()
			plane.StartAPIServer()
		}
	}
	written(created + deleted)
	recorder.Signal(os.Interrupt)
	code := recorder.Wait()
	requests := envtest.Must(trace.Read(filepath.Join(dir, "trace.csv"), trace.Options{}))(t)
	if code != 0 || len(requests.VMs) != created || len(requests.Releases) != deleted || len(requests.Notes) > 0 {
		t.Fatalf("of %d pods and %d deletions, the trace has %d and %d: %q\n%s", created, deleted, len(requests.VMs), len(requests.Releases), requests.Notes, recorder.Output())
	}

	imported := t.TempDir()
	vmsched(t, "trace", "import", "-out", imported, write(t, "cluster.json", plane.Kubectl("", "get", "nodes,pods", "-A", "-o", "json")))
	for name, columns := range map[string][]string{"nodes.csv": {"name", "cpu", "reserved_mem", "pods", "labels"}, "state.csv": {"vm", "pm", "mem", "group"}} {
		for _, column := range columns {
			text := func(dir string) string { return string(envtest.Must(os.ReadFile(filepath.Join(dir, name)))(t)) }
			if !slices.Equal(cells(t, text(dir), column), cells(t, text(imported), column)) {
				t.Errorf("record and import differ in %s of %s", column, name)
			}
		}
	}
	return dir
}

// cells returns a column of a CSV table.
func cells(t *testing.T, table, name string) (column []string) {
	rows := envtest.Must(csv.NewReader(strings.NewReader(table)).ReadAll())(t)
	for _, row := range rows[1:] {
		column = append(column, row[slices.Index(rows[0], name)])
	}
	return column
}

// replay plays a trace on a real cluster behind serve. It returns the nodes that are on in the test
// window, on average over the trace's time and at the peak.
func replay(t *testing.T, requests *trace.Trace, policy string) (mean, peak float64) {
	plane := newCluster(t)
	bindings, server := plane.Bindings(), startService(t, "-policy", policy, "-kubeconfig", plane.Limited)
	plane.Schedule(server.schedulerConfiguration())
	name := func(vm int) string { return fmt.Sprint("pod-", vm) }
	nodeOf, running, creating := map[string]string{}, pathNodes, false
	settle := func() {
		for pod, node := range bindings.Await(running) {
			nodeOf[pod] = node
		}
		server.awaitPods(running)
	}
	for vm, created := range requests.Events {
		if created != creating {
			settle()
			creating = created
		}
		if !created {
			plane.Delete(name(vm))
			running--
			continue
		}
		size, terms := requests.Flavors[requests.VMs[vm].Flavor], requests.Terms[requests.VMs[vm].Terms]
		pod := kubetest.Pod(name(vm), size[trace.CPU].Float(), size[trace.Mem].Float())
		pod.OwnerReferences = ownedBy("StatefulSet", filepath.Base(terms.Group))
		plane.Create(pod)
		running++
	}
	settle()

	window := requests.Splits().Test
	from, until := requests.VMs[window.Start].Arrival, requests.VMs[window.End-1].Arrival
	pods, clock := map[string]int{}, from
	for vm, created := range requests.Events {
		now, node := requests.VMs[vm].Release, nodeOf[name(vm)]
		if created {
			now = requests.VMs[vm].Arrival
		}
		now = min(max(now, from), until)
		mean += float64(len(pods)) * float64(now-clock) / float64(until-from)
		clock = now
		if created {
			pods[node]++
		} else if pods[node]--; pods[node] == 0 {
			delete(pods, node)
		}
		if created && vm >= window.Start {
			peak = max(peak, float64(len(pods)))
		}
	}
	return mean, peak
}

func TestServingGivesTheNodeCountThatWasPredicted(t *testing.T) {
	var recording string
	keep := t.TempDir()
	if !t.Run("record", func(t *testing.T) {
		recording = filepath.Join(keep, "recording")
		envtest.Must(0, os.CopyFS(recording, os.DirFS(recordWorkload(t))))(t)
	}) {
		return
	}
	cluster := []string{"-config", "fleet", "-config", filepath.Join(recording, "cluster.yaml")}
	run := filepath.Join(keep, "run")
	vmsched(t, append([]string{"train", "-out", run, "-set", "train.steps=200000", "-set", "train.validations=1"}, cluster...)...)
	table := vmsched(t, append([]string{"eval", "-policy", run, "-format", "csv"}, cluster...)...)
	t.Log(table)
	mean, peak := replay(t, envtest.Must(trace.Read(filepath.Join(recording, "trace.csv"), trace.Options{}))(t), run)
	for column, got := range map[string]float64{"pms_on": mean, "pms_peak": peak} {
		predicted := envtest.Number(t, cells(t, table, column)[1])
		t.Logf("%s: %.2f predicted, %.2f on the real cluster", column, predicted, got)
		if math.Abs(got-predicted) > 0.02*predicted {
			t.Errorf("%s is off by more than 2%%", column)
		}
	}
}
