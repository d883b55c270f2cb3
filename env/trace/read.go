package trace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/sheet"
)

// Read reads a trace in either Form, or an inventory with no times. The trace is named after the
// file, and its Notes tell of whatever was skipped or reinterpreted.
func Read(path string, opts Options) (*Trace, error) {
	return ReadContext(context.Background(), path, opts)
}

// ReadContext is Read that stops when ctx ends. Within a command, it shows its progress.
func ReadContext(ctx context.Context, path string, opts Options) (*Trace, error) {
	s, err := sheet.Open(path)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return read(ctx, path, s, opts)
}

// alreadyRunning stands for the arrival of a VM with no creation time, until the start of the trace is known.
const alreadyRunning = -Never / 2

// reader holds what both forms need while a file is read.
type reader struct {
	*Table
	time, lifetime, release TimeColumn
	kind, source            sheet.Column
	opts                    Options

	trace   *Trace
	flavors flavorSet
	termSet termsSet
	rowIDs  labels  // of each row kept
	lines   []int32 // of each row kept

	previous, earliest, last Time // of the times in the time column
	sawDates, sawNumber      bool
	sawOtherNumber           bool // than a date written as digits
}

func read(ctx context.Context, path string, s *sheet.Reader, opts Options) (*Trace, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	table, err := newTable(path, s, &opts.Mapping, section, VMRows)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	t := &Trace{Name: strings.TrimSuffix(name, filepath.Ext(name)), Extras: opts.ExtraNames()}
	r := &reader{Table: table, opts: opts, trace: t, previous: -Never, earliest: Never, last: -Never}
	r.findColumns()
	const steps = 1000
	bar := progress.Start(ctx, "reading "+name, steps)
	defer bar.Close()
	r.pause = func() {
		bar.Set(int64(r.Progress() * (steps - 1)))
		if ctx.Err() != nil {
			r.Fail(sheet.Absent, "reading was interrupted")
		}
	}
	switch {
	case !r.Next():
	case r.hasEvents():
		r.readEvents()
	default:
		r.readRows()
	}
	r.checkTimes()
	reading, err := r.Finish()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	t.Columns, t.Notes = reading.Columns, reading.Notes
	if len(t.VMs) == 0 {
		return nil, fmt.Errorf("%s: %s", path, strings.Join(append([]string{"no VM is created in this file"}, t.Notes...), "; "))
	}
	if slices.Contains(r.absent, "time") {
		t.Notes = append(t.Notes, "no column of times was found, so the VMs arrive at time 0, in the order of their rows"+left(r.Names(), r.uses))
	}
	if len(t.Releases) == 0 && opts.Release != Unread {
		t.Notes = append(t.Notes, noDeletionsNote)
	}
	if t.End() > maxTime {
		return nil, fmt.Errorf("%s: the trace ends after %.0f s, past the limit of %.0f s; is trace.time_unit right?", path, t.End().Seconds(), maxTime.Seconds())
	}
	t.Flavors, t.Terms = r.flavors.sizes, r.termSet.list()
	t.numberFlavors()
	return t, nil
}

// neverStarted lists the creation times of a job that has not run.
var neverStarted = []string{"unknown", "none", "never"}

// rowTime returns the time of the current row, which may be alreadyRunning, or false if the row is to be skipped.
func (r *reader) rowTime(creates bool) (Time, bool) {
	if r.time.Column == sheet.Absent {
		return alreadyRunning, true
	}
	at := r.instant(r.time)
	switch {
	case at == Never && (!creates || r.Short(r.time.Column) || lists(neverStarted, r.Cell(r.time.Column))):
		r.tally.add(missingTime, r.Line())
		return 0, false
	case at == Never:
		r.tally.add(runningAtStart, r.Line())
		return alreadyRunning, true
	case at < r.previous:
		r.tally.add(unsorted, r.Line())
	}
	if at < 0 && !r.sawDates {
		r.tally.add(negativeTime, r.Line())
	}
	r.sawOtherNumber = r.sawOtherNumber || !isDigitDate(r.Cell(r.time.Column))
	r.previous, r.earliest, r.last = at, min(r.earliest, at), max(r.last, at)
	return at, true
}

// origin returns the time of the file that becomes time 0, when the VMs that were already running arrive.
// It is 0 unless the file has dates or negative times, or has such VMs and counts seconds since 1970.
func (r *reader) origin() Time {
	const year2001 = 1e9 * Second
	if r.earliest != Never && (r.sawDates || r.earliest < 0 || r.earliest > year2001 && r.tally[runningAtStart].count > 0) {
		return r.earliest
	}
	return 0
}

// flavor returns the flavour that the current row requests.
func (r *reader) flavor() int32 { return r.flavors.add(r.Request()) }

// checkRequest notes a VM, created on the given line, that asks for no CPU or no memory.
func (r *reader) checkRequest(flavor int32, line int) {
	if size := &r.flavors.sizes[flavor]; size[CPU] == 0 && r.Reads(CPU) || size[Mem] == 0 && r.Reads(Mem) {
		r.tally.add(zeroRequest, line)
	}
}

// keep appends row to rows, and records the id and the line of a copy of the current row.
func keep[T any](r *reader, rows []T, row T, nth int) []T {
	n, ids := len(rows), &r.rowIDs
	switch {
	case n+r.Copies-nth > MaxVMs || uint64(len(ids.text)) > maxLabelBytes-sheet.MaxLine:
		r.Fail(sheet.Absent, "the file is past the limit of %d rows or 4 GiB of ids", MaxVMs)
	case n == 0:
		r.trace.Synthetic = r.Text(r.source) == syntheticName
	case n == cap(rows) && n >= 1<<14 && r.count == sheet.Absent:
		// Make room for the whole file at once: growing step by step would double the peak memory.
		more := int(min(float64(n)*(1.05/r.Progress()-1), float64(n)*256, float64(MaxVMs-n)))
		rows, r.lines = grow(rows, more), grow(r.lines, more)
		if len(r.ids) > 0 {
			*ids = labels{grow(ids.text, min((len(ids.text)/n+4)*more, 1<<30)), grow(ids.ends, more)}
		}
	}
	if len(r.ids) > 0 {
		ids.text = r.appendID(ids.text, nth)
		ids.end()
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
