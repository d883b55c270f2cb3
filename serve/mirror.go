package serve

import (
	"maps"
	"slices"
	"time"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/serve/kube"
)

// trustPick is how long a pick counts while the watch has not shown the pod's binding.
const trustPick = 30 * time.Second

const noPM = -1

// mirror keeps an env.Cluster in step with a Kubernetes cluster and with the server's own picks.
// It belongs to one goroutine at a time.
type mirror struct {
	chooser *chooser
	cluster *env.Cluster // nil until build has found a node
	epoch   time.Time    // the cluster's time 0

	hosts  map[string]*host
	byPM   []*host // nil where a node has gone
	pods   map[string]*resident
	picks  []*resident // oldest first; some have been confirmed or removed since
	unsure int         // the picks that are neither
}

// host is a node, or the name of one that pods are bound to.
type host struct {
	name           string
	exists         bool
	size, reserved trace.Vector
	pm             int
	pods           map[*resident]struct{}
}

// resident is a pod that holds resources on a host.
type resident struct {
	uid     string
	host    *host
	size    trace.Vector
	terms   trace.Terms
	daemon  bool
	since   time.Time
	slot    env.Slot
	unbound bool // it is a pick that the watch has not confirmed
}

func newMirror(c *chooser, now time.Time) *mirror {
	return &mirror{chooser: c, epoch: now.Truncate(24 * time.Hour), hosts: map[string]*host{}, pods: map[string]*resident{}}
}

// advance moves the clock, and forgets the picks that were never confirmed.
func (m *mirror) advance(now time.Time) {
	if m.cluster != nil {
		m.cluster.Now = max(m.cluster.Now, trace.Time(now.Sub(m.epoch).Microseconds()))
	}
	for len(m.picks) > 0 && (!m.picks[0].unbound || now.Sub(m.picks[0].since) > trustPick) {
		if m.picks[0].unbound {
			m.remove(m.picks[0].uid)
		}
		m.picks = m.picks[1:]
	}
}

// build makes the cluster anew, with its PMs in the order of their names.
func (m *mirror) build(now time.Time) {
	m.cluster, m.byPM = nil, nil
	var machines []env.Machine
	for _, name := range slices.Sorted(maps.Keys(m.hosts)) {
		if h := m.hosts[name]; h.exists {
			h.pm = len(m.byPM)
			m.byPM, machines = append(m.byPM, h), append(machines, m.chooser.machine(h.size, h.reserved))
		}
	}
	m.cluster, _ = m.chooser.cluster(machines) // it fails only for want of a machine
	m.advance(now)
	for _, p := range slices.SortedFunc(maps.Values(m.pods), func(a, b *resident) int { return a.since.Compare(b.since) }) {
		m.start(p)
	}
}

func (m *mirror) host(name string) *host {
	if m.hosts[name] == nil {
		m.hosts[name] = &host{name: name, pm: noPM, pods: map[*resident]struct{}{}}
	}
	return m.hosts[name]
}

func (m *mirror) updateNodes(update kube.Update[kube.Node]) {
	if update.Kind == kube.Listed {
		listed := make(map[string]bool, len(update.Items))
		for _, n := range update.Items {
			listed[n.Name] = true
		}
		for name, h := range m.hosts {
			if !listed[name] {
				m.removeNode(h)
			}
		}
	}
	for _, n := range update.Items {
		if update.Kind == kube.Deleted {
			m.removeNode(m.host(n.Name))
		} else {
			m.setNode(m.host(n.Name), n.Allocatable)
		}
	}
}

func (m *mirror) setNode(h *host, size trace.Vector) {
	h.exists, h.size = true, size
	if m.cluster == nil || h.pm != noPM {
		m.resize(h)
		return
	}
	if h.pm = slices.Index(m.byPM, nil); h.pm < 0 {
		h.pm, m.byPM = len(m.byPM), append(m.byPM, nil)
	}
	m.byPM[h.pm] = h
	m.resize(h)
	for p := range h.pods {
		m.start(p)
	}
}

func (m *mirror) resize(h *host) {
	if h.pm != noPM {
		m.cluster.SetMachine(h.pm, m.chooser.machine(h.size, h.reserved))
	}
}

func (m *mirror) removeNode(h *host) {
	for p := range h.pods {
		m.stop(p)
	}
	if h.pm != noPM {
		m.byPM[h.pm] = nil
	}
	h.exists, h.pm = false, noPM
	m.dropIfUnused(h)
}

func (m *mirror) dropIfUnused(h *host) {
	if !h.exists && len(h.pods) == 0 {
		delete(m.hosts, h.name)
	}
}

func (m *mirror) updatePods(update kube.Update[kube.Pod]) {
	if update.Kind == kube.Listed {
		listed := make(map[string]bool, len(update.Items))
		for i := range update.Items {
			listed[update.Items[i].UID] = true
		}
		for uid, p := range m.pods {
			if !listed[uid] && !p.unbound { // a pick may be newer than the list
				m.remove(uid)
			}
		}
	}
	for i := range update.Items {
		pod := &update.Items[i]
		switch known := m.pods[pod.UID]; {
		case update.Kind == kube.Deleted || pod.Finished:
			m.remove(pod.UID)
		case pod.Node == "": // a pick stands until the pod is bound
		case known != nil && known.host.name == pod.Node && known.size == pod.Size:
			m.confirm(known)
		default:
			m.remove(pod.UID)
			m.add(pod, pod.Node, pod.Bound)
		}
	}
}

// pick counts a pod on a node ahead of its binding, unless the watch has shown where it is.
func (m *mirror) pick(pod *kube.Pod, node string, now time.Time) {
	if m.pods[pod.UID] == nil {
		p := m.add(pod, node, now)
		p.unbound = true
		m.unsure++
		m.picks = append(m.picks, p)
	}
}

// unpick forgets an earlier pick for a pod.
func (m *mirror) unpick(uid string) {
	if p := m.pods[uid]; p != nil && p.unbound {
		m.remove(uid)
	}
}

func (m *mirror) confirm(p *resident) {
	if p.unbound {
		p.unbound = false
		m.unsure--
	}
}

func (m *mirror) add(pod *kube.Pod, node string, since time.Time) *resident {
	h := m.host(node)
	p := &resident{uid: pod.UID, host: h, size: pod.Size, terms: pod.Terms, daemon: pod.Daemon, since: since}
	m.pods[p.uid], h.pods[p] = p, struct{}{}
	if p.daemon {
		h.reserved.Add(&p.size)
		m.resize(h)
	}
	m.start(p)
	return p
}

func (m *mirror) remove(uid string) {
	p := m.pods[uid]
	if p == nil {
		return
	}
	m.confirm(p)
	m.stop(p)
	if p.daemon {
		p.host.reserved.Sub(&p.size)
		m.resize(p.host)
	}
	delete(m.pods, uid)
	delete(p.host.pods, p)
	m.dropIfUnused(p.host)
}

// start puts a pod in the cluster, if its host is there.
func (m *mirror) start(p *resident) {
	if p.host.pm != noPM && !p.daemon {
		age := m.cluster.Now - trace.Time(p.since.Sub(m.epoch).Microseconds())
		p.slot = m.chooser.adopt(m.cluster, p.host.pm, p.size, p.terms, age)
	}
}

func (m *mirror) stop(p *resident) {
	if p.host.pm != noPM && !p.daemon {
		m.cluster.Remove(p.slot)
	}
}
