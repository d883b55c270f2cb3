package sheet

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder tells how to read a date like 01/02/2024.
type DateOrder string

// The orders of a date. Without one, a date that can be read both ways is an error, unless an
// earlier one could be read only one way.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

var (
	clocks = []string{
		" 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04:05Z07:00", " 15:04:05Z07", "T15:04:05Z0700", " 15:04:05Z0700", " 15:04:05 Z0700", " 15:04:05 Z07:00",
		" 15:04:05 UTC", " 15:04:05 GMT", " 15:04:05 Z0700 UTC", " 15:04", "T15:04", "T15:04Z07:00", " 3:04:05 PM", " 3:04 PM", ", 3:04:05 PM", ", 3:04 PM", ", 15:04:05",
		"", "150405", "1504", "15", " 150405", "T150405", "T150405Z0700",
	}
	plainDays = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "20060102", "060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006",
	}
	dayMonth = regexp.MustCompile(`^(\d\d?)([/-])(\d\d?)[/-]\d\d`)
)

// Date returns the date and time in column c, and whether the cell holds one. It is in UTC unless it has a zone.
func (r *Reader) Date(c Column) (time.Time, bool) {
	text := strings.ToUpper(strings.ReplaceAll(r.Cell(c), "\u202f", " "))
	if t, err := time.Parse(r.dateLayout, text); err == nil && text != "" {
		return t, true
	}
	days, settled := plainDays, true
	if part := dayMonth.FindStringSubmatch(text); part != nil {
		first, _ := strconv.Atoi(part[1]) // the pattern admits only digits
		second, _ := strconv.Atoi(part[3])
		switch {
		case r.DateOrder != "":
		case first > 12:
			r.DateOrder = DayFirst
		case second > 12:
			r.DateOrder = MonthFirst
		case first != second:
			r.Fail(c, "%q is ambiguous: the day or the month may come first; set %s.dates to %s or %s", text, r.Section, DayFirst, MonthFirst)
		}
		day := "1" + part[2] + "2" + part[2]
		if r.DateOrder == DayFirst {
			day = "2" + part[2] + "1" + part[2]
		}
		days, settled = []string{day + "2006", day + "06"}, r.DateOrder != ""
	}
	for _, day := range days {
		for _, clock := range clocks {
			if t, err := time.Parse(day+clock, text); err == nil {
				if settled {
					r.dateLayout = day + clock
				}
				return t, true
			}
		}
	}
	return time.Time{}, false
}
