package baselines

import (
	"fmt"
	"math"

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
	r := all.of(n, o)
	r.catchUp(o)
	if len(r.shelves) == 0 {
		return o.FirstLegal()
	}
	hosts := noHosts
	for _, sh := range r.shelves {
		r.settle(sh)
		hosts.add(&sh.roomiest)
	}
	s := n.scaleOver(hosts)
	best, bestWeight := -1, math.Inf(-1)
	for _, sh := range r.shelves {
		if weight := s.weigh(&sh.winner); weight > bestWeight || weight == bestWeight && sh.winnerPM < best {
			best, bestWeight = sh.winnerPM, weight
		}
	}
	return legalOn(o, best)
}
