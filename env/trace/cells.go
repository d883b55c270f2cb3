package trace

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

const (
	// maxTime is 136 years. Up to here a float64 of seconds keeps every microsecond.
	maxTime = 1 << 32 * Second
	// maxAmount, in cores, GB or GPUs, keeps sums of requests far from overflow.
	maxAmount = 1_000_000
)

// noValue lists what programs write for a time that is missing or infinite.
var noValue = []string{"nan", "na", "n/a", "#n/a", "nat", "null", "none", `\n`, "-", "inf", "infinity", "never"}

// isMissing reports whether the cell in column c has no value.
func (r *reader) isMissing(c sheet.Column) bool {
	cell := r.Bytes(c)
	return len(cell) == 0 || cell[0]-'0' > 9 && slices.Contains(noValue, strings.ToLower(string(cell)))
}

// instant returns the number or date in column c, or Never if there is none.
func (r *reader) instant(c sheet.Column) Time {
	if r.isMissing(c) {
		return Never
	}
	if !r.sawDates {
		if x, ok := r.Number(c); ok {
			r.sawNumber = true
			return r.seconds(c, x)
		}
	}
	date, ok := r.Date(c, "set trace.dates to day-first or month-first")
	switch {
	case !ok && r.sawDates:
		r.Fail(c, "%.40q is not a date like the times above it", r.Bytes(c))
	case !ok:
		r.Fail(c, "%.40q is neither a number nor a date like 2024-01-31 09:30:00", r.Bytes(c))
	case r.sawNumber:
		r.Fail(c, "%.40q is a date, but the times above it are numbers", r.Bytes(c))
	}
	r.sawDates = true
	return Time(date.UnixMicro())
}

// seconds converts x, found in column c, from the file's unit of time.
func (r *reader) seconds(c sheet.Column, x float64) Time {
	x *= cmp.Or(r.opts.TimeUnit, 1)
	if math.Abs(x) > maxTime.Seconds() {
		r.Fail(c, "%.40s is past the limit of %.0f s; set trace.time_unit if it is not in seconds", r.Bytes(c), maxTime.Seconds())
		return 0
	}
	return Seconds(x)
}

// flavor returns the flavour that the current row requests.
func (r *reader) flavor() int32 {
	var size Vector
	for i := range r.resources {
		c := &r.resources[i]
		x := r.factor(c.resource, c.amount)
		if c.times != sheet.Absent {
			x *= r.factor(c.resource, c.times)
		}
		if x /= c.per; x > maxAmount {
			r.Fail(c.amount, "%g is past the limit of %d; set trace.%s.per if it is in a smaller unit", x, maxAmount, ResourceNames[c.resource])
			x = 0
		}
		if whole := Quantity(x); float64(whole) == x {
			size[c.resource] = whole * Unit
		} else if size[c.resource] = Amount(x); math.Abs(size[c.resource].Float()-x) > 1e-9 {
			r.tally.add(roundedRequest, r.Line())
		}
	}
	return r.flavors.add(size)
}

func (r *reader) factor(resource int, c sheet.Column) float64 {
	if resource > Mem && !r.Has(c) {
		r.tally.add(emptyAmount, r.Line())
		return 0
	}
	x := r.Float(c)
	if x < 0 {
		r.Fail(c, "%.40s is negative", r.Bytes(c))
	}
	return x
}

// checkRequest notes a VM, created on the given line, that asks for no CPU or no memory.
func (r *reader) checkRequest(flavor int32, line int) {
	if size := &r.flavors.sizes[flavor]; size[CPU] == 0 || size[Mem] == 0 {
		r.tally.add(zeroRequest, line)
	}
}
