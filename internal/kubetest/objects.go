//go:build integration

package kubetest

import (
	"context"
	"fmt"
	"maps"
	"sync"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vmsched/vmsched/serve/kube"
)

const namespace = "default"

// amounts leaves out what is zero, as a pod does that asks for nothing.
func amounts(cores, gb float64) v1.ResourceList {
	list := v1.ResourceList{}
	if cores > 0 {
		list[v1.ResourceCPU] = resource.MustParse(fmt.Sprintf("%.0fm", cores*1000))
	}
	if gb > 0 {
		list[v1.ResourceMemory] = resource.MustParse(fmt.Sprintf("%.0fMi", gb*1024))
	}
	return list
}

// Node returns a node with room for 110 pods.
func Node(name string, cores, gb float64) *v1.Node {
	room := amounts(cores, gb)
	room[v1.ResourcePods] = resource.MustParse("110")
	return &v1.Node{
		Name: name, Labels: map[string]string{v1.LabelHostname: name},
		Status: v1.NodeStatus{Capacity: room, Allocatable: room},
	}
}

// Pod returns a pod of one container.
func Pod(name string, cores, gb float64) *v1.Pod {
	container := v1.Container{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: amounts(cores, gb)}}
	return &v1.Pod{
		Name: name, Namespace: namespace,
		Spec: v1.PodSpec{Containers: []v1.Container{container}, TerminationGracePeriodSeconds: new(int64)},
	}
}

// Create creates a node or a pod. While the API server is away it keeps trying, as a controller does.
func (p *Plane) Create(object runtime.Object) {
	p.t.Helper()
	Eventually(p.t, "the object is created", func() bool {
		request := p.Client.Post().Resource("nodes")
		if _, isPod := object.(*v1.Pod); isPod {
			request = p.Client.Post().Namespace(namespace).Resource("pods")
		}
		err := request.Body(object).Do(p.t.Context()).Error()
		if apierrors.IsInvalid(err) {
			p.t.Fatal(err)
		}
		return err == nil || apierrors.IsAlreadyExists(err)
	})
}

// Delete deletes a pod at once.
func (p *Plane) Delete(pod string) {
	p.t.Helper()
	p.check(p.Client.Delete().Namespace(namespace).Resource("pods").Name(pod).Do(p.t.Context()).Error())
}

// Cordon closes a node to new pods, or opens it.
func (p *Plane) Cordon(node string, closed bool) {
	p.t.Helper()
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, closed)
	p.check(p.Client.Patch(types.MergePatchType).Resource("nodes").Name(node).Body(patch).Do(p.t.Context()).Error())
}

// Bindings follows where pods are.
type Bindings struct {
	plane *Plane
	mutex sync.Mutex
	nodes map[string]string
}

// Bindings starts to follow the pods.
func (p *Plane) Bindings() *Bindings {
	b := &Bindings{plane: p, nodes: map[string]string{}}
	ctx, cancel := context.WithCancel(p.t.Context())
	p.t.Cleanup(cancel)
	go kube.WatchPods(ctx, p.Client, "", func(update kube.Update[kube.Pod]) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if update.Kind == kube.Listed {
			clear(b.nodes)
		}
		for _, pod := range update.Items {
			name := pod.Name[len(namespace)+1:]
			b.nodes[name] = pod.Node
			if pod.Node == "" || update.Kind == kube.Deleted {
				delete(b.nodes, name)
			}
		}
	})
	return b
}

// Count returns the number of pods that are bound.
func (b *Bindings) Count() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.nodes)
}

// Await waits until just so many pods are bound, and returns the node of each.
func (b *Bindings) Await(pods int) map[string]string {
	b.plane.t.Helper()
	Eventually(b.plane.t, fmt.Sprintf("%d pods are bound", pods), func() bool { return b.Count() == pods })
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return maps.Clone(b.nodes)
}
