package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
)

const (
	maxPMs    = 1_000_000
	maxAmount = 1_000_000 // of a resource in a NUMA node
)

// Cluster describes the PMs: all alike, in groups, or in a node list.
type Cluster struct {
	N          int      `yaml:"N" range:"1,1000000" doc:"The number of PMs at the start of an episode. With groups, nodes or names it is their total, unless the same or a later layer sets it: then their list is cut short or repeated."`
	CPU        float64  `yaml:"CPU" range:"0.001,1000000" doc:"The cores of one NUMA node."`
	Mem        float64  `yaml:"MEM" range:"0.001,1000000" doc:"The GB of memory of one NUMA node."`
	GPU        float64  `yaml:"GPU" range:"0,64" doc:"The GPU cards of one NUMA node."`
	Disk       float64  `yaml:"DISK" range:"0,1000000" doc:"The GB of disk of one NUMA node."`
	DoubleNUMA bool     `yaml:"double_numa" doc:"Whether a PM has two NUMA nodes rather than one."`
	DoubleThr  float64  `yaml:"double_thr" range:"0,1e12" doc:"On two nodes, a VM with more GB of memory than this takes half of each resource from both."`
	Names      []string `yaml:"names,omitempty" doc:"The names of the PMs, in order. A PM without one goes by its number."`
	Closed     []string `yaml:"closed,omitempty" doc:"The names or numbers of PMs that take no new VMs."`
	Traits     `yaml:",inline"`
	Power      *Power     `yaml:"power,omitempty" doc:"The power model of every PM that has none of its own. Without one, energy is not measured."`
	Groups     []Group    `yaml:"groups,omitempty" doc:"Types of PM, in order, in place of CPU, MEM, GPU and DISK."`
	Nodes      *NodeList  `yaml:"nodes,omitempty" doc:"A file with a row for each PM, in place of groups."`
	State      *StateFile `yaml:"state,omitempty" doc:"A file with a row for each VM that is running."`

	extras   []string // the names of the trace's extra resources, by position
	readings []trace.Reading
}

func defaultCluster() Cluster {
	return Cluster{N: 5, CPU: 40, Mem: 90, DoubleNUMA: true, DoubleThr: 10}
}

// resolve checks what the ranges cannot, and leaves c with no need of a node list or a power profile.
func (c *Cluster) resolve(d *settings.Decoder, requests *Trace) error {
	c.extras = requests.ExtraNames()
	if err := requests.Validate(); err != nil {
		return d.Blame("trace", err)
	}
	return d.Blame("cluster_args", c.complete(d))
}

func (c *Cluster) complete(d *settings.Decoder) error {
	listed := d.LastLayer("cluster_args.groups")
	nodes := d.LastLayer("cluster_args.nodes.path")
	named := d.LastLayer("cluster_args.names")
	switch {
	case c.Nodes == nil || c.Nodes.Path == "": // it may only say how to read a list that -nodes gives
	case nodes == listed:
		return errors.New("set only one of cluster_args.groups and cluster_args.nodes")
	case nodes > listed:
		listed = nodes
		if err := c.readNodes(); err != nil {
			return err
		}
	}
	c.Nodes = nil
	if len(c.Groups) > 0 {
		if named < listed {
			c.Names = nil
		}
		if err := c.resolveGroups(d, listed); err != nil {
			return err
		}
	} else if len(c.Names) > 0 && d.LastLayer("cluster_args.N") < named {
		c.N = len(c.Names)
	}
	if err := c.Power.resolve(c); err != nil {
		return err
	}
	_, err := c.Layout()
	return err
}

// resolveGroups completes groups that the given layer has listed, and moves their names to c.Names.
func (c *Cluster) resolveGroups(d *settings.Decoder, layer int) error {
	for _, key := range []string{"CPU", "MEM", "GPU", "DISK"} {
		if d.LastLayer("cluster_args."+key) > layer {
			return fmt.Errorf("cluster_args.%s has no effect on groups or a node list; change those, or clear them with groups: []", key)
		}
	}
	total := 0
	var names []string
	for i := range c.Groups {
		g := &c.Groups[i]
		g.Count = cmp.Or(g.Count, len(g.Names), 1)
		if len(g.Names) > 0 {
			names = append(append(names, make([]string, total-len(names))...), g.Names...)
		}
		switch total += g.Count; {
		case total > maxPMs:
			return fmt.Errorf("the groups have more than the limit of %d PMs", maxPMs)
		case g.CPU == 0 || g.Mem == 0:
			return fmt.Errorf("groups[%d] needs both cpu and mem", i)
		case len(g.Names) > g.Count:
			return fmt.Errorf("groups[%d] has more names than its count", i)
		}
		g.Names = nil
		if err := g.Power.resolve(c); err != nil {
			return err
		}
	}
	if len(c.Names) == 0 {
		c.Names = names
	}
	if d.LastLayer("cluster_args.N") < layer {
		c.N = total
	}
	return nil
}

// Readings tells how each file that describes the cluster was read: its node list and its power profiles.
func (c *Cluster) Readings() []trace.Reading { return slices.Clone(c.readings) }

func (c *Cluster) numaNodes() int {
	if c.DoubleNUMA {
		return 2
	}
	return 1
}

// Layout returns the simulator's form of the cluster.
func (c *Cluster) Layout() (env.Layout, error) {
	layout := env.Layout{Nodes: c.numaNodes(), SplitAbove: trace.Amount(c.DoubleThr)}
	list, err := c.machines()
	if err != nil {
		return layout, err
	}
	layout.Machines = make([]env.Machine, c.N)
	for pm := range layout.Machines {
		layout.Machines[pm] = list[pm%len(list)]
	}
	if len(c.Names) > 0 {
		layout.Names = make([]string, c.N)
		copy(layout.Names, c.Names)
		for pm, name := range layout.Names {
			layout.Names[pm] = cmp.Or(name, strconv.Itoa(pm))
		}
	}
	if len(c.Closed) > 0 && !c.namedByState() {
		index := newPMIndex(layout)
		for _, name := range c.Closed {
			pm, err := index.find(name)
			if err != nil {
				return layout, fmt.Errorf("cluster_args.closed: %w", err)
			}
			layout.Machines[pm].Closed = true
		}
	}
	return layout, layout.Validate()
}

// machines returns a Machine for each PM that the groups list, or just one if all PMs are alike.
func (c *Cluster) machines() (list []env.Machine, err error) {
	common, err := c.Power.model()
	if err != nil {
		return nil, fmt.Errorf("cluster_args.power: %w", err)
	}
	if len(c.Groups) == 0 {
		machine, err := c.machine(&Group{CPU: c.CPU, Mem: c.Mem, GPU: c.GPU, Disk: c.Disk})
		machine.Power = common
		return []env.Machine{machine}, err
	}
	for i := range c.Groups {
		g := &c.Groups[i]
		machine, err := c.machine(g)
		if err != nil {
			return nil, fmt.Errorf("groups[%d]: %w", i, err)
		}
		own, err := g.Power.model()
		if err != nil {
			return nil, fmt.Errorf("groups[%d].power: %w", i, err)
		}
		machine.Power = cmp.Or(own, common)
		if i > 0 && (machine.Power == nil) != (list[0].Power == nil) {
			return nil, errors.New("only some groups have a power model; give one to each, or set cluster_args.power for the rest")
		}
		for range max(g.Count, 1) {
			list = append(list, machine)
		}
	}
	return list, nil
}

// pmIndex finds PMs by name or by number.
type pmIndex struct {
	pms   int
	named map[string]int // -1 for a name that several have
}

func newPMIndex(layout env.Layout) pmIndex {
	index := pmIndex{len(layout.Machines), map[string]int{}}
	for pm, name := range layout.Names {
		name = norm.NFC.String(name) // two files may spell an accent in two ways
		if _, taken := index.named[name]; taken {
			pm = -1
		}
		index.named[name] = pm
	}
	return index
}

// find takes text for a name if a PM has it, and otherwise for a number.
func (x pmIndex) find(text string) (int, error) {
	pm, named := x.named[norm.NFC.String(text)]
	if pm < 0 {
		return 0, fmt.Errorf("several PMs are called %.60q; give each its own name, or set cluster_args.nodes.id", text)
	}
	if named {
		return pm, nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 0 && number < float64(x.pms) && number == float64(int(number)) {
		return int(number), nil
	}
	return 0, fmt.Errorf("%.60q is neither the name of a PM nor a number from 0 to %d", text, x.pms-1)
}
