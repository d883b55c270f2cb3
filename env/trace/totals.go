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
	time     sheet.Column // a row that has a cell here is no row of totals
	sum      sums         // of the rows so far
	sinceSum sums         // of the rows since the last one of totals
	unnamed  bool         // some row that was kept has no id
	suspect  int          // the line of the last row, if it may hold the sums of those above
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

// equal reports whether the current row has these sums, as a report would round them.
func (s *sums) equal(t *Table) bool {
	near := func(sum [2]float64) bool {
		return math.Abs(sum[CPU]-t.Amounts[CPU]) <= sum[CPU]/200 && math.Abs(sum[Mem]-t.Amounts[Mem]) <= sum[Mem]/200
	}
	return s.rows > 1 && (near(s.once) || near(s.copies))
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?total[es]?|sum|summe|gesamt|totaal|合计|总计|итого)(\s*:|\s+\(.*)?$`)

// labelled reports whether the current row calls itself one of totals, in its first cell or its id.
func (f *totalFinder) labelled(t *Table) bool {
	says := func(c sheet.Column) bool {
		cell := t.Cell(c)
		return len(cell) >= 3 && (strings.IndexByte("TtSsGg", cell[0]) >= 0 || cell[0] >= 0x80) && totalLabel.MatchString(cell)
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
	named := slices.ContainsFunc(t.ids, t.Has)
	f.suspect = 0
	if !named && t.mapping.Totals != Unread {
		exceeds := f.sum.rows > 1 && t.Amounts[CPU] >= f.sum.once[CPU] && t.Amounts[Mem] >= f.sum.once[Mem]
		if !f.unnamed && (exceeds || f.sum.equal(t) || f.sinceSum.equal(t)) {
			f.sinceSum = sums{}
			return true
		}
		if f.sum.equal(t) && !t.Has(f.time) && (f.sum.rows > 2 || f.time != sheet.Absent || !t.Has(0)) {
			f.suspect = t.Line()
		}
	}
	f.unnamed = f.unnamed || !named
	f.sum.add(t)
	f.sinceSum.add(t)
	return false
}

func (f *totalFinder) check(t *Table) {
	if f.suspect > 0 {
		t.FailAt(f.suspect, "this looks like a row of totals, since it has the sums of the rows above; delete it, or set %s.totals to none", t.Section)
	}
}
