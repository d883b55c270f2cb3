// Package table writes one table as text, Markdown, CSV, JSON or LaTeX. The formats for people
// round their numbers, and those for programs keep every digit. Text stays text in all of them.
package table

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/settings"
)

// Table is rows of cells. A cell is a string, a bool, an integer, a float64 or an [Interval];
// nil and NaN are empty. CSV leaves out the title and the notes.
type Table struct {
	Title   string
	Columns []Column
	Rows    [][]any
	Source  Source // if it has rows, they stand in place of Rows
	Notes   []string
	// Label names the table for LaTeX's \ref, after "tab:". By default it is the title up to its first comma.
	Label string

	bold map[[2]int]bool // by row and column
}

// Column describes the cells at one position.
type Column struct {
	Key     string // its name in CSV and JSON, which leave it out if this is empty
	Header  string // its name for people, who do not see it if this is empty
	Digits  int    // decimals shown to people
	Percent bool   // people see a share as a percentage
	Signed  bool   // people see a plus sign
}

// Interval is an estimate with its limits. In CSV and JSON it fills KEY, KEY_low and KEY_high.
type Interval struct{ Value, Low, High float64 }

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// MarkBest makes Markdown and LaTeX show the best figure of a column in bold, along with those that
// look the same. The rows before first, such as that of a bound, take no part.
func (t *Table) MarkBest(column, first int, highest bool) {
	figures, best := map[int]float64{}, math.NaN()
	for row := first; row < len(t.Rows); row++ {
		x, is := t.Rows[row][column].(float64)
		if interval, isInterval := t.Rows[row][column].(Interval); isInterval {
			x, is = interval.Value, true
		}
		if !is || math.IsNaN(x) {
			continue
		}
		figures[row] = x
		if math.IsNaN(best) || highest && x > best || !highest && x < best {
			best = x
		}
	}
	if t.bold == nil {
		t.bold = map[[2]int]bool{}
	}
	c := t.Columns[column]
	for row, x := range figures {
		t.bold[[2]int{row, column}] = bytes.Equal(c.appendNumber(nil, x), c.appendNumber(nil, best))
	}
}

// Format is a way to write a table. It is a flag.Value.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JSON     Format = "json"
	LaTeX    Format = "latex"
)

var formats = []string{string(Text), string(Markdown), string(CSV), string(JSON), string(LaTeX)}

func (f Format) String() string { return string(f) }

// Set implements flag.Value.
func (f *Format) Set(name string) error {
	if *f = Format(strings.ToLower(name)); !slices.Contains(formats, string(*f)) {
		return settings.Unknown("format", name, formats)
	}
	return nil
}

// Write writes the table to w. Text that is too wide for a terminal comes in parts, one below the other.
func (t *Table) Write(w io.Writer, format Format) error {
	if err := format.Set(string(format)); err != nil {
		return err
	}
	for i, row := range t.Rows {
		if len(row) != len(t.Columns) {
			return fmt.Errorf("row %d of the table has %d cells for %d columns", i, len(row), len(t.Columns))
		}
	}
	buffered := bufio.NewWriterSize(w, 1<<16)
	switch format {
	case Text:
		t.text(buffered, screenWidth(w))
	case Markdown:
		t.markdown(buffered)
	case CSV:
		t.csv(buffered)
	case JSON:
		t.json(buffered)
	case LaTeX:
		t.latex(buffered)
	}
	return buffered.Flush()
}

// screenWidth returns the columns of w, or 0 if it is not a terminal.
func screenWidth(w io.Writer) int {
	if file, is := w.(*os.File); is {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// WriteAll writes tables one after the other. For CSV and JSON, which hold one table, they must have
// the same keys, and are joined under title.
func WriteAll(w io.Writer, format Format, title string, tables ...*Table) error {
	if format == CSV || format == JSON {
		all := &Table{Title: title}
		for _, t := range tables {
			all.Columns, all.Rows = t.Columns, append(all.Rows, t.Rows...)
			all.Notes = append(all.Notes, t.Title+": "+strings.Join(t.Notes, " "))
		}
		tables = []*Table{all}
	}
	for i, t := range tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := t.Write(w, format); err != nil {
			return err
		}
	}
	return nil
}

// Save replaces the file at path with the table.
func (t *Table) Save(path string, format Format) error {
	return atomicfile.Stream(path, func(w io.Writer) error { return t.Write(w, format) })
}
