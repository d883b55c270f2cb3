package trace

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vmsched/vmsched/internal/sheet"
)

// maxTime is 136 years. Up to here a float64 of seconds keeps every microsecond.
const maxTime = 1 << 32 * Second

// TimeColumn is a column of instants or of lengths of time.
type TimeColumn struct {
	sheet.Column
	key  string
	unit float64 // the seconds in one of its numbers; 0 if nothing says
}

// FindTime is Find for a column of times, whose name may end in a unit, as "Duration (h)" does.
// Otherwise its numbers count in the given unit, or in seconds if that is 0.
func (t *Table) FindTime(key, chosen, usual string, unit float64) TimeColumn {
	if chosen == "" && t.Column(usual) == sheet.Absent {
		for _, c := range sheet.Find(timeUnits.bases(t.Names()), usual) {
			chosen = cmp.Or(chosen, t.Names()[c])
		}
	}
	c := TimeColumn{t.Find(key, chosen, usual), key, unit}
	if c.Column != sheet.Absent {
		_, own := timeUnits.cut(t.Names()[c.Column])
		c.unit = cmp.Or(own, unit)
	}
	return c
}

var (
	clockLength = regexp.MustCompile(`^(?:(\d+)(?:-|\.|\+| days?,? ))?(\d+):(\d\d)(?::(\d\d))?(\.\d+)?$`)
	lengthPart  = regexp.MustCompile(`^(\d[\d.,]*) ?(\pL+?)t?[, ]*(\d.*)?$`)
)

// Duration returns the length of time in column c: a number, or text such as 01:10:00, 2-01:00:00, 90s or 5d3h.
func (t *Table) Duration(c TimeColumn) Time {
	cell := t.Cell(c.Column)
	if x, ok := t.Number(c.Column, cell); ok {
		return t.seconds(c, x*cmp.Or(c.unit, 1))
	}
	if part := clockLength.FindStringSubmatch(cell); part != nil {
		var n [6]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(part[i], 64) // a part that is absent is 0
		}
		days, hours, minutes, seconds := n[1], n[2], n[3], n[4]+n[5]
		switch twoParts := part[1] == "" && part[4] == ""; {
		case twoParts && (c.unit == 1 || part[5] != ""):
			hours, minutes, seconds = 0, hours, minutes+seconds
		case twoParts && c.unit == 0:
			t.Fail(c.Column, "%q is ambiguous; set %s.time_unit to 60 for hours and minutes, or to 1 for minutes and seconds", cell, t.Section)
		}
		return t.seconds(c, ((days*24+hours)*60+minutes)*60+seconds)
	}
	// ISO 8601 puts P before the parts and T before the hours. Its months have no fixed length.
	rest, sum := strings.TrimLeft(strings.ToLower(cell), "pt"), 0.0
	months := strings.HasPrefix(cell, "P") && strings.Contains(strings.Split(cell, "T")[0], "M")
	for part := lengthPart.FindStringSubmatch(rest); part != nil && !months; part = lengthPart.FindStringSubmatch(rest) {
		x, ok := t.Number(c.Column, part[1])
		if !ok || timeUnits[part[2]] == 0 {
			break
		}
		if sum, rest = sum+x*timeUnits[part[2]], part[3]; rest == "" {
			return t.seconds(c, sum)
		}
	}
	t.Fail(c.Column, "%.40q is neither a number nor a length of time like 01:10:00 or 90s; set %s.%s to another column, or to none", cell, t.Section, c.key)
	return 0
}

func (t *Table) seconds(c TimeColumn, x float64) Time {
	if math.Abs(x) > maxTime.Seconds() {
		t.Fail(c.Column, "%.40s is past the limit of %.0f s; set %s.time_unit if it is not in seconds", t.Cell(c.Column), maxTime.Seconds(), t.Section)
		return 0
	}
	return Seconds(x)
}

// digitDates is the value of Options.Dates for dates like 20240131.
const digitDates = "digits"

// instant returns the number or date in column c, or Never if there is none.
func (r *reader) instant(c TimeColumn) Time {
	cell := r.Cell(c.Column)
	if isPlaceholder(cell) {
		return Never
	}
	if !r.sawDates && r.opts.Dates != digitDates {
		// As seconds, 12 or more digits would be past the limit, so they can only be a date.
		if x, ok := r.Number(c.Column, cell); ok && (c.unit != 0 || x < 1e11 || !isDigitDate(cell)) {
			r.sawNumber = true
			return r.seconds(c, x*cmp.Or(c.unit, 1))
		}
	}
	if strings.HasPrefix(cell, "0000-00-00") {
		return Never
	}
	date, ok := r.Date(c.Column)
	switch {
	case ok && (date.Year() <= 1 || date.Year() >= 2999 || date.Unix() == 0 && c == r.release):
		return Never
	case !ok && r.sawDates:
		r.Fail(c.Column, "%.40q is not a date like the times above it%s", cell, r.neverHint(c))
	case !ok:
		r.Fail(c.Column, "%.40q is neither a number nor a date like 2024-01-31 09:30:00%s", cell, r.neverHint(c))
	case r.sawNumber:
		r.Fail(c.Column, "%.40q is a date, but the times above it are numbers; set trace.%s to another column, or to none", cell, c.key)
	}
	r.sawDates = true
	return Time(date.UnixMicro())
}

func (r *reader) neverHint(c TimeColumn) string {
	if c == r.time {
		return ""
	}
	return "; list it in trace.never if it means that the VM still runs, or set trace." + c.key + " to none"
}

// isDigitDate reports whether text is a date, with or without a time, written like 20240131093000.
func isDigitDate(text string) bool {
	const layout = "20060102150405"
	if len(text) == len("240131") && text >= "20" && text < "36" {
		text = "20" + text
	}
	date, err := time.Parse(layout[:min(len(text), len(layout))], text)
	return err == nil && len(text) >= 8 && date.Year() >= 1990 && date.Year() < 2100
}

// stillRuns reports whether the cell in a column of lifetimes or deletion times says that the VM is never deleted.
func (r *reader) stillRuns(c TimeColumn) bool {
	cell := r.Cell(c.Column)
	return isPlaceholder(cell) || slices.ContainsFunc(r.opts.Never, func(word string) bool {
		return strings.EqualFold(cell, word) || strings.HasPrefix(cell, word+".") && strings.Trim(cell[len(word):], ".0") == ""
	})
}

// checkTimes refuses numbers that would be read as seconds but are more likely dates.
func (r *reader) checkTimes() {
	if !r.sawNumber || r.time.unit != 0 || r.last == -Never {
		return
	}
	switch {
	case r.earliest >= 36_526*Second && r.last < 49_675*Second: // days since 1900, in the years 2000 to 2035
		r.FailAt(r.headerLine, "%s: the times look like a spreadsheet's day numbers; set trace.time_unit to 86400 if they are, or to 1 for seconds", r.Names()[r.time.Column])
	case !r.sawOtherNumber:
		r.FailAt(r.headerLine, "%s: the times look like dates written as digits; set trace.dates to %s if they are, or trace.time_unit to 1 for seconds", r.Names()[r.time.Column], digitDates)
	}
}
