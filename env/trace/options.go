package trace

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Options maps a file's own columns and units onto requests. The zero value reads the usual names,
// in cores, GB and seconds.
type Options struct {
	Columns  []string `yaml:"columns,omitempty" doc:"Names for the columns, in order, of a file that has no header."`
	ID       string   `yaml:"id,omitempty" doc:"The column of VM ids, if it has none of the usual names."`
	CPU      Measure  `yaml:"cpu,omitempty" doc:"Where a request's cores come from."`
	Mem      Measure  `yaml:"mem,omitempty" doc:"Where a request's GB of memory come from."`
	GPU      Measure  `yaml:"gpu,omitempty" doc:"Where a request's GPUs come from."`
	Disk     Measure  `yaml:"disk,omitempty" doc:"Where a request's GB of disk come from."`
	Time     string   `yaml:"time,omitempty" doc:"The column of arrival times, or of event times, if it has none of the usual names."`
	Lifetime string   `yaml:"lifetime,omitempty" doc:"The column of lifetimes, if it has none of the usual names."`
	Release  string   `yaml:"release,omitempty" doc:"The column of deletion times, which a file may have in place of lifetimes."`
	Type     string   `yaml:"type,omitempty" doc:"The column that tells creations from deletions in an event trace, if it has none of the usual names."`
	Create   string   `yaml:"create,omitempty" doc:"The type of a creation, if not 0 or a word like create."`
	Delete   string   `yaml:"delete,omitempty" doc:"The type of a deletion, if not 1 or a word like delete."`
	TimeUnit float64  `yaml:"time_unit,omitempty" doc:"The seconds in one unit of the file's times and lifetimes, such as 0.001 or 3600; unset means 1."`
	Dates    string   `yaml:"dates,omitempty" doc:"How to read a date like 01/02/2024: day-first or month-first."`
}

// Measure takes an amount of one resource from a row: Column × Times ÷ Per.
type Measure struct {
	Column string  `yaml:"column,omitempty" doc:"The column that holds the amount, if it has none of the usual names."`
	Times  string  `yaml:"times,omitempty" doc:"A second column to multiply the amount by."`
	Per    float64 `yaml:"per,omitempty" doc:"How many of the file's units make one core, GB or GPU, such as 1000 or 1024; unset means 1."`
}

// The usual names of columns, in order of preference.
const (
	idNames       = "vmid|id|uuid|vm|name"
	timeNames     = "at|arrival|arrival_time|creation_time|created|start_time|time|timestamp|start"
	lifetimeNames = "lt|lifetime|duration"
	releaseNames  = "release|release_time|deletion_time|deleted|end_time|end"
	typeNames     = "type|event|event_type"
	// sourceName is a column whose value syntheticName marks a made-up trace.
	sourceName = "source"
)

var resourceColumnNames = [Extra]string{"cpu|cpus|cores|vcpu|vcpus|cpu_cores", "mem|memory|ram|mem_gb|memory_gb|ram_gb", "gpu|gpus", "disk|disk_gb"}

func (o *Options) measures() [Extra]Measure { return [...]Measure{o.CPU, o.Mem, o.GPU, o.Disk} }

// Validate reports the first option that cannot be right for any file.
func (o *Options) Validate() error {
	usable := func(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }
	for r, m := range o.measures() {
		if !usable(m.Per) {
			return fmt.Errorf("trace.%s.per is %v; it must be positive", ResourceNames[r], m.Per)
		}
	}
	switch order := sheet.DateOrder(o.Dates); {
	case !usable(o.TimeUnit):
		return fmt.Errorf("trace.time_unit is %v; it must be positive", o.TimeUnit)
	case order != "" && order != sheet.DayFirst && order != sheet.MonthFirst:
		return fmt.Errorf("trace.dates is %q; it must be %s or %s", o.Dates, sheet.DayFirst, sheet.MonthFirst)
	case o.Create != "" && strings.EqualFold(o.Create, o.Delete):
		return fmt.Errorf("trace.create and trace.delete are both %q", o.Create)
	case o.Lifetime != "" && o.Release != "", cmp.Or(o.Lifetime, o.Release) != "" && o.events():
		return fmt.Errorf("set only one of trace.lifetime, trace.release, and the keys of an event trace (type, create, delete)")
	}
	return nil
}

// events reports whether the options describe an event trace.
func (o *Options) events() bool { return cmp.Or(o.Type, o.Create, o.Delete) != "" }

// columns is where a file keeps what. Exactly one of lifetime, release and kind is present.
type columns struct {
	id, time, lifetime, release, kind, source sheet.Column
	resources                                 []resourceColumns
}

type resourceColumns struct {
	resource      int
	amount, times sheet.Column
	per           float64
}

// findColumns reads the header of s.
func (o *Options) findColumns(s *sheet.Reader) (columns, error) {
	err := s.Err()
	if err != nil {
		return columns{}, err
	}
	if len(o.Columns) > 0 {
		err = s.NoHeader(o.Columns...)
	} else {
		err = s.Header(cmp.Or(o.CPU.Column, resourceColumnNames[CPU]), cmp.Or(o.Mem.Column, resourceColumnNames[Mem]), cmp.Or(o.Time, timeNames))
	}
	if err != nil {
		return columns{}, fmt.Errorf("%w (the config's trace section maps other column names)", err)
	}
	find := func(chosen, usual string, required bool) sheet.Column {
		if chosen != "" || required {
			return s.Require(cmp.Or(chosen, usual))
		}
		return s.Column(usual)
	}
	c := columns{time: find(o.Time, timeNames, true), source: s.Column(sourceName), lifetime: sheet.Absent, release: sheet.Absent, kind: sheet.Absent}
	for r, m := range o.measures() {
		if amount := find(m.Column, resourceColumnNames[r], r <= Mem || m != Measure{}); amount != sheet.Absent {
			times := sheet.Absent
			if m.Times != "" {
				times = s.Require(m.Times)
			}
			c.resources = append(c.resources, resourceColumns{r, amount, times, cmp.Or(m.Per, 1)})
		}
	}
	if !o.events() && o.Release == "" {
		c.lifetime = find(o.Lifetime, lifetimeNames, false)
	}
	if !o.events() && c.lifetime == sheet.Absent {
		c.release = find(o.Release, releaseNames, false)
	}
	if c.lifetime == sheet.Absent && c.release == sheet.Absent {
		if c.kind = find(o.Type, typeNames, o.events()); c.kind == sheet.Absent {
			s.Fail(sheet.Absent, "the header has no column of lifetimes (lt), deletion times (release) or event types (type)")
		}
	}
	c.id = find(o.ID, idNames, c.kind != sheet.Absent)
	return c, s.Err()
}
