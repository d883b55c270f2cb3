package trace

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// totalFinder tells rows of totals from VMs and PMs, by their labels or by their sizes.
type totalFinder struct {
	time     sheet.Column // the column of arrivals, if any
	sum      sums         // of the rows so far
	sinceSum sums         // of the rows since the last one of totals
	unnamed  bool         // some row that was kept has no id
	untimed  bool         // or no time
	times    float64      // their sum, in a file with no ids
	suspect  int          // the line of the last row, if it may hold the sums of those above

	// The first row, if it has neither an id nor a time, and the sums of the rows that have one.
	first      [Resources]float64
	firstLine  int
	belowFirst sums
}

// sums holds the cores and the memory of some rows, counting each row once and as often as it stands.
type sums struct {
	rows         int
	once, copies [2]float64
}

func (s *sums) add(t *Table) {
	s.rows++
	for r := range s.once {
		s.once[r] += t.Amounts[r]
		s.copies[r] += t.Amounts[r] * float64(t.Copies)
	}
}

// equal reports whether a row with the given amounts has these sums, as a report would round them.
func (s *sums) equal(amounts [Resources]float64) bool {
	near := func(sum [2]float64) bool {
		return math.Abs(sum[CPU]-amounts[CPU]) <= sum[CPU]/200 && math.Abs(sum[Mem]-amounts[Mem]) <= sum[Mem]/200
	}
	return s.rows > 1 && (near(s.once) || near(s.copies))
}

var totalLabel = regexp.MustCompile(`(?i)^(((grand |sub-?)?total[es]?|summe|gesamt|totaal|合计|总计|итого)([\s:].*)?|sum:?|average:?|overall:?|all( hosts| nodes| vms)?:?)$`)

// labelled reports whether the current row calls itself one of totals, in its first cell or its id.
func (f *totalFinder) labelled(t *Table) bool {
	says := func(c sheet.Column) bool {
		cell := t.Cell(c)
		return len(cell) >= 3 && (strings.IndexByte("TtSsGgAaOo", cell[0]) >= 0 || cell[0] >= 0x80) && totalLabel.MatchString(cell)
	}
	if t.mapping.Totals == Unread || !says(0) && !slices.ContainsFunc(t.ids, says) {
		return false
	}
	f.sinceSum = sums{}
	return true
}

// unlabelled reports whether the current row holds totals: it is the first without an id, and it has the
// sums of the rows above or more. Where ids cannot tell, check refuses a last row that has those sums.
func (f *totalFinder) unlabelled(t *Table) bool {
	if t.mapping.Totals == Unread {
		return false
	}
	named, timed := slices.ContainsFunc(t.ids, t.Has), t.Has(f.time)
	if !named && !f.unnamed {
		exceeds := f.sum.rows > 1 && t.Amounts[CPU] >= f.sum.once[CPU] && t.Amounts[Mem] >= f.sum.once[Mem]
		if exceeds && !timed || f.sum.equal(t.Amounts) || f.sinceSum.equal(t.Amounts) {
			f.sinceSum = sums{}
			return true
		}
	}
	f.suspect = 0
	var at float64
	if !t.Named() {
		at, _ = t.Number(f.time, t.Cell(f.time))
	}
	if f.sum.equal(t.Amounts) {
		// Small lists have such rows by chance, so it takes a second sign.
		lacksCell := !t.Has(0) || f.time != sheet.Absent && !timed && !f.untimed
		if lacksCell || !named && f.sum.rows > 2 && (!timed || at == f.times && at > 0) {
			f.suspect = t.Line()
		}
	}
	f.times, f.untimed = f.times+at, f.untimed || !timed
	switch {
	case f.sum.rows == 0 && !named && !timed:
		f.first, f.firstLine = t.Amounts, t.Line()
	case named || timed:
		f.belowFirst.add(t)
	}
	f.unnamed = f.unnamed || !named
	f.sum.add(t)
	f.sinceSum.add(t)
	return false
}

func (f *totalFinder) check(t *Table) {
	if f.firstLine > 0 && f.belowFirst.equal(f.first) {
		f.suspect = f.firstLine
	}
	if f.suspect > 0 {
		t.FailAt(f.suspect, "this looks like a row of totals, since it has the sums of the other rows; delete it, or set %s.totals to none", t.Section)
	}
}
