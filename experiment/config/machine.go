package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Group is some PMs of one type.
type Group struct {
	Count  int      `yaml:"count" range:"1,1000000" doc:"How many PMs it has; unset means 1, or one for each name."`
	Names  []string `yaml:"names,omitempty" doc:"The names of its PMs."`
	CPU    float64  `yaml:"cpu" range:"0.001,1000000" doc:"The cores of one NUMA node."`
	Mem    float64  `yaml:"mem" range:"0.001,1000000" doc:"The GB of memory of one NUMA node."`
	GPU    float64  `yaml:"gpu,omitempty" range:"0,64" doc:"The GPU cards of one NUMA node."`
	Disk   float64  `yaml:"disk,omitempty" range:"0,1000000" doc:"The GB of disk of one NUMA node."`
	Closed bool     `yaml:"closed,omitempty" doc:"Whether its PMs take no new VMs."`
	Traits `yaml:",inline"`
	Power  *Power `yaml:"power,omitempty" doc:"Its own power model, with the keys of cluster_args.power."`
}

// Traits holds what a PM has besides its size. What a group leaves unset is as in the cluster.
type Traits struct {
	Extra      map[string]float64 `yaml:"extra,omitempty" range:"0,1000000" doc:"One NUMA node's amount of each resource that trace.extra names."`
	Reserved   Reserved           `yaml:"reserved,omitempty"`
	Overcommit Overcommit         `yaml:"overcommit,omitempty"`
	Labels     []string           `yaml:"labels,omitempty" doc:"The labels of a PM, such as its GPU model, which VMs may ask for."`
	Cost       float64            `yaml:"cost,omitempty" range:"0,1e12" doc:"The cost of an hour in which a PM is on."`
}

// Reserved is the part of a NUMA node that is kept from VMs.
type Reserved struct {
	CPU  float64 `yaml:"cpu,omitempty" range:"0,1000000" doc:"The cores of one NUMA node that are kept from VMs."`
	Mem  float64 `yaml:"mem,omitempty" range:"0,1000000" doc:"The GB of its memory that are kept from VMs."`
	GPU  float64 `yaml:"gpu,omitempty" range:"0,64" doc:"Its cards that are kept from VMs."`
	Disk float64 `yaml:"disk,omitempty" range:"0,1000000" doc:"The GB of its disk that are kept from VMs."`
}

// Overcommit holds the ratios by which VMs may take more than is not reserved.
type Overcommit struct {
	CPU  float64 `yaml:"cpu,omitempty" range:"0.001,1000" doc:"VMs may take this many times the cores that are not reserved; unset means 1."`
	Mem  float64 `yaml:"mem,omitempty" range:"0.001,1000" doc:"The same ratio for memory."`
	Disk float64 `yaml:"disk,omitempty" range:"0.001,1000" doc:"The same ratio for disk."`
}

func (r Reserved) amounts() [trace.Resources]float64 {
	return [trace.Resources]float64{r.CPU, r.Mem, r.GPU, r.Disk}
}

func (o Overcommit) ratios() [trace.Resources]float64 {
	return [trace.Resources]float64{trace.CPU: o.CPU, trace.Mem: o.Mem, trace.Disk: o.Disk}
}

// machine returns the simulator's form of one of the cluster's groups.
func (c *Cluster) machine(g *Group) (env.Machine, error) {
	m := env.Machine{Closed: g.Closed, Cost: cmp.Or(g.Cost, c.Cost), Labels: cmp.Or(trace.NewLabels(g.Labels...), trace.NewLabels(c.Labels...))}
	physical := [trace.Resources]float64{g.CPU, g.Mem, g.GPU, g.Disk}
	for _, extra := range []map[string]float64{c.Extra, g.Extra} {
		for _, name := range slices.Sorted(maps.Keys(extra)) {
			at := slices.Index(c.extras, name)
			if at < 0 {
				return m, fmt.Errorf("no VM asks for extra.%s; name its column in trace.extra too", name)
			}
			physical[trace.Extra+at] = extra[name]
		}
	}
	for r, amount := range physical {
		reserved := cmp.Or(g.Reserved.amounts()[r], c.Reserved.amounts()[r])
		if amount == 0 {
			continue
		}
		if reserved > amount || reserved == amount && r <= trace.Mem {
			return m, fmt.Errorf("reserved.%s is %g, which leaves nothing of a NUMA node's %g", trace.ResourceNames[r], reserved, amount)
		}
		capacity := (amount - reserved) * cmp.Or(g.Overcommit.ratios()[r], c.Overcommit.ratios()[r], 1)
		if capacity > maxAmount {
			return m, fmt.Errorf("overcommit.%s takes a NUMA node past the limit of %d", trace.ResourceNames[r], maxAmount)
		}
		m.Physical[r], m.Reserved[r], m.Capacity[r] = trace.Amount(amount), trace.Amount(reserved), trace.Amount(capacity)
	}
	if m.Physical == m.Capacity && m.Reserved == (trace.Vector{}) {
		m.Physical = trace.Vector{}
	}
	return m, c.checkCards(m.Capacity[trace.GPU].Float())
}

// checkCards refuses a number of GPUs that a NUMA node cannot have.
func (c *Cluster) checkCards(gpus float64) error {
	switch {
	case gpus != math.Trunc(gpus) && c.DoubleNUMA:
		return fmt.Errorf("a NUMA node would have %g GPUs, but GPUs are whole cards; for PMs with an odd number, set cluster_args.double_numa to false", gpus)
	case gpus != math.Trunc(gpus):
		return errors.New("GPUs are whole cards, so a PM cannot have a fraction of one")
	case gpus*float64(c.numaNodes()) > env.MaxCards:
		return fmt.Errorf("a PM has more than the limit of %d GPUs", env.MaxCards)
	}
	return nil
}

func vector(cpu, mem, gpu, disk float64) trace.Vector {
	return trace.Vector{trace.Amount(cpu), trace.Amount(mem), trace.Amount(gpu), trace.Amount(disk)}
}
