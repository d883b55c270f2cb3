package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Options maps a file's own columns and units onto requests. The zero value reads the usual names,
// in the units that the file states, or else in cores, GB and seconds.
type Options struct {
	Mapping     `yaml:",inline"`
	TermColumns `yaml:",inline"`
	Time        string   `yaml:"time,omitempty" doc:"The column of arrival times, or of event times."`
	Lifetime    string   `yaml:"lifetime,omitempty" doc:"The column of lifetimes."`
	Release     string   `yaml:"release,omitempty" doc:"The column of deletion times, which a file may have in place of lifetimes."`
	Never       []string `yaml:"never,omitempty" doc:"Lifetimes or deletion times, such as 0, that mean that the VM still runs."`
	Type        string   `yaml:"type,omitempty" doc:"The column that tells creations from deletions in an event trace."`
	Create      []string `yaml:"create,omitempty" doc:"The types of a creation, if not 0 or a word like create."`
	Delete      []string `yaml:"delete,omitempty" doc:"The types of a deletion, if not 1 or a word like delete. If create is set too, other types are ignored."`
	TimeUnit    float64  `yaml:"time_unit,omitempty" doc:"The seconds in one unit of the file's times and lifetimes, such as 0.001 or 3600, where the header gives none; unset means 1."`
	Dates       string   `yaml:"dates,omitempty" doc:"How to read a date like 01/02/2024, day-first or month-first; or digits, for dates like 20240201."`
}

const section = "trace"

// Validate reports the first option that cannot be right for any file.
func (o *Options) Validate() error {
	for _, word := range o.Create {
		if lists(o.Delete, word) {
			return fmt.Errorf("trace.create and trace.delete both have %q", word)
		}
	}
	switch {
	case !usable(o.TimeUnit):
		return fmt.Errorf("trace.time_unit is %v; it must be positive", o.TimeUnit)
	case !slices.Contains([]string{"", string(sheet.DayFirst), string(sheet.MonthFirst), digitDates}, o.Dates):
		return fmt.Errorf("trace.dates is %q; it must be %s, %s or %s", o.Dates, sheet.DayFirst, sheet.MonthFirst, digitDates)
	case names(o.Lifetime) && names(o.Release), (names(o.Lifetime) || names(o.Release)) && o.events():
		return errors.New("set only one of trace.lifetime, trace.release, and the keys of an event trace (type, create, delete)")
	}
	return o.validate(section)
}

// names reports whether the value of a key names a column.
func names(value string) bool { return value != "" && !strings.EqualFold(value, Unread) }

func lists(words []string, word string) bool {
	return slices.ContainsFunc(words, func(own string) bool { return strings.EqualFold(own, word) })
}

// events reports whether the options describe an event trace.
func (o *Options) events() bool { return names(o.Type) || len(o.Create)+len(o.Delete) > 0 }

// findColumns finds what a trace has besides sizes. A file with neither lifetimes nor deletion times may have event types.
func (r *reader) findColumns() {
	o := &r.opts
	if o.Dates != digitDates {
		r.DateOrder = sheet.DateOrder(o.Dates)
	}
	lifetime, release := o.Lifetime, o.Release
	if o.events() || names(lifetime) {
		release = Unread
	}
	if o.events() || names(release) {
		lifetime = Unread
	}
	r.time = r.FindTime("time", o.Time, timeNames, o.TimeUnit)
	r.lifetime = r.FindTime("lifetime", lifetime, lifetimeNames, o.TimeUnit)
	r.release = r.FindTime("release", release, releaseNames, o.TimeUnit)
	r.kind, r.source, r.totals.time = sheet.Absent, r.Column(sourceName), r.time.Column
	switch {
	case o.events():
		r.kind = r.Need("type", o.Type, typeNames)
	case max(r.lifetime.Column, r.release.Column) == sheet.Absent && r.time.Column != sheet.Absent:
		r.kind = r.Find("type", o.Type, typeNames)
	}
	if r.lifetime.Column != sheet.Absent || o.Lifetime != "" {
		r.absent = slices.DeleteFunc(r.absent, func(key string) bool { return key == "release" })
	}
	r.keepUnsized = r.kind != sheet.Absent
	r.FindTerms(o.TermColumns)
}
