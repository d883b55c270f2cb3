package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// NodeList says how to read PMs from a CSV file. A row gives a whole PM, which its NUMA nodes share evenly.
type NodeList struct {
	Path  settings.Path       `yaml:"path" shorthand:"true" doc:"The file. It may also have the columns count, sleep_watts, idle_watts and peak_watts."`
	CPU   trace.Measure       `yaml:"cpu" doc:"Where a PM's cores come from."`
	Mem   trace.Measure       `yaml:"mem" doc:"Where its GB of memory come from."`
	GPU   trace.Measure       `yaml:"gpu" doc:"Where its GPUs come from."`
	Disk  trace.Measure       `yaml:"disk" doc:"Where its GB of disk come from."`
	Where map[string][]string `yaml:"where" doc:"Keeps only the rows that have, in each column named, one of the values listed."`
	First int                 `yaml:"first" range:"0,1000000" doc:"If not 0, keeps only this many of those rows."`
}

// read returns the chosen rows as groups, with equal neighbours joined.
func (n *NodeList) read(numaNodes int) (groups []Group, err error) {
	if n.Path == "" {
		return nil, errors.New("cluster_args.nodes needs a path")
	}
	s, err := sheet.Open(string(n.Path))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	columns, err := n.findColumns(s)
	if err != nil {
		return nil, fmt.Errorf("%w (cluster_args.nodes maps other column names)", err)
	}
	filters, rows := n.filters(s), 0
	for s.Next() {
		if !matchAll(filters, s) || n.First > 0 && rows == n.First {
			continue
		}
		if rows++; rows > maxPMs {
			s.Fail(sheet.Absent, "more than the limit of %d PMs", maxPMs)
		}
		s.RefuseTotal()
		g := columns.group(s, numaNodes)
		if last := len(groups) - 1; last >= 0 && sameType(groups[last], g) {
			groups[last].Count += g.Count
		} else {
			groups = append(groups, g)
		}
	}
	if s.Err() != nil {
		return nil, s.Err()
	}
	for _, f := range filters {
		if unseen := slices.Index(f.seen, false); unseen >= 0 {
			return nil, fmt.Errorf("%s: no row has %q in the column %s", n.Path, f.values[unseen], s.Names()[f.column])
		}
	}
	if needed := max(n.First, 1); rows < needed {
		return nil, fmt.Errorf("%s: %d rows are chosen, and the cluster needs %d", n.Path, rows, needed)
	}
	return groups, nil
}

func sameType(g, h Group) bool {
	g.Count = h.Count
	return reflect.DeepEqual(g, h)
}

var nodeColumnNames = [trace.Extra]string{"cpu|cpus|cores|cpu_cores", "mem|memory|ram|mem_gb|memory_gb|ram_gb", "gpu|gpus", "disk|disk_gb"}

type nodeColumns struct {
	amount, times            [trace.Extra]sheet.Column
	per                      [trace.Extra]float64
	count, sleep, idle, peak sheet.Column
}

func (n *NodeList) findColumns(s *sheet.Reader) (c nodeColumns, err error) {
	if err := s.Header(cmp.Or(n.CPU.Column, nodeColumnNames[trace.CPU]), cmp.Or(n.Mem.Column, nodeColumnNames[trace.Mem])); err != nil {
		return c, err
	}
	for r, m := range [...]trace.Measure{n.CPU, n.Mem, n.GPU, n.Disk} {
		name := cmp.Or(m.Column, nodeColumnNames[r])
		c.amount[r], c.times[r], c.per[r] = s.Column(name), sheet.Absent, cmp.Or(m.Per, 1)
		if m != (trace.Measure{}) {
			s.Require(name)
		}
		if m.Times != "" {
			c.times[r] = s.Require(m.Times)
		}
	}
	c.count, c.sleep, c.idle, c.peak = s.Column("count"), s.Column("sleep_watts"), s.Column("idle_watts"), s.Column("peak_watts")
	return c, s.Err()
}

func (c *nodeColumns) group(s *sheet.Reader, numaNodes int) Group {
	var size [trace.Extra]float64
	for r, amount := range c.amount {
		if r > trace.Mem && !s.Has(amount) {
			continue
		}
		whole := s.Float(amount) / c.per[r]
		if c.times[r] != sheet.Absent {
			whole *= s.Float(c.times[r])
		}
		if size[r] = whole / float64(numaNodes); size[r] < 0 || size[r] > 1e6 || r <= trace.Mem && size[r] < 1e-3 {
			s.Fail(amount, "a PM cannot have %g; if the unit is not cores, GB or GPUs, set cluster_args.nodes.%s.per", whole, trace.ResourceNames[r])
		}
	}
	g := Group{Count: 1, CPU: size[trace.CPU], Mem: size[trace.Mem], GPU: size[trace.GPU], Disk: size[trace.Disk]}
	if s.Has(c.count) {
		if g.Count = s.Int(c.count); g.Count < 1 || g.Count > maxPMs {
			s.Fail(c.count, "%d is not from 1 to %d", g.Count, maxPMs)
		}
	}
	if s.Has(c.sleep) || s.Has(c.idle) || s.Has(c.peak) {
		g.Power = &Power{Sleep: s.FloatOr(c.sleep, 0), Idle: s.FloatOr(c.idle, -1), Peak: s.FloatOr(c.peak, -1)}
		if _, err := g.Power.model(); err != nil || g.Power.Sleep < 0 {
			s.Fail(sheet.Absent, "a PM's power needs idle_watts and peak_watts, and must not fall from sleep_watts to those")
		}
	}
	return g
}

// filter keeps the rows that have one of some values in a column.
type filter struct {
	column sheet.Column
	values []string
	seen   []bool
}

func (n *NodeList) filters(s *sheet.Reader) (filters []filter) {
	for _, name := range slices.Sorted(maps.Keys(n.Where)) {
		filters = append(filters, filter{s.Require(name), n.Where[name], make([]bool, len(n.Where[name]))})
	}
	return filters
}

// matchAll reports whether the current row passes the filters, and notes the values that it has.
func matchAll(filters []filter, s *sheet.Reader) bool {
	all := true
	for _, f := range filters {
		cell, matched := s.Text(f.column), false
		for i, value := range f.values {
			if strings.EqualFold(cell, value) {
				f.seen[i], matched = true, true
			}
		}
		all = all && matched
	}
	return all
}
