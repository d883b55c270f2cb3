package baselines

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Nova is a setting of the weighers with which OpenStack's scheduler ranks hosts by their resources.
// Each measures what is free before the placement, scales that over the hosts on which the VM fits,
// and multiplies it. A PM is one host to it.
type Nova struct {
	CPU  float64 `yaml:"cpu" range:"-1e6,1e6" doc:"cpu_weight_multiplier: above 0 it spreads VMs, and below 0 it packs them."`
	RAM  float64 `yaml:"ram" range:"-1e6,1e6" doc:"ram_weight_multiplier."`
	Disk float64 `yaml:"disk" range:"-1e6,1e6" doc:"disk_weight_multiplier."`
	PCI  float64 `yaml:"pci" range:"0,1e6" doc:"pci_weight_multiplier, which prefers hosts with few free GPUs."`
}

// Configuration returns the lines of nova.conf under which Nova weighs as the rule does.
func (n Nova) Configuration() string {
	return fmt.Sprintf(`[filter_scheduler]
cpu_weight_multiplier = %g
ram_weight_multiplier = %g
disk_weight_multiplier = %g
pci_weight_multiplier = %g
host_subset_size = 1
`, n.CPU, n.RAM, n.Disk, n.PCI)
}

// Policy returns the rule of the setting. Its scores are Nova's weights.
func (n Nova) Policy() env.Scorer {
	return &novaRule{trace.CPU: n.CPU, trace.Mem: n.RAM, trace.GPU: -n.PCI, trace.Disk: n.Disk}
}

// novaRule holds the multiplier of each resource.
type novaRule [trace.Extra]float64

// readings is what Nova's weighers see as free on a host, by resource.
type readings [trace.Extra]trace.Quantity

// read returns a PM's readings. Overcommit counts for CPU, reserves included, and not for memory or disk.
func read(c *env.Cluster, pm int) (free readings) {
	const mostDevices = 99
	for r := range free {
		free[r] = c.PMFree(pm, r)
	}
	free[trace.GPU] = min(free[trace.GPU], mostDevices*trace.Unit)
	m, nodes := c.Machine(pm), trace.Quantity(c.Nodes())
	if m.Physical[trace.CPU] == 0 {
		return free
	}
	overcommitted := func(r int) trace.Quantity { return nodes * (m.Capacity[r] - m.Physical[r] + m.Reserved[r]) }
	for _, r := range [...]int{trace.Mem, trace.Disk} {
		free[r] = max(free[r]-overcommitted(r), 0)
	}
	reservedShare := float64(m.Reserved[trace.CPU]) / float64(m.Physical[trace.CPU]-m.Reserved[trace.CPU])
	free[trace.CPU] += trace.Quantity(math.Round(reservedShare * float64(overcommitted(trace.CPU))))
	return free
}

// legalOn returns the lowest action on a PM that the rule may take, or -1.
func legalOn(o *env.Observation, pm int) int {
	first := pm * o.Cluster.Nodes()
	for action := first; action < first+o.Cluster.Nodes(); action++ {
		if o.Legal(action) && considered(o.Cluster, pm) {
			return action
		}
	}
	return -1
}

// extremes holds the greatest readings of some hosts, and the fewest GPUs.
type extremes struct {
	most       readings
	fewestGPUs trace.Quantity
}

var noHosts = extremes{fewestGPUs: math.MaxInt64}

func (e *extremes) add(free *readings) {
	for r := range free {
		e.most[r] = max(e.most[r], free[r])
	}
	e.fewestGPUs = min(e.fewestGPUs, free[trace.GPU])
}

// scale is what one unit of each reading is worth in one decision.
type scale [trace.Extra]float64

// scaleOver divides each multiplier by the greatest reading, or for GPUs by the range of the readings.
func (n *novaRule) scaleOver(hosts extremes) (s scale) {
	hosts.most[trace.GPU] -= hosts.fewestGPUs
	for r, extent := range hosts.most {
		if extent > 0 {
			s[r] = n[r] / float64(extent)
		}
	}
	return s
}

func (s *scale) weigh(free *readings) (weight float64) {
	for r := range s {
		weight += float64(s[r] * float64(free[r])) // the conversion forbids a fused step, which only some CPUs have
	}
	return weight
}

// cost returns the rule for one observation, by looking at every PM.
func (n *novaRule) cost(o *env.Observation) Cost {
	hosts := noHosts
	for pm := range o.Cluster.PMs() {
		if legalOn(o, pm) >= 0 {
			hosts.add(new(read(o.Cluster, pm)))
		}
	}
	s := n.scaleOver(hosts)
	return func(o *env.Observation, action int) (float64, float64) {
		return -s.weigh(new(read(o.Cluster, o.Cluster.PM(action)))), 0
	}
}

// Scores implements env.Scorer. With GPUs, all scores differ from Nova's weights by one constant.
func (n *novaRule) Scores(dst []float64, o *env.Observation) { n.cost(o).Scores(dst, o) }

// Place implements env.Policy. The scale changes from one decision to the next, so weights cannot be kept.
// The hosts are kept on shelves instead, and whatever the scale, only one host of a shelf can win.
func (n *novaRule) Place(o *env.Observation) int {
	const fewPMs = 16
	if o.Cluster.PMs() <= fewPMs {
		return n.cost(o).Place(o)
	}
	all := env.Attached(o.Cluster, n, func() *racks { return &racks{byKind: map[any]*rack{}} })
	all.mutex.Lock()
	defer all.mutex.Unlock()
	r := all.of(o)
	r.catchUp(n, o)
	if len(r.shelves) == 0 {
		return o.FirstLegal()
	}
	hosts := noHosts
	for _, sh := range r.shelves {
		hosts.add(&sh.roomiest)
	}
	s := n.scaleOver(hosts)
	best, bestWeight := -1, math.Inf(-1)
	for _, sh := range r.shelves {
		if weight := s.weigh(&sh.winner); weight > bestWeight || weight == bestWeight && sh.hosts[0].pm < best {
			best, bestWeight = sh.hosts[0].pm, weight
		}
	}
	return legalOn(o, best)
}

// racks holds a rule's racks on one cluster.
type racks struct {
	mutex  sync.Mutex
	byKind map[any]*rack
}

func (all *racks) of(o *env.Observation) *rack {
	const mostPlaces = 1 << 21 // over all the racks
	kind := o.Request.Kind()
	r := all.byKind[kind]
	if r == nil {
		if len(all.byKind)*o.Cluster.PMs() > mostPlaces {
			clear(all.byKind)
		}
		r = &rack{byKey: map[readings]*shelf{}}
		all.byKind[kind] = r
	}
	return r
}

// rack holds the hosts that the rule may take for one kind of request.
type rack struct {
	cursor  env.Cursor
	shelves []*shelf
	byKey   map[readings]*shelf
	places  []place // by PM
}

// shelf holds the hosts whose readings differ in nothing that is weighed but memory.
type shelf struct {
	key              readings
	hosts            []shelved // the one that would win first
	winner, roomiest readings
	position         int // among the rack's shelves
}

type shelved struct {
	rank trace.Quantity // its memory, negated where more is better
	pm   int
}

type place struct {
	shelf *shelf // nil if the PM is on none
	rank  trace.Quantity
}

func (r *rack) catchUp(n *novaRule, o *env.Observation) {
	r.places = append(r.places, make([]place, o.Cluster.PMs()-len(r.places))...)
	order := trace.Quantity(cmp.Compare(0, n[trace.Mem]))
	for pm := range o.Cluster.Changed(&r.cursor) {
		if r.places[pm].shelf != nil {
			r.remove(pm, order)
		}
		if legalOn(o, pm) < 0 {
			continue
		}
		key := read(o.Cluster, pm)
		rank := order * key[trace.Mem]
		for resource, multiplier := range n {
			if multiplier == 0 || resource == trace.Mem {
				key[resource] = 0
			}
		}
		r.add(key, shelved{rank, pm}, order)
	}
}

func (r *rack) add(key readings, host shelved, order trace.Quantity) {
	sh := r.byKey[key]
	if sh == nil {
		sh = &shelf{key: key, winner: key, roomiest: key, position: len(r.shelves)}
		r.byKey[key], r.shelves = sh, append(r.shelves, sh)
	}
	sh.hosts = slices.Insert(sh.hosts, sh.find(host), host)
	sh.noteEnds(order)
	r.places[host.pm] = place{sh, host.rank}
}

func (r *rack) remove(pm int, order trace.Quantity) {
	sh := r.places[pm].shelf
	at := sh.find(shelved{r.places[pm].rank, pm})
	sh.hosts, r.places[pm] = slices.Delete(sh.hosts, at, at+1), place{}
	if len(sh.hosts) > 0 {
		sh.noteEnds(order)
		return
	}
	last := r.shelves[len(r.shelves)-1]
	r.shelves[sh.position], last.position = last, sh.position
	r.shelves = r.shelves[:len(r.shelves)-1]
	delete(r.byKey, sh.key)
}

func (sh *shelf) find(host shelved) int {
	return sort.Search(len(sh.hosts), func(i int) bool {
		other := &sh.hosts[i]
		return other.rank > host.rank || other.rank == host.rank && other.pm >= host.pm
	})
}

func (sh *shelf) noteEnds(order trace.Quantity) {
	first, last := order*sh.hosts[0].rank, order*sh.hosts[len(sh.hosts)-1].rank
	sh.winner[trace.Mem], sh.roomiest[trace.Mem] = first, max(first, last)
}
