//go:build integration

package serve_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
)

const pathNodes = 220

func nodeName(i int) string { return fmt.Sprintf("node-%03d", i) }

// newCluster returns a control plane whose nodes each have a pod of a DaemonSet.
func newCluster(t *testing.T) *kubetest.Plane {
	plane := startPlane(t)
	for i := range pathNodes {
		name := nodeName(i)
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
// the API server. It checks that the trace has just those pods.
func recordWorkload(t *testing.T, dir string) {
	const rounds, perRound, lastBeforeOutage = 24, 75, 12
	plane, rng := newCluster(t), rand.New(rand.NewPCG(1, 1))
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
			owner, name := rng.IntN(6), podName(created)
			size := [][2]float64{{2, 4}, {4, 32}, {8, 16}, {3, 24}, {12, 24}, {1, 8}}[owner]
			pod := kubetest.Pod(name, size[0], size[1])
			// Other apps run after the outage. Else it could end a batch that goes on in a replay, which has no outage.
			pod.OwnerReferences = ownedBy("StatefulSet", fmt.Sprintf("app-%d-%t", owner, round > lastBeforeOutage))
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
		case lastBeforeOutage:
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
	for name, columns := range map[string][]string{"nodes.csv": {"name", "cpu", "reserved_mem", "max_pods", "labels"}, "state.csv": {"vm", "pm", "mem", "group"}} {
		for _, column := range columns {
			text := func(dir string) string { return string(envtest.Must(os.ReadFile(filepath.Join(dir, name)))(t)) }
			if !slices.Equal(cells(t, text(dir), column), cells(t, text(imported), column)) {
				t.Errorf("record and import differ in %s of %s", column, name)
			}
		}
	}
}

// cells returns a column of a CSV table.
func cells(t *testing.T, table, name string) (column []string) {
	rows := envtest.Must(csv.NewReader(strings.NewReader(table)).ReadAll())(t)
	for _, row := range rows[1:] {
		column = append(column, row[slices.Index(rows[0], name)])
	}
	return column
}

func podName(vm int) string { return fmt.Sprint("pod-", vm) }

func podOf(requests *trace.Trace, vm int) *v1.Pod {
	size, terms := requests.Flavors[requests.VMs[vm].Flavor], requests.Terms[requests.VMs[vm].Terms]
	pod := kubetest.Pod(podName(vm), size[trace.CPU].Float(), size[trace.Mem].Float())
	pod.OwnerReferences = ownedBy("StatefulSet", path.Base(terms.Group))
	return pod
}

// replayBehindServe plays a trace in bursts on a real cluster, and returns the node of each pod.
func replayBehindServe(t *testing.T, requests *trace.Trace, policy string) (nodeOf map[string]string) {
	plane := newCluster(t)
	bindings, server := plane.Bindings(), startService(t, "-policy", policy, "-kubeconfig", plane.Limited)
	plane.Schedule(server.schedulerConfiguration())
	nodeOf = map[string]string{}
	running, creating := pathNodes, false
	settle := func() {
		maps.Copy(nodeOf, bindings.Await(running))
		server.awaitPods(running)
	}
	for vm, created := range requests.Events {
		if created != creating {
			settle()
			creating = created
		}
		if created {
			plane.Create(podOf(requests, vm))
			running++
		} else {
			plane.Delete(podName(vm))
			running--
		}
	}
	settle()
	return nodeOf
}

// replayUnderAutoscaler plays a trace with kube-scheduler alone. It closes each node that is empty,
// and opens one when a pod fits on no other.
func replayUnderAutoscaler(t *testing.T, requests *trace.Trace, configuration string) (nodeOf map[string]string) {
	plane, room := newCluster(t), trace.Size(32, 128)
	for i := range pathNodes {
		plane.Cordon(nodeName(i), true)
	}
	bindings, running := plane.Bindings(), pathNodes
	plane.Schedule(configuration)
	nodeOf = map[string]string{}
	free := map[string]*trace.Vector{} // of the open nodes
	for vm, created := range requests.Events {
		size := &requests.Flavors[requests.VMs[vm].Flavor]
		if !created {
			node := nodeOf[podName(vm)]
			if free[node].Add(size); *free[node] == room {
				plane.Cordon(node, true)
				delete(free, node)
			}
			plane.Delete(podName(vm))
			running--
			bindings.Await(running)
			continue
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(free)), func(left *trace.Vector) bool { return left.Holds(size) }) {
			spare := 0
			for free[nodeName(spare)] != nil {
				spare++
			}
			plane.Cordon(nodeName(spare), false)
			free[nodeName(spare)] = new(room)
		}
		plane.Create(podOf(requests, vm))
		running++
		node := bindings.Await(running)[podName(vm)]
		if free[node] == nil { // the scheduler had not yet seen it closed
			plane.Cordon(node, false)
			free[node] = new(room)
		}
		nodeOf[podName(vm)] = node
		free[node].Sub(size)
	}
	return nodeOf
}

// nodesOn returns the nodes with a pod in the test window, on average over the trace's time and at the peak.
func nodesOn(requests *trace.Trace, nodeOf map[string]string) (mean, peak float64) {
	window := requests.Splits().Test
	from, until := requests.VMs[window.Start].Arrival, requests.VMs[window.End-1].Arrival
	pods, clock := map[string]int{}, from
	for vm, created := range requests.Events {
		now, node := requests.VMs[vm].Release, nodeOf[podName(vm)]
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

func TestAdviceComesTrueOnARealCluster(t *testing.T) {
	recording, advice := t.TempDir(), filepath.Join(t.TempDir(), "advice")
	if !t.Run("record", func(t *testing.T) { recordWorkload(t, recording) }) {
		return
	}
	vmsched(t, "advise", "-config", filepath.Join(recording, "cluster.yaml"), "-out", advice, "-set", "train.steps=200000", "-set", "train.validations=1")
	requests := envtest.Must(trace.Read(filepath.Join(recording, "trace.csv"), trace.Options{}))(t)
	table := string(envtest.Must(os.ReadFile(filepath.Join(advice, "results.csv")))(t))
	compare := func(t *testing.T, option string, tolerance float64, nodeOf map[string]string) {
		mean, peak := nodesOn(requests, nodeOf)
		for column, got := range map[string]float64{"pms_on": mean, "pms_peak": peak} {
			predicted := envtest.Number(t, cells(t, table, column)[slices.Index(cells(t, table, "option"), option)])
			t.Logf("%s: %.2f predicted, %.2f on the real cluster", column, predicted, got)
			if math.Abs(got-predicted) > tolerance*predicted {
				t.Errorf("%s is off by more than %g%%\n%s", column, 100*tolerance, table)
			}
		}
	}
	t.Run("trained", func(t *testing.T) {
		compare(t, "trained", 0.02, replayBehindServe(t, requests, filepath.Join(advice, "policy.safetensors")))
	})
	t.Run("tuned", func(t *testing.T) { // the tolerance is wider, since kube-scheduler breaks ties by lot
		configuration := string(envtest.Must(os.ReadFile(filepath.Join(advice, "kube-scheduler.yaml")))(t))
		compare(t, "tuned", 0.04, replayUnderAutoscaler(t, requests, configuration))
	})
}
