package config

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
)

const maxPMs = 1_000_000

// Cluster describes the PMs: all alike, in groups, or in a node list.
type Cluster struct {
	N          int       `yaml:"N" range:"1,1000000" doc:"The number of PMs at the start of an episode. With groups or nodes it is their total, unless the same or a later layer sets it: then their list is cut short or repeated."`
	CPU        float64   `yaml:"CPU" range:"0.001,1000000" doc:"The cores of one NUMA node."`
	Mem        float64   `yaml:"MEM" range:"0.001,1000000" doc:"The GB of memory of one NUMA node."`
	GPU        float64   `yaml:"GPU" range:"0,1000000" doc:"The GPUs of one NUMA node."`
	Disk       float64   `yaml:"DISK" range:"0,1000000" doc:"The GB of disk of one NUMA node."`
	DoubleNUMA bool      `yaml:"double_numa" doc:"Whether a PM has two NUMA nodes rather than one."`
	DoubleThr  float64   `yaml:"double_thr" range:"0,1e12" doc:"On two nodes, a VM with more GB of memory than this takes half of each resource from both."`
	Power      *Power    `yaml:"power,omitempty" doc:"The power model of every PM that has none of its own. Without one, energy is not measured."`
	Groups     []Group   `yaml:"groups,omitempty" doc:"Types of PM, in order, in place of CPU, MEM, GPU and DISK."`
	Nodes      *NodeList `yaml:"nodes,omitempty" doc:"A CSV file with a row for each PM, in place of groups."`
}

// Group is some PMs of one type.
type Group struct {
	Count int     `yaml:"count" range:"1,1000000" doc:"How many PMs it has; unset means 1."`
	CPU   float64 `yaml:"cpu" range:"0.001,1000000" doc:"The cores of one NUMA node."`
	Mem   float64 `yaml:"mem" range:"0.001,1000000" doc:"The GB of memory of one NUMA node."`
	GPU   float64 `yaml:"gpu,omitempty" range:"0,1000000" doc:"The GPUs of one NUMA node."`
	Disk  float64 `yaml:"disk,omitempty" range:"0,1000000" doc:"The GB of disk of one NUMA node."`
	Power *Power  `yaml:"power,omitempty" doc:"Its own power model, with the keys of cluster_args.power."`
}

func defaultCluster() Cluster {
	return Cluster{N: 5, CPU: 40, Mem: 90, DoubleNUMA: true, DoubleThr: 10}
}

// resolve checks what the ranges cannot, and leaves c with no need of any other file.
func (c *Cluster) resolve(d *settings.Decoder) (err error) {
	listed, nodes := d.LastLayer("cluster_args.groups"), d.LastLayer("cluster_args.nodes")
	switch {
	case c.Nodes == nil:
	case nodes == listed:
		return errors.New("set only one of cluster_args.groups and cluster_args.nodes")
	case nodes > listed:
		listed = nodes
		if c.Groups, err = c.Nodes.read(c.numaNodes()); err != nil {
			return err
		}
	}
	if c.Nodes = nil; len(c.Groups) > 0 {
		if err := c.resolveGroups(d, listed); err != nil {
			return err
		}
	}
	if err := c.Power.resolve(); err != nil {
		return err
	}
	_, err = c.Layout()
	return err
}

// resolveGroups completes groups that the given layer has listed.
func (c *Cluster) resolveGroups(d *settings.Decoder, layer int) error {
	for _, key := range []string{"CPU", "MEM", "GPU", "DISK"} {
		if d.LastLayer("cluster_args."+key) > layer {
			return fmt.Errorf("cluster_args.%s has no effect on groups or a node list; change those, or clear them with groups: []", key)
		}
	}
	total := 0
	for i := range c.Groups {
		g := &c.Groups[i]
		g.Count = cmp.Or(g.Count, 1)
		if total += g.Count; total > maxPMs {
			return fmt.Errorf("the groups have more than the limit of %d PMs", maxPMs)
		}
		if g.CPU == 0 || g.Mem == 0 {
			return fmt.Errorf("groups[%d] needs both cpu and mem", i)
		}
		if err := g.Power.resolve(); err != nil {
			return err
		}
	}
	if d.LastLayer("cluster_args.N") < layer {
		c.N = total
	}
	return nil
}

func (c *Cluster) numaNodes() int {
	if c.DoubleNUMA {
		return 2
	}
	return 1
}

// Layout returns the simulator's form of the cluster.
func (c *Cluster) Layout() (env.Layout, error) {
	layout := env.Layout{Nodes: c.numaNodes(), SplitAbove: trace.Amount(c.DoubleThr)}
	common, err := c.Power.model()
	if err != nil {
		return layout, fmt.Errorf("cluster_args.power: %w", err)
	}
	groups := c.Groups
	if len(groups) == 0 {
		groups = []Group{{Count: c.N, CPU: c.CPU, Mem: c.Mem, GPU: c.GPU, Disk: c.Disk}}
	}
	var list []env.Machine
	for i, g := range groups {
		own, err := g.Power.model()
		if err != nil {
			return layout, fmt.Errorf("groups[%d].power: %w", i, err)
		}
		machine := env.Machine{Capacity: vector(g.CPU, g.Mem, g.GPU, g.Disk), Power: cmp.Or(own, common)}
		if i > 0 && (machine.Power == nil) != (list[0].Power == nil) {
			return layout, errors.New("only some groups have a power model; give one to each, or set cluster_args.power for the rest")
		}
		for range max(g.Count, 1) {
			list = append(list, machine)
		}
	}
	layout.Machines = make([]env.Machine, c.N)
	for pm := range layout.Machines {
		layout.Machines[pm] = list[pm%len(list)]
	}
	return layout, layout.Validate()
}

func vector(cpu, mem, gpu, disk float64) trace.Vector {
	return trace.Vector{trace.Amount(cpu), trace.Amount(mem), trace.Amount(gpu), trace.Amount(disk)}
}
