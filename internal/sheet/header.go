package sheet

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Column is the position of a column in a file.
type Column int

// Absent is a column that the file lacks. All its cells are empty.
const Absent Column = -1

const (
	separators   = ",;\t"
	maxTitleRows = 100
)

// Header finds the first row that names every required column, and skips what is above it.
// A name lists its aliases in order of preference, as in "mem|memory". Only the letters and digits
// of a name count, in either case.
func (r *Reader) Header(required ...string) error {
	if r.err != nil {
		return r.err
	}
	var best *headerRow
	for _, separator := range []byte(separators) {
		s, row := newSplitter(separator), headerRow{separator: separator, rest: r.unread, nextLine: 1}
		for range maxTitleRows {
			size, lines := s.split(row.rest, r.atEnd)
			if size == 0 {
				break
			}
			row.rest, row.line, row.nextLine = row.rest[size:], row.nextLine, row.nextLine+lines
			row.names = make([]string, len(s.cells))
			for i, cell := range s.cells {
				row.names[i] = string(cell)
			}
			row.missing = slices.DeleteFunc(slices.Clone(required), func(name string) bool { return len(find(row.names, name)) > 0 })
			if s.filled() > 0 && (best == nil || row.betterThan(best)) {
				best = new(row)
			}
			if len(row.missing) == 0 {
				break
			}
		}
	}
	switch {
	case best == nil:
		r.failAt(1, "no header: the file is empty, or its first row is over %d bytes long or has an open quote", MaxLine)
	case len(best.missing) > 0 && slices.Contains(r.unread, 0):
		r.err = fmt.Errorf("%s: not a text file; save it as CSV in UTF-8", r.name)
	case len(best.missing) > 0:
		r.failAt(best.line, "the header has no column %s; it reads %.200q",
			spelled(best.missing...), strings.Join(best.names, string(best.separator)))
	default:
		r.splitter, r.header = newSplitter(best.separator), best.names
		r.unread, r.line, r.nextLine = best.rest, best.line, best.nextLine
	}
	return r.err
}

// headerRow is a row that may be the header, as one separator splits it.
type headerRow struct {
	separator      byte
	names, missing []string
	line, nextLine int
	rest           []byte
}

func (h *headerRow) betterThan(other *headerRow) bool {
	if len(h.missing) != len(other.missing) {
		return len(h.missing) < len(other.missing)
	}
	return len(h.names) > len(other.names)
}

// NoHeader names the columns of a file that has no header. Its first row must have a cell for each.
func (r *Reader) NoHeader(names ...string) error {
	if r.err != nil {
		return r.err
	}
	for _, separator := range []byte(separators) {
		r.splitter, r.header = newSplitter(separator), names
		for rest := r.unread; r.filled() == 0; {
			size, _ := r.split(rest, r.atEnd)
			if size == 0 {
				break
			}
			rest = rest[size:]
		}
		if len(r.cells) == len(names) {
			return nil
		}
	}
	r.err = fmt.Errorf("%s: the first row does not have the %d columns named for it", r.name, len(names))
	return r.err
}

// Column returns the column with the given name, as Header understands names, or Absent.
// Two columns of that name are an error.
func (r *Reader) Column(name string) Column {
	found := find(r.header, name)
	if len(found) == 0 {
		return Absent
	}
	if len(found) > 1 {
		r.Fail(found[0], "columns %d and %d both have this name; rename one", found[0]+1, found[1]+1)
	}
	return found[0]
}

// Require is Column, but a column that is absent is an error.
func (r *Reader) Require(name string) Column {
	c := r.Column(name)
	if c == Absent {
		r.Fail(c, "the header has no column %s", spelled(name))
	}
	return c
}

// spelled lists names for a message, each with its first two aliases at most.
func spelled(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		aliases := strings.Split(name, "|")
		list[i] = strings.Join(aliases[:min(len(aliases), 2)], " or ")
	}
	return strings.Join(list, ", and no column ")
}

// Names returns the names of all columns, as the file spells them.
func (r *Reader) Names() []string { return r.header }

// find returns the columns that bear the first of name's aliases that any column bears.
func find(header []string, name string) (found []Column) {
	for alias := range strings.SplitSeq(name, "|") {
		alias = fold(alias)
		for i, cell := range header {
			if fold(cell) == alias {
				found = append(found, Column(i))
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}
