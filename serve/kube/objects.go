package kube

import (
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/vmsched/vmsched/env/trace"
)

// Pods is the position in a Vector of the number of pods, of which each pod takes one.
const Pods = trace.Extra

const gibibyte = 1 << 30

// counted holds the resources that are modelled: their position in a Vector, and how many of
// Kubernetes' units make one of ours.
var counted = map[v1.ResourceName]struct {
	position int
	per      float64
}{
	v1.ResourceCPU:              {trace.CPU, 1},
	v1.ResourceMemory:           {trace.Mem, gibibyte},
	v1.ResourceEphemeralStorage: {trace.Disk, gibibyte},
	v1.ResourcePods:             {Pods, 1},
	"nvidia.com/gpu":            {trace.GPU, 1},
	"amd.com/gpu":               {trace.GPU, 1},
}

// Node is what placement needs to know about a node.
type Node struct {
	Name        string
	Allocatable trace.Vector
	Closed      bool // cordoned, not ready, or about to be removed
	Labels      map[string]string
	Taints      []v1.Taint // the lasting ones that keep pods off
}

// NewNode returns the summary of a node.
func NewNode(node *v1.Node) Node {
	n := Node{Name: node.Name, Allocatable: vector(node.Status.Allocatable, true), Closed: node.Spec.Unschedulable, Labels: node.Labels}
	for _, taint := range node.Spec.Taints {
		switch {
		case taint.Effect == v1.TaintEffectPreferNoSchedule:
		case isPassing(taint.Key):
			n.Closed = true
		default:
			n.Taints = append(n.Taints, v1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return n
}

// isPassing reports whether a taint tells a node's condition, and not what the node is meant for.
func isPassing(key string) bool {
	prefixes := []string{"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupt"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Pod is what placement needs to know about a pod.
type Pod struct {
	UID      string // the name, if it has none
	Name     string // namespace/name
	Node     string // empty until it is bound
	Size     trace.Vector
	Terms    trace.Terms // without Accepts, which comes from Selector
	Selector Selector
	Ignored  Constraints
	Daemon   bool // it belongs to its node, as the pods of a DaemonSet and static pods do
	Finished bool
	Bound    time.Time
	Ended    time.Time // when it finished, or else when it was due to be deleted; zero if neither is known
}

// Holds reports whether the pod takes up room on a node.
func (p *Pod) Holds() bool { return p.Node != "" && !p.Finished }

// NewPod returns the summary of a pod. Its size is what kube-scheduler counts.
func NewPod(pod *v1.Pod) Pod {
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{UseStatusResources: true})
	owner := metav1.GetControllerOfNoCopy(pod)
	_, static := pod.Annotations[v1.MirrorPodAnnotationKey]
	p := Pod{
		UID:      string(pod.UID),
		Name:     pod.Namespace + "/" + pod.Name,
		Node:     pod.Spec.NodeName,
		Size:     vector(requests, false),
		Selector: newSelector(pod),
		Daemon:   static || owner != nil && owner.Kind == "DaemonSet",
		Finished: pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed,
		Bound:    boundAt(pod),
	}
	if p.UID == "" {
		p.UID = p.Name
	}
	p.Size[Pods] = trace.Unit
	p.Ended = endedAt(pod, p.Finished)
	p.Terms.Pinned = owner == nil || pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
	p.Terms.Group = groupOf(pod, owner)
	p.readConstraints(pod, requests)
	return p
}

// vector converts amounts. Capacities are rounded up and requests down, so that whatever fits for
// Kubernetes fits here too.
func vector(amounts v1.ResourceList, roundUp bool) (v trace.Vector) {
	for name, amount := range amounts {
		if r, known := counted[name]; known {
			v[r.position] += quantity(amount, r.per, roundUp)
		}
	}
	return v
}

func quantity(amount resource.Quantity, per float64, roundUp bool) trace.Quantity {
	const (
		step     = 2    // between the values of trace.Amount
		noise    = 1e-4 // what float arithmetic may add to an exact amount
		greatest = 1e6  // in cores or GB: more than any machine has, and far from overflowing
	)
	units := min(max(amount.AsApproximateFloat64()/per, 0), greatest)
	q := trace.Amount(units)
	excess := float64(q) - units*float64(trace.Unit)
	switch {
	case roundUp && excess < -noise:
		return q + step
	case !roundUp && excess > noise:
		return q - step
	}
	return q
}

// cronSuffix ends the name of a Job that a CronJob made: the minute for which it was scheduled.
var cronSuffix = regexp.MustCompile(`-\d{8,}$`)

// groupOf names the pod's owner, so that all revisions of a Deployment and all runs of a CronJob are one group.
func groupOf(pod *v1.Pod, owner *metav1.OwnerReference) string {
	if owner == nil {
		return ""
	}
	name := owner.Name
	switch owner.Kind {
	case "ReplicaSet":
		name = strings.TrimSuffix(name, "-"+pod.Labels["pod-template-hash"])
	case "Job":
		name = cronSuffix.ReplaceAllString(name, "")
	}
	return pod.Namespace + "/" + name
}

func boundAt(pod *v1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == v1.PodScheduled && c.Status == v1.ConditionTrue && !c.LastTransitionTime.IsZero() {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

func endedAt(pod *v1.Pod, finished bool) (end time.Time) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if exit := status.State.Terminated; finished && exit != nil && exit.FinishedAt.After(end) {
			end = exit.FinishedAt.Time
		}
	}
	if end.IsZero() && pod.DeletionTimestamp != nil {
		return pod.DeletionTimestamp.Time
	}
	return end
}
