package kube

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/serve/inventory"
)

// survey is what has been learnt from the pods of a trace.
type survey struct {
	// Selectors holds those of all the pods, each with a node that it accepted when last checked.
	// That node is listed if no other is accepted now, as when its pool has been scaled to nothing.
	Selectors map[Selector]*inventory.Host

	Pods, Selective, Limited, Unmodelled int
	Ignored                              map[string]int // pods, by the name of the constraint
}

func newSurvey() survey {
	return survey{Selectors: map[Selector]*inventory.Host{}, Ignored: map[string]int{}}
}

// add counts a pod that enters the trace.
func (s *survey) add(p *Pod) {
	s.Pods++
	s.notice(p.Selector)
	if p.Selector != untainted {
		s.Selective++
	}
	if p.Terms.Limit > 0 {
		s.Limited++
	}
	if p.Ignored != 0 {
		s.Unmodelled++
	}
	for _, name := range p.Ignored.Names() {
		s.Ignored[name]++
	}
}

func (s *survey) notice(selector Selector) {
	if _, known := s.Selectors[selector]; !known {
		s.Selectors[selector] = nil
	}
}

func (p *Pod) vm() inventory.VM {
	vm := inventory.VM{ID: p.UID, Name: p.Name, Host: p.Node, Size: p.Size, Terms: p.Terms, Start: p.Bound}
	vm.Terms.Accepts = trace.Labels(p.Selector.Label())
	return vm
}

// snapshot returns the cluster that nodes and pods make up.
func (s *survey) snapshot(nodes map[string]Node, pods iter.Seq[*Pod], at time.Time) inventory.Snapshot {
	hosts := make(map[string]*inventory.Host, len(nodes))
	for name, n := range nodes {
		hosts[name] = &inventory.Host{Name: name, Size: n.Allocatable, Closed: n.Closed}
	}
	snapshot := inventory.Snapshot{Format: inventory.Kubernetes, Time: at}
	for p := range pods {
		switch host := hosts[p.Node]; {
		case !p.Holds():
		case !p.Daemon:
			s.notice(p.Selector) // a running pod may gain tolerations
			snapshot.Running = append(snapshot.Running, p.vm())
		case host != nil:
			host.Reserved.Add(&p.Size)
		}
	}
	s.label(hosts, nodes)
	for _, host := range hosts {
		snapshot.Hosts = append(snapshot.Hosts, *host)
	}
	return snapshot
}

// label gives each host the labels of the selectors that accept it. For a selector that accepts none,
// it adds the host that it last did.
func (s *survey) label(hosts map[string]*inventory.Host, nodes map[string]Node) {
	for _, selector := range slices.Sorted(maps.Keys(s.Selectors)) {
		accepts, label := selector.Matcher(), selector.Label()
		var example *inventory.Host
		for name, n := range nodes {
			if accepts(n) {
				hosts[name].Labels = append(hosts[name].Labels, label)
				if example == nil || name < example.Name {
					example = hosts[name]
				}
			}
		}
		if example != nil {
			s.Selectors[selector] = &inventory.Host{Name: example.Name, Size: example.Size, Reserved: example.Reserved}
		} else if gone := s.Selectors[selector]; gone != nil {
			name := gone.Name + " (gone)"
			if hosts[name] == nil {
				hosts[name] = &inventory.Host{Name: name, Size: gone.Size, Reserved: gone.Reserved}
			}
			hosts[name].Labels = append(hosts[name].Labels, label)
		}
	}
}

// summary says what the files hold, and which constraints they model.
func (s *survey) summary(snapshot *inventory.Snapshot) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d nodes, %d running pods, %d pods in the trace.\n", len(snapshot.Hosts), len(snapshot.Running), s.Pods)
	fmt.Fprintln(&text, "Modelled: requests for CPU, memory, GPUs and ephemeral storage, the limit on pods, closed nodes, DaemonSets as reserves, and")
	fmt.Fprintf(&text, "  %d pods with a node selector, node affinity or tolerations\n", s.Selective)
	fmt.Fprintf(&text, "  %d pods that may not share a node with their owner's other pods\n", s.Limited)
	fmt.Fprintf(&text, "Not modelled: constraints of %d pods\n", s.Unmodelled)
	for _, name := range constraintNames {
		if s.Ignored[name] > 0 {
			fmt.Fprintf(&text, "  %d with %s\n", s.Ignored[name], name)
		}
	}
	return text.String()
}
