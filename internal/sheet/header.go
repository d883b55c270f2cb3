package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vmsched/vmsched/internal/workbook"
)

// Column is the position of a column in a file.
type Column int

// Absent is a column that the file lacks. All its cells are empty.
const Absent Column = -1

const (
	maxTitleRows = 100
	named        = 4 // the least score of a row that may be the one sought
)

var separators = []string{",", ";", "\t", "|", "  ", " "}

// Header finds the first row that names every required column, and skips what is above it.
// A name lists its aliases in order of preference, as in "mem|memory". Only the letters and digits
// of a name count, in either case.
func (r *Reader) Header(required ...string) error {
	r.BestHeader(func(names []string) (found int) {
		for _, name := range required {
			found += min(len(Find(names, name)), 1)
		}
		return found
	})
	for _, name := range required {
		r.Require(name)
	}
	return r.err
}

// BestHeader takes as the header the first of the top rows with the highest score, and skips what is above it.
func (r *Reader) BestHeader(score func(names []string) int) {
	skipped := r.start(func(names []string) int { return score(names)*named + min(len(names), 2) })
	for i := 0; i <= skipped && r.err == nil; i++ {
		r.cells, r.line, _ = r.next(nil) // start has read these rows once
	}
	r.header = slices.Clone(r.cells)
}

// NoHeader names the columns of a file that has no header. Its rows must have a cell for each.
func (r *Reader) NoHeader(names ...string) error {
	r.header = names
	r.start(func(cells []string) int { return named - max(len(cells)-len(names), len(names)-len(cells)) })
	if r.err == nil && len(r.cells) != len(names) {
		r.err = fmt.Errorf("%s: the rows do not have the %d columns named for it", r.name, len(names))
	}
	return r.err
}

// start chooses the separator that gives the best of the top rows, and returns the number of rows above that one.
func (r *Reader) start(score func(cells []string) int) (above int) {
	head, best := r.head(), 0
	for _, separator := range separators {
		spaced := separator[0] == ' '
		if spaced && !r.Aligned() && len(r.cells) > 1 && best >= named {
			break // spaces are in every file, so they separate only where nothing else does
		}
		next := split(bytes.NewReader(head), separator)
		for row := range maxTitleRows {
			cells, _, err := next(nil)
			if err != nil {
				break
			}
			if points := score(cells); filled(cells) > 0 && (r.cells == nil || points > best && (!spaced || points >= named)) {
				best, above, r.separator, r.cells = points, row, separator, slices.Clone(cells)
			}
		}
	}
	if best < named && slices.Contains(head, 0) {
		r.FailAt(1, "not a text file; save it as CSV in UTF-8, or as .xlsx")
	} else if r.cells == nil {
		r.FailAt(1, "no header: the file is empty, or its first row is over %d bytes long", MaxLine)
	}
	r.next = split(r.text, cmp.Or(r.separator, ","))
	return above
}

// head returns the start of the text, without taking it. A workbook becomes text here.
func (r *Reader) head() []byte {
	if r.err != nil {
		return nil
	}
	head, _ := r.text.Peek(MaxLine) // Next meets any error again
	if !bytes.HasPrefix(head, []byte(workbook.Magic)) {
		r.Worksheet = ""
		return head
	}
	var text bytes.Buffer
	name, err := workbook.WriteCSV(&text, r.text, r.Worksheet)
	if err != nil {
		r.err = fmt.Errorf("%s: cannot be read as an .xlsx workbook: %w", r.name, err)
	}
	r.Worksheet, r.text, r.marks[point].proven = name, bufio.NewReader(&text), true
	return text.Bytes()
}

// Aligned reports whether spaces separate the cells.
func (r *Reader) Aligned() bool { return strings.HasPrefix(r.separator, " ") }

// Column returns the column with the given name, as Header understands names, or Absent.
// Two columns of that name are an error.
func (r *Reader) Column(name string) Column {
	found := append(Find(r.header, name), Absent)
	if len(found) > 2 {
		r.Fail(found[0], "columns %d and %d both have this name; rename one", found[0]+1, found[1]+1)
	}
	return found[0]
}

// Require is Column, but a column that is absent is an error.
func (r *Reader) Require(name string) Column {
	c, aliases := r.Column(name), strings.Split(name, "|")
	if c == Absent {
		r.Fail(c, "the header has no column %s; it reads %.200q", strings.Join(aliases[:min(len(aliases), 2)], " or "), strings.Join(r.header, r.separator))
	}
	return c
}

// Names returns the names of all columns, as the file spells them.
func (r *Reader) Names() []string { return r.header }

// Find returns the columns that bear the first of name's aliases that any column bears.
func Find(header []string, name string) (found []Column) {
	for alias := range strings.SplitSeq(name, "|") {
		alias = Fold(alias)
		for i, cell := range header {
			if alias != "" && Fold(cell) == alias {
				found = append(found, Column(i))
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// Fold returns the letters and digits of a name, in lower case.
func Fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}
