package sheet

import (
	"regexp"
	"strconv"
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

type dateReader struct {
	order  DateOrder
	layout string // the one that fitted last
}

var (
	clocks = []string{
		" 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04:05Z07:00", " 15:04:05Z07", "T15:04:05Z0700", " 15:04:05 Z0700", " 15:04:05 UTC",
		" 15:04", "T15:04", "T15:04Z07:00", " 3:04:05 PM", " 3:04 PM", "",
	}
	plainDays = []string{"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006"}
	dayMonth  = regexp.MustCompile(`^(\d\d?)([/-])(\d\d?)[/-]\d{4}`)
)

// SetDateOrder settles how Date reads a date like 01/02/2024.
func (r *Reader) SetDateOrder(order DateOrder) { r.dates.order = order }

// Date returns the date and time in column c, and whether the cell holds one. It is in UTC unless
// it has a zone. The error for a date that can be read both ways ends with hint.
func (r *Reader) Date(c Column, hint string) (time.Time, bool) {
	text, d := string(r.Bytes(c)), &r.dates
	if t, err := time.Parse(d.layout, text); err == nil && d.layout != "" {
		return t, true
	}
	days, settled := plainDays, true
	if part := dayMonth.FindStringSubmatch(text); part != nil {
		first, _ := strconv.Atoi(part[1]) // the pattern admits only digits
		second, _ := strconv.Atoi(part[3])
		switch {
		case d.order != "":
		case first > 12:
			d.order = DayFirst
		case second > 12:
			d.order = MonthFirst
		case first != second:
			r.Fail(c, "%q is ambiguous: the day or the month may come first; %s", text, hint)
		}
		days, settled = []string{"1" + part[2] + "2" + part[2] + "2006"}, d.order != ""
		if d.order == DayFirst {
			days[0] = "2" + part[2] + "1" + part[2] + "2006"
		}
	}
	for _, day := range days {
		for _, clock := range clocks {
			if t, err := time.Parse(day+clock, text); err == nil {
				if settled {
					d.layout = day + clock
				}
				return t, true
			}
		}
	}
	return time.Time{}, false
}
