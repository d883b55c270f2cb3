package trace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Read reads a CSV trace in either Layout. The trace is named after the file, and its Notes tell
// of whatever was skipped or reinterpreted.
func Read(path string, opts Options) (*Trace, error) {
	s, err := sheet.Open(path)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return read(path, s, opts)
}

// reader holds what both layouts need while a file is read.
type reader struct {
	*sheet.Reader
	columns
	path    string
	opts    Options
	trace   *Trace
	flavors flavorSet
	ids     labels  // of each row kept
	lines   []int32 // of each row kept
	tally   tally

	latest              Time // of the last row kept
	sawDates, sawNumber bool
}

func read(path string, s *sheet.Reader, opts Options) (*Trace, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	s.SetDateOrder(sheet.DateOrder(opts.Dates))
	columns, err := opts.findColumns(s)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	t := &Trace{Name: strings.TrimSuffix(name, filepath.Ext(name))}
	r := &reader{Reader: s, columns: columns, path: path, opts: opts, trace: t, latest: -Never}
	if r.kind == sheet.Absent {
		err = r.readRows()
	} else {
		err = r.readEvents()
	}
	if err != nil {
		return nil, err
	}
	t.Notes = append(t.Notes, r.tally.notes()...)
	if len(t.VMs) == 0 {
		return nil, fmt.Errorf("%s: %s", path, strings.Join(append([]string{"no VM is created in this file"}, t.Notes...), "; "))
	}
	if len(t.Releases) == 0 {
		t.Notes = append(t.Notes, noDeletionsNote)
	}
	if r.sawNumber && opts.TimeUnit == 0 && t.looksLikeSerialDates() {
		t.Notes = append(t.Notes, "the times are read as seconds, but look like a spreadsheet's day numbers; if they are, set trace.time_unit to 86400")
	}
	if r.sawDates || r.tally[negativeTime].count > 0 {
		t.startAtZero()
	}
	if t.End() > maxTime {
		return nil, fmt.Errorf("%s: the trace ends after %.0f s, past the limit of %.0f s; is trace.time_unit right?", path, t.End().Seconds(), maxTime.Seconds())
	}
	t.Flavors = r.flavors.sizes
	t.numberFlavors()
	return t, nil
}

// rowTime returns the time of the current row, or false if the row is to be skipped.
func (r *reader) rowTime() (Time, bool) {
	if id := r.Bytes(r.id); len(id) == len("total") && strings.EqualFold(string(id), "total") {
		r.tally.add(totalRow, r.Line())
		return 0, false
	}
	at := r.instant(r.time)
	if at == Never {
		r.tally.add(missingTime, r.Line())
		return 0, false
	}
	if at < r.latest {
		r.tally.add(unsorted, r.Line())
	}
	if at < 0 && !r.sawDates {
		r.tally.add(negativeTime, r.Line())
	}
	r.latest = at
	return at, true
}

// keep appends row to rows, and records the id and the line of the current row.
func keep[T any](r *reader, rows []T, row T) []T {
	n := len(rows)
	switch {
	case n == 0:
		r.trace.Synthetic = r.Text(r.source) == syntheticName
	case n == MaxVMs || uint64(len(r.ids.text)) > maxLabelBytes-sheet.MaxLine:
		r.Fail(sheet.Absent, "the file is past the limit of %d rows or 4 GiB of ids", MaxVMs)
	case n == cap(rows) && n >= 1<<12:
		// Make room for the whole file at once: growing step by step would double the peak memory.
		more := int(min(float64(n)*(1.05/r.Progress()-1), float64(n)*256, float64(MaxVMs-n)))
		rows, r.lines = grow(rows, more), grow(r.lines, more)
		if r.id != sheet.Absent {
			r.ids = labels{grow(r.ids.text, min((len(r.ids.text)/n+4)*more, 1<<30)), grow(r.ids.ends, more)}
		}
	}
	if r.id != sheet.Absent {
		r.ids.text = r.AppendText(r.ids.text, r.id)
		r.ids.end()
	}
	r.lines = append(r.lines, int32(r.Line()))
	return append(rows, row)
}

// grow is slices.Grow, but it leaves the new room untouched, so that what stays unused costs no memory.
func grow[T any](s []T, more int) []T {
	if more < len(s)/4 {
		return slices.Grow(s, more)
	}
	return append(make([]T, 0, len(s)+more), s...)
}

// looksLikeSerialDates reports whether all arrivals could be days since 1900, in the years 2000 to 2035.
func (t *Trace) looksLikeSerialDates() bool {
	return t.VMs[0].Arrival >= 36_526*Second && t.VMs[len(t.VMs)-1].Arrival < 49_675*Second
}

func (t *Trace) startAtZero() {
	origin := t.VMs[0].Arrival
	for i := range t.VMs {
		vm := &t.VMs[i]
		vm.Arrival -= origin
		if vm.Release != Never {
			vm.Release -= origin
		}
	}
}
