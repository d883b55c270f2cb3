package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Subject is what the rows of a Table stand for.
type Subject int

// The subjects of a Table.
const (
	VMRows Subject = iota
	PMRows
)

// Table reads the rows of a file through a Mapping. Traces, node lists and state files share it, so
// that all have the same units, placeholders, filters and refusals.
//
// Find the columns that you need, call Next until it returns false, and then Finish. Like a
// sheet.Reader, a Table keeps its first error.
type Table struct {
	*sheet.Reader
	// OnUnsized, if not nil, is called at each row that Next skips for lack of a size.
	OnUnsized func()
	// Amounts holds the size of the current row in cores, GB and GPUs, and Copies how often it stands.
	Amounts [Resources]float64
	Copies  int

	path       string
	headerLine int
	mapping    *Mapping
	uses       []string // for each column, the keys that read it
	absent     []string // the keys that found no column, and were not told to read none
	ids        []sheet.Column
	count      sheet.Column
	sizes      []amountReader
	doubts     []doubt
	filtered   int // the rows that the filters have dropped
	subject    Subject
	filters    []filter
	terms      termReader
	totals     totalFinder
	tally      tally
	notes      []string
	pause      func() // if not nil, it is called every few thousand lines

	sized       bool // the current row has a size
	keepUnsized bool
	begun       bool
	copied      bool // some row has stood for several
}

// Reading tells how a file was read.
type Reading struct {
	Name    string
	Columns string   // which column was taken for what, and which were left
	Notes   []string // what was skipped or reinterpreted
}

// OpenTable opens the file at path. section is the key of m in a config, for errors. The caller must Close it.
func OpenTable(path string, m *Mapping, section string, subject Subject) (*Table, error) {
	s, err := sheet.Open(path)
	if err != nil {
		return nil, err
	}
	t, err := newTable(path, s, m, section, subject)
	if err != nil {
		s.Close()
	}
	return t, err
}

func newTable(path string, s *sheet.Reader, m *Mapping, section string, subject Subject) (*Table, error) {
	if err := m.validate(section); err != nil {
		return nil, err
	}
	s.Worksheet, s.Thousands, s.Section = m.Sheet, m.Thousands, section
	t := &Table{Reader: s, path: path, mapping: m, subject: subject, totals: totalFinder{time: sheet.Absent}}
	if len(m.Columns) > 0 {
		_ = s.NoHeader(m.Columns...) // s keeps the error
	} else {
		s.BestHeader(m.headerScore)
	}
	if s.Err() != nil {
		return nil, s.Err()
	}
	t.uses, t.headerLine = make([]string, len(s.Names())), max(s.Line(), 1)
	t.findSizes()
	t.findIDs([...]string{VMRows: vmNames, PMRows: pmNames}[subject])
	t.findCount()
	t.findFilters()
	return t, s.Err()
}

// headerScore counts the names that show a row to be the header.
func (m *Mapping) headerScore(names []string) (score int) {
	_, measures := m.measures()
	for r := range Extra {
		score += min(len(sheet.Find(names, measures[r].Column))+len(namesOf(r, names)), 1) * (Extra - r)
	}
	return score
}

// Find returns the column that the config has chosen for a key, which must exist unless it is
// optional, or else the first that has one of the usual names, or else sheet.Absent.
func (t *Table) Find(key, chosen, usual string) sheet.Column {
	c := sheet.Absent
	switch {
	case strings.EqualFold(chosen, Unread) || t.Err() != nil:
	case chosen != "" && t.isOptional(chosen):
		c = t.exactly(chosen)
	case chosen != "" && len(sheet.Find(t.Names(), chosen)) == 0:
		t.lacks(key, chosen)
	case chosen != "":
		c = t.exactly(chosen)
	default:
		if c = t.Column(usual); c == sheet.Absent {
			t.absent = append(t.absent, key)
		}
	}
	return t.use(key, c)
}

func (t *Table) isOptional(column string) bool {
	return len(sheet.Find(t.mapping.Optional, column)) > 0 || slices.Contains(t.mapping.Optional, column)
}

// exactly is Column, but it tells apart names that differ only in their signs, such as "Memory" and "Memory %".
func (t *Table) exactly(name string) sheet.Column {
	first, _, _ := strings.Cut(name, "|")
	if c := slices.Index(t.Names(), first); c >= 0 && !slices.Contains(t.Names()[c+1:], first) {
		return sheet.Column(c)
	}
	return t.Column(name)
}

// Need is Find, but a column that is absent is an error.
func (t *Table) Need(key, chosen, usual string) sheet.Column {
	c := t.Find(key, chosen, usual)
	if c == sheet.Absent {
		t.lacks(key, cmp.Or(chosen, usual))
	}
	return c
}

func (t *Table) lacks(key, name string) {
	name, _, _ = strings.Cut(name, "|")
	t.Fail(sheet.Absent, "the header has no column %s; set %s.%s to one of %.300s", name, t.Section, key, strings.Join(t.Names(), ", "))
}

func (t *Table) use(key string, c sheet.Column) sheet.Column {
	if c != sheet.Absent {
		t.uses[c] = strings.TrimPrefix(t.uses[c]+" and "+key, " and ")
	}
	return c
}

func (t *Table) findIDs(usual string) {
	names := t.mapping.ID
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		if c := t.Find("id", name, usual); c != sheet.Absent {
			t.ids = append(t.ids, c)
		}
	}
}

func (t *Table) findCount() {
	pattern := [...]*regexp.Regexp{VMRows: vmCountNames, PMRows: pmCountNames}[t.subject]
	var usual []string
	for c, name := range t.Names() {
		if t.uses[c] == "" && pattern.MatchString(sheet.Fold(name)) {
			usual = append(usual, name)
		}
	}
	if len(usual) > 1 && t.mapping.Count == "" {
		t.Fail(sheet.Absent, "the columns %s could each be the number of copies; set %s.count to one, or to none", strings.Join(usual, " and "), t.Section)
	}
	t.count = t.Find("count", t.mapping.Count, strings.Join(usual, "|"))
}

// Next moves to the next row that passes the filters, has a size and is not one of totals.
func (t *Table) Next() bool {
	if !t.begun {
		t.begun = true
		t.findDoubts()
	}
	for t.Reader.Next() {
		if t.pause != nil && t.Line()%4096 == 0 {
			t.pause()
		}
		if !t.passes() {
			t.filtered++
			continue
		}
		if t.totals.labelled(t) {
			t.tally.add(totalRow, t.Line())
			continue
		}
		for _, d := range t.doubts {
			if d.matters(t.Cell(d.column)) {
				t.Fail(d.column, "%s", d.refusal)
			}
		}
		t.readSizes()
		t.readCopies()
		switch {
		case t.Err() != nil:
		case !t.sized && !t.keepUnsized:
			t.tally.add(missingSize, t.Line())
			if t.OnUnsized != nil {
				t.OnUnsized()
			}
		case t.sized && t.totals.unlabelled(t):
			t.tally.add(totalRow, t.Line())
		case t.Copies == 0:
			t.tally.add(noCopies, t.Line())
		default:
			t.copied = t.copied || t.Copies > 1
			return true
		}
	}
	return false
}

func (t *Table) readCopies() {
	if t.Copies = 1; t.count == sheet.Absent || t.Missing(t.count) {
		return
	}
	if _, ok := t.Number(t.count, t.Cell(t.count)); !ok {
		t.Fail(t.count, "%.40q is not a number of copies; set %s.count to another column, or to none", t.Cell(t.count), t.Section)
	}
	if t.Copies = t.Int(t.count); t.Copies < 0 || t.Copies > MaxVMs {
		t.Fail(t.count, "%d copies are not from 0 to %d", t.Copies, MaxVMs)
	}
}

// SkipUnplaced counts the current row as one of those skipped for lack of a PM.
func (t *Table) SkipUnplaced() { t.tally.add(unplaced, t.Line()) }

// Named reports whether the file has a column of ids.
func (t *Table) Named() bool { return len(t.ids) > 0 }

// ID returns the name of a copy of the current row, counted from 0, or "" if the row has none.
// Several columns are joined by slashes, and the second copy of "web" is "web#2".
func (t *Table) ID(nth int) string { return string(t.appendID(nil, nth)) }

func (t *Table) appendID(dst []byte, nth int) []byte {
	start := len(dst)
	for i, c := range t.ids {
		if i > 0 {
			dst = append(dst, '/')
		}
		dst = append(dst, t.Text(c)...)
	}
	if nth > 0 && len(dst) > start {
		dst = strconv.AppendInt(append(dst, '#'), int64(nth+1), 10)
	}
	return dst
}

// placeholders lists what programs write for a value that is missing or infinite.
var placeholders = []string{
	"nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "(null)", "nil", "<nil>", "none", "<none>", "unknown", "<unknown>",
	`\n`, "-", "--", "–", "—", "?", "inf", "infinity", "never", "unlimited",
}

// Missing reports whether the cell in column c is empty or holds a placeholder such as N/A.
func (t *Table) Missing(c sheet.Column) bool { return isPlaceholder(t.Cell(c)) }

func isPlaceholder(cell string) bool {
	return cell == "" || cell[0]-'0' > 9 && len(cell) <= 9 && slices.Contains(placeholders, strings.ToLower(cell))
}

// Finish makes the checks that need the whole file, and tells how it was read.
func (t *Table) Finish() (Reading, error) {
	t.checkUnits()
	t.totals.check(t)
	if t.Err() != nil {
		return Reading{}, t.Err()
	}
	if err := t.checkFilters(); err != nil {
		return Reading{}, err
	}
	if slices.Contains(t.absent, ResourceNames[Mem]) {
		t.notes = append(t.notes, "no column of memory was found, so memory sets no limit"+left(t.Names(), t.uses))
	}
	columns := DescribeColumns(t.Names(), t.uses)
	if t.filtered > 0 {
		columns += fmt.Sprintf("; rows dropped by where and except: %d", t.filtered)
	}
	if t.Worksheet != "" {
		columns = fmt.Sprintf("in the sheet %q, %s", t.Worksheet, columns)
	}
	if t.copied && t.mapping.Count == "" && sheet.Fold(t.Names()[t.count]) != "count" {
		t.notes = append(t.notes, fmt.Sprintf("the column %q is read as each row's number of copies; %s.count names another, or none", t.Names()[t.count], t.Section))
	}
	return Reading{Name: t.path, Columns: columns, Notes: append(t.notes, t.tally.notes()...)}, nil
}

// DescribeColumns returns the Columns of a Reading. uses holds, for each name, the keys that read it.
func DescribeColumns(names, uses []string) string {
	var taken []string
	for c, keys := range uses {
		if keys != "" {
			taken = append(taken, fmt.Sprintf("%q for %s", names[c], keys))
		}
	}
	return "took " + strings.Join(taken, ", ") + left(names, uses)
}

// left names the columns that no key reads, as the end of a sentence.
func left(names, uses []string) string {
	var unread []string
	for c, name := range names {
		if uses[c] == "" && name != "" {
			unread = append(unread, strconv.Quote(name))
		}
	}
	if len(unread) == 0 {
		return ""
	}
	return "; left " + strings.Join(unread, ", ")
}
