//go:build integration

package serve_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
	"github.com/vmsched/vmsched/serve/kube"
)

const plainScheduler = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func TestKubeSchedulerPicksATopScoredNode(t *testing.T) {
	defaults := baselines.DefaultSettings()
	tuned := baselines.Kubernetes{
		Strategy: baselines.RequestedToCapacityRatio, CPU: 3, Mem: 2, GPU: 5, Fit: 2, Balance: 3,
		Shape: []baselines.ShapePoint{{Utilization: 10, Score: 0}, {Utilization: 70, Score: 10}, {Utilization: 95, Score: 4}},
	}
	unbalanced := baselines.Kubernetes{Strategy: baselines.MostAllocated, CPU: 1, Mem: 4, Fit: 1}
	t.Run("k8s-default", func(t *testing.T) { checkAgreement(t, defaults.K8sDefault, plainScheduler, 5000) })
	t.Run("k8s-most-allocated", func(t *testing.T) {
		checkAgreement(t, defaults.K8sMostAllocated, vmsched(t, "serve", "-print", "rule", "-policy", "k8s-most-allocated"), 5000)
	})
	t.Run("tuned", func(t *testing.T) { checkAgreement(t, tuned, tuned.Configuration(), 1000) })
	t.Run("unbalanced", func(t *testing.T) { checkAgreement(t, unbalanced, unbalanced.Configuration(), 500) })
}

// checkAgreement has a real kube-scheduler place mixed pods on mixed nodes, and follows it with the rule.
func checkAgreement(t *testing.T, setting baselines.Kubernetes, configuration string, pods int) {
	const podsPerNode = 52 // 5,000 pods then take under 100 nodes, which kube-scheduler scores all of
	const fewestNodes = 12 // on fewer, the way that ties fall may leave a pod with no node
	plane, rng := kubetest.Start(t), rand.New(rand.NewPCG(1, uint64(pods)))
	bindings := plane.Bindings()
	layout := env.Layout{Nodes: 1}
	for i := range max(pods/podsPerNode, fewestNodes) {
		node := mixedNode(i)
		daemon := kubetest.Pod("daemon-"+node.Name, 0.25, 0.5)
		daemon.Spec.NodeName = node.Name
		plane.Create(node)
		plane.Create(daemon)
		m := env.Machine{Capacity: kube.NewNode(node).Allocatable, Reserved: kube.NewPod(daemon).Size}
		m.Capacity.Sub(&m.Reserved)
		layout.Machines, layout.Names = append(layout.Machines, m), append(layout.Names, node.Name)
	}
	plane.Schedule(configuration)
	requests := make([]env.Request, pods)
	for i := range requests {
		pod := mixedPod(i, rng)
		plane.Create(pod)
		requests[i] = layout.Request(kube.NewPod(pod).Size)
	}
	nodeOf := bindings.Await(pods + len(layout.Names))

	cluster, rule := envtest.Must(env.NewCluster(layout))(t), setting.Policy()
	scores, tied := make([]float64, cluster.PMs()), 0
	for i := range requests {
		o, pick := cluster.ObserveRequest(&requests[i]), slices.Index(layout.Names, nodeOf[podName(i)])
		rule.Scores(scores, o)
		if ours := rule.Place(o); scores[pick] != slices.Max(scores) || scores[ours] != scores[pick] {
			t.Fatalf("pod %d went to node %d, which scores %g; the rule takes %d, which scores %g", i, pick, scores[pick], ours, scores[ours])
		}
		for _, score := range scores {
			if score == scores[pick] {
				tied++
			}
		}
		envtest.Must(cluster.Start(pick, &requests[i], i))(t)
	}
	mean := float64(tied) / float64(pods)
	t.Logf("%d picks agree, with %.1f of %d nodes top-scored on average; %.0f%% of the CPU is requested", pods, mean, len(scores),
		100*cluster.TotalUsed()[trace.CPU].Float()/cluster.TotalCapacity()[trace.CPU].Float())
	if mean > float64(len(scores))/4 {
		t.Error("so many nodes tie that agreement says little")
	}
}

func mixedNode(i int) *v1.Node {
	size := [][2]float64{{64, 256}, {96, 192}, {47.5, 370.25}, {63.77, 122}}[i%4]
	node := kubetest.Node(nodeName(i), size[0], size[1])
	if i%5 > 0 {
		node.Status.Allocatable["nvidia.com/gpu"] = resource.MustParse("8")
	}
	return node
}

// mixedPod returns a pod that may lack a request, or have an init container, a sidecar or a GPU.
func mixedPod(i int, rng *rand.Rand) *v1.Pod {
	cores, gb := []float64{0, 0.1, 0.25, 0.5, 1, 1.5, 3}[rng.IntN(7)], []float64{0, 0.125, 0.5, 1, 2, 5, 9}[rng.IntN(7)]
	pod := kubetest.Pod(podName(i), cores, gb)
	helper := kubetest.Pod("", 0.6, 0.75).Spec.Containers[0]
	helper.Name = "helper"
	switch kind := rng.IntN(40); {
	case cores == 0 || gb == 0:
	case kind == 0:
		gpu := v1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}
		pod.Spec.Containers[0].Resources.Limits, pod.Spec.Containers[0].Resources.Requests["nvidia.com/gpu"] = gpu, gpu["nvidia.com/gpu"]
	case kind < 4:
		helper.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
		fallthrough
	case kind < 8:
		pod.Spec.InitContainers = []v1.Container{helper}
	}
	return pod
}
