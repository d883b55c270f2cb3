package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// NodeList says how to read PMs from a file. A row gives a whole PM, which its NUMA nodes share evenly.
type NodeList struct {
	Path          settings.Name `yaml:"path" shorthand:"true" doc:"The file, or the name of a fetched one, as with -nodes. It may also have the columns sleep_watts, idle_watts and peak_watts."`
	trace.Mapping `yaml:",inline"`
	Labels        []string                 `yaml:"labels" doc:"The columns that hold a PM's labels."`
	Closed        string                   `yaml:"closed" doc:"The column that says whether a PM takes no new VMs."`
	Cost          string                   `yaml:"cost" doc:"The column of the cost of an hour in which a PM is on."`
	Reserved      map[string]trace.Measure `yaml:"reserved" doc:"For cpu, mem, gpu and disk, where the amount kept from VMs comes from, if not from a column like reserved_cpu."`
	Overcommit    map[string]string        `yaml:"overcommit" doc:"For cpu, mem and disk, the column of overcommit ratios, if not one like cpu_overcommit."`
	First         int                      `yaml:"first" range:"0,1000000" doc:"If not 0, keeps only this many of the rows that are chosen."`
}

const (
	nodesKey = "cluster_args.nodes"
	// boundlessMemory is the GB of a NUMA node in a list that gives none.
	boundlessMemory = 100_000
)

// withExtras returns m with a Measure for each of the trace's extra resources, so that all have
// their positions. A file may lack the column of one that m does not name.
func (c *Cluster) withExtras(m trace.Mapping, section string) (*trace.Mapping, error) {
	for _, name := range m.ExtraNames() {
		if !slices.Contains(c.extras, name) {
			return nil, fmt.Errorf("no VM asks for %s.extra.%s; name its column in trace.extra too", section, name)
		}
	}
	named := m.Extra
	m.Extra, m.Optional = map[string]trace.Measure{}, slices.Clone(m.Optional)
	for _, name := range c.extras {
		measure, isNamed := named[name]
		if m.Extra[name] = measure; !isNamed {
			m.Optional = append(m.Optional, name)
		}
	}
	return &m, nil
}

// readNodes makes groups of the chosen rows of the node list, with equal neighbours joined.
func (c *Cluster) readNodes() error {
	n := c.Nodes
	path, err := catalog.Resolve(string(n.Path))
	if err != nil {
		return err
	}
	mapping, err := c.withExtras(n.Mapping, nodesKey)
	if err != nil {
		return err
	}
	t, err := trace.OpenTable(path, mapping, nodesKey, trace.PMRows)
	if err != nil {
		return err
	}
	defer t.Close()
	r, rows, pms := newNodeReader(t, c), 0, 0
	c.Groups = nil
	for t.Next() {
		if n.First > 0 && rows == n.First {
			continue
		}
		rows, pms = rows+1, pms+t.Copies
		if pms > maxPMs {
			t.Fail(sheet.Absent, "more than the limit of %d PMs", maxPMs)
			break
		}
		c.Groups = appendGroup(c.Groups, r.group())
	}
	reading, err := t.Finish()
	if err != nil {
		return err
	}
	c.readings = append(c.readings, reading)
	if needed := max(n.First, 1); rows < needed {
		return fmt.Errorf("%s: %d rows are chosen, and the cluster needs %d", path, rows, needed)
	}
	return nil
}

func appendGroup(groups []Group, g Group) []Group {
	if len(groups) > 0 {
		last, like := &groups[len(groups)-1], g
		like.Count, like.Names = last.Count, last.Names
		if reflect.DeepEqual(*last, like) {
			last.Count, last.Names = last.Count+g.Count, append(last.Names, g.Names...)
			return groups
		}
	}
	return append(groups, g)
}

// nodeReader reads a Group from each row of a node list.
type nodeReader struct {
	*trace.Table
	cluster                         *Cluster
	labels                          []sheet.Column
	reserved                        [trace.Extra]func() (float64, bool)
	overcommit                      [trace.Extra]sheet.Column
	closed, cost, sleep, idle, peak sheet.Column
	priced, unpriced                bool // some row has had a cost, and some none
}

func newNodeReader(t *trace.Table, c *Cluster) *nodeReader {
	n := c.Nodes
	r := &nodeReader{Table: t, cluster: c}
	if len(n.Labels) == 0 {
		r.labels = []sheet.Column{t.Find("labels", "", "labels")}
	}
	for _, name := range n.Labels {
		r.labels = append(r.labels, t.Find("labels", name, ""))
	}
	for resource, name := range trace.ResourceNames {
		long := strings.Replace(name, "mem", "memory", 1)
		r.reserved[resource] = t.FindAmount("reserved."+name, resource, n.Reserved[name], fmt.Sprintf("reserved_%s|%[1]s_reserved|reserved_%s|%[2]s_reserved", name, long))
		r.overcommit[resource] = sheet.Absent
		if resource != trace.GPU {
			r.overcommit[resource] = t.Find("overcommit."+name, n.Overcommit[name], fmt.Sprintf("%s_overcommit|overcommit_%[1]s|%[1]s_allocation_ratio|%s_overcommit", name, long))
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(n.Reserved)), slices.Sorted(maps.Keys(n.Overcommit))) {
		if !slices.Contains(trace.ResourceNames[:], name) || n.Overcommit["gpu"] != "" {
			t.Fail(sheet.Absent, "%s.reserved takes the keys cpu, mem, gpu and disk, and %[1]s.overcommit those but gpu", nodesKey)
		}
	}
	r.closed, r.cost = t.Find("closed", n.Closed, "closed|unschedulable|cordoned"), t.Find("cost", n.Cost, "cost|hourly_cost|cost_per_hour")
	r.sleep = t.Find("power", "", "sleep_watts")
	r.idle = t.Find("power", "", "idle_watts")
	r.peak = t.Find("power", "", "peak_watts")
	return r
}

func (r *nodeReader) group() Group {
	nodes := float64(r.cluster.numaNodes())
	size := r.Amounts
	for resource := range size {
		size[resource] /= nodes
	}
	if !r.Reads(trace.Mem) {
		size[trace.Mem] = boundlessMemory
	}
	g := Group{Count: r.Copies, CPU: size[trace.CPU], Mem: size[trace.Mem], GPU: size[trace.GPU], Disk: size[trace.Disk], Closed: r.Flag("closed", r.closed)}
	if min(g.CPU, g.Mem) < 1e-3 {
		r.Fail(sheet.Absent, "a PM cannot have %g cores and %g GB; %s.except drops rows, and %[3]s.mem.per gives another unit", g.CPU*nodes, g.Mem*nodes, nodesKey)
	}
	for nth := 0; r.Named() && nth < r.Copies; nth++ {
		g.Names = append(g.Names, r.ID(nth))
	}
	g.Traits = r.traits(size)
	if r.Has(r.sleep) || r.Has(r.idle) || r.Has(r.peak) {
		g.Power = &Power{Sleep: r.FloatOr(r.sleep, 0), Idle: r.FloatOr(r.idle, -1), Peak: r.FloatOr(r.peak, -1)}
		if _, err := g.Power.model(); err != nil || g.Power.Sleep < 0 {
			r.Fail(sheet.Absent, "a PM's power needs idle_watts and peak_watts, and must not fall from sleep_watts to those")
		}
	}
	if _, err := r.cluster.machine(&g); err != nil {
		r.Fail(sheet.Absent, "%v", err)
	}
	return g
}

// traits reads those of the current row, whose NUMA nodes have the given size.
func (r *nodeReader) traits(size [trace.Resources]float64) (t Traits) {
	for i, name := range r.cluster.extras {
		if r.Reads(trace.Extra + i) {
			if t.Extra == nil {
				t.Extra = map[string]float64{}
			}
			t.Extra[name] = size[trace.Extra+i]
		}
	}
	var reserved, ratios [trace.Extra]float64
	for resource, read := range r.reserved {
		whole, _ := read()
		reserved[resource], ratios[resource] = whole/float64(r.cluster.numaNodes()), r.number(r.overcommit[resource], 0.001, 1000)
	}
	t.Reserved = Reserved{reserved[trace.CPU], reserved[trace.Mem], reserved[trace.GPU], reserved[trace.Disk]}
	t.Overcommit = Overcommit{ratios[trace.CPU], ratios[trace.Mem], ratios[trace.Disk]}
	for _, c := range r.labels {
		t.Labels = append(t.Labels, r.Labels(c).List()...)
	}
	t.Cost = r.number(r.cost, 0, 1e12)
	r.priced, r.unpriced = r.priced || t.Cost > 0, r.unpriced || r.Missing(r.cost)
	if r.priced && r.unpriced && r.cluster.Cost == 0 {
		r.Fail(r.cost, "only some PMs have a cost; give one to each, or set cluster_args.cost for the rest")
	}
	return t
}

// number returns the number in column c, which must be in a range, or 0 if there is none.
func (r *nodeReader) number(c sheet.Column, least, most float64) float64 {
	if r.Missing(c) {
		return 0
	}
	x, ok := r.Number(c, strings.Trim(r.Cell(c), "$€£¥ "))
	if !ok || x < least || x > most {
		r.Fail(c, "%.40q is not a number from %g to %g; to leave the column unread, set its key under %s to none", r.Cell(c), least, most, nodesKey)
	}
	return x
}
