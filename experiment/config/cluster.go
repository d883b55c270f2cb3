package config

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/settings"
)

// Cluster describes the PMs.
type Cluster struct {
	N          int     `yaml:"N" range:"1,1000000" doc:"The number of PMs at the start of an episode."`
	CPU        float64 `yaml:"CPU" range:"0.001,1000000" doc:"The cores of one NUMA node."`
	Mem        float64 `yaml:"MEM" range:"0.001,1000000" doc:"The GB of memory of one NUMA node."`
	GPU        float64 `yaml:"GPU" range:"0,1000000" doc:"The GPUs of one NUMA node."`
	Disk       float64 `yaml:"DISK" range:"0,1000000" doc:"The GB of disk of one NUMA node."`
	DoubleNUMA bool    `yaml:"double_numa" doc:"Whether a PM has two NUMA nodes rather than one."`
	DoubleThr  float64 `yaml:"double_thr" range:"0,1e12" doc:"On two nodes, a VM with more GB of memory than this takes half of each resource from both."`
}

func defaultCluster() Cluster {
	return Cluster{N: 5, CPU: 40, Mem: 90, DoubleNUMA: true, DoubleThr: 10}
}

// resolve checks what the ranges cannot, and leaves c with no need of any other file.
func (c *Cluster) resolve(*settings.Decoder) error {
	return c.Layout().Validate()
}

// Layout returns the simulator's form of the cluster.
func (c *Cluster) Layout() env.Layout {
	machine := env.Machine{Capacity: vector(c.CPU, c.Mem, c.GPU, c.Disk)}
	layout := env.Layout{Machines: slices.Repeat([]env.Machine{machine}, c.N), Nodes: 1, SplitAbove: trace.Amount(c.DoubleThr)}
	if c.DoubleNUMA {
		layout.Nodes = 2
	}
	return layout
}

func vector(cpu, mem, gpu, disk float64) trace.Vector {
	return trace.Vector{trace.Amount(cpu), trace.Amount(mem), trace.Amount(gpu), trace.Amount(disk)}
}
