package kube

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Selector says which nodes a pod accepts: it is the JSON of its node selector, required node affinity
// and tolerations. Pods that say the same have equal selectors.
type Selector string

type selection struct {
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	NodeAffinity *v1.NodeSelector  `json:"nodeAffinity,omitempty"`
	Tolerations  []v1.Toleration   `json:"tolerations,omitempty"`
}

// untainted is the Selector of a pod that asks for nothing.
const untainted Selector = "{}"

func newSelector(pod *v1.Pod) Selector {
	s := selection{NodeSelector: pod.Spec.NodeSelector}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		s.NodeAffinity = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, t := range pod.Spec.Tolerations {
		if !isPassing(t.Key) {
			t.TolerationSeconds = nil
			s.Tolerations = append(s.Tolerations, t)
		}
	}
	text, _ := json.Marshal(s) // these types always encode
	return Selector(unique.Make(string(text)).Value())
}

// Label returns the label that stands for s in a trace, and that the node list gives to the nodes it accepts.
func (s Selector) Label() string {
	if s == untainted {
		return "untainted"
	}
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("selector-%x", sum[:5])
}

// Matcher returns the test of whether s accepts a node.
func (s Selector) Matcher() func(Node) bool {
	var parts selection
	_ = json.Unmarshal([]byte(s), &parts) // newSelector wrote it
	affinity := &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: parts.NodeAffinity}}
	required := nodeaffinity.NewRequiredNodeAffinity(parts.NodeSelector, affinity)
	return func(n Node) bool {
		matches, _ := required.Match(&v1.Node{Name: n.Name, Labels: n.Labels})
		_, repelled := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, n.Taints, parts.Tolerations, nil, true)
		return matches && !repelled
	}
}

// Constraints is a set of the kinds of constraint that the simulator does not model.
type Constraints uint8

// The members of Constraints.
const (
	podAffinity Constraints = 1 << iota
	wideAntiAffinity
	topologySpread
	hostPorts
	volumeClaims
	otherResources
)

var constraintNames = []string{
	"affinity to other pods",
	"anti-affinity across zones or to other owners' pods",
	"a required topology spread",
	"host ports",
	"persistent volumes",
	"other resources or device claims",
}

// Names returns the kinds in c, in words.
func (c Constraints) Names() (names []string) {
	for i, name := range constraintNames {
		if c&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// readConstraints sets the pod's limit, and notes the constraints that cannot be modelled.
func (p *Pod) readConstraints(pod *v1.Pod, requests v1.ResourceList) {
	note := func(kind Constraints, has bool) {
		if has {
			p.Ignored |= kind
		}
	}
	spec := &pod.Spec
	if a := spec.Affinity; a != nil && a.PodAffinity != nil {
		note(podAffinity, len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0)
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			ownKind := p.Terms.Group != "" && selectsItself(pod, term)
			if ownKind {
				p.Terms.Limit = 1
			}
			note(wideAntiAffinity, !ownKind || term.TopologyKey != v1.LabelHostname)
		}
	}
	for _, spread := range spec.TopologySpreadConstraints {
		note(topologySpread, spread.WhenUnsatisfiable == v1.DoNotSchedule)
	}
	for _, container := range spec.Containers {
		note(hostPorts, slices.ContainsFunc(container.Ports, func(port v1.ContainerPort) bool { return port.HostPort > 0 }))
	}
	for _, volume := range spec.Volumes {
		note(volumeClaims, volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil)
	}
	for name, amount := range requests {
		_, known := counted[name]
		note(otherResources, !known && !amount.IsZero())
	}
	note(otherResources, len(spec.ResourceClaims) > 0)
}

func selectsItself(pod *v1.Pod, term v1.PodAffinityTerm) bool {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	inNamespace := len(term.Namespaces) == 0 || slices.Contains(term.Namespaces, pod.Namespace)
	return err == nil && inNamespace && selector.Matches(labels.Set(pod.Labels))
}
