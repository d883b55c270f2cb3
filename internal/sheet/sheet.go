// Package sheet reads tables as people save them: a workbook, or text that may be gzipped, in UTF-8
// or UTF-16, with any line ending, and with commas, semicolons, tabs, pipes or spaces between cells.
// There may be a title above the header, empty rows, and decimal commas. What is ambiguous is refused.
//
// A Reader keeps its first error, so a caller reads cells freely and checks Err after the last row.
// Errors read "file:line: column: cause".
package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file, in bytes of text after decompression.
const (
	MaxLine = 1 << 20
	maxSize = 16 << 30
)

// Reader reads the rows of one file. Call Header or NoHeader, then Next until it returns false.
type Reader struct {
	// Worksheet names the sheet of a workbook. If it is empty, it becomes that of the first.
	Worksheet string
	Thousands string // the mark that sets off thousands, or "any" for both, if it is known
	DateOrder DateOrder
	Section   string // where a config sets those three, for errors; empty if nowhere

	name         string
	file         io.Closer
	size         int64            // of the file as stored, or 0 if unknown
	stored, read io.LimitedReader // count down the bytes taken from the file, and the bytes of text
	text         *bufio.Reader

	separator     string
	next          rowSource
	header, cells []string
	line          int // where the current row starts
	marks         decimalMarks
	dateLayout    string // the one that fitted last
	err           error
}

// Open opens the file at path.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := NewReader(path, file)
	r.file = file
	if info, err := file.Stat(); err == nil {
		r.size = info.Size()
	}
	return r, nil
}

// NewReader reads from source, which errors call name.
func NewReader(name string, source io.Reader) *Reader {
	r := &Reader{name: name, stored: io.LimitedReader{R: source, N: maxSize}}
	buffered := bufio.NewReader(&r.stored)
	source = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			r.err = fmt.Errorf("%s: damaged gzip file: %w", name, err)
		}
	}
	r.read = io.LimitedReader{R: transform.NewReader(source, unicode.BOMOverride(transform.Nop)), N: maxSize}
	r.text = bufio.NewReaderSize(&r.read, MaxLine)
	return r
}

// Close closes the file that Open opened.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// Next moves to the next row that is not empty. It returns false at the end or after an error.
func (r *Reader) Next() bool {
	for r.err == nil {
		cells, line, err := r.next(r.header)
		switch n := filled(cells); {
		case r.read.N <= 0 || r.stored.N <= 0:
			r.err = fmt.Errorf("%s: holds more than the limit of %d GiB of text", r.name, maxSize>>30)
		case errors.Is(err, io.EOF):
			r.checkMarks()
			return false
		case err != nil:
			r.FailAt(line, "%v", err)
		case n > len(r.header):
			r.FailAt(line, "the row has %d cells but the header has %d; quote any cell that holds %q", n, len(r.header), r.separator)
		case n > 0 && !slices.Equal(cells, r.header): // files that are joined repeat their header
			r.cells, r.line = cells, line
			return true
		}
	}
	return false
}

// Line returns the line on which the current row starts, counted from 1.
func (r *Reader) Line() int { return r.line }

// Progress estimates the share of the file that has been read, for sizing slices. It is 1 if unknown.
func (r *Reader) Progress() float64 {
	if r.size == 0 {
		return 1
	}
	text := float64(maxSize - r.read.N)
	return float64(maxSize-r.stored.N) / float64(r.size) * (1 - float64(r.text.Buffered())/text)
}

// Err returns the first error. Some ambiguities show only once Next has returned false.
func (r *Reader) Err() error { return r.err }

// Fail records an error in column c of the current row, unless there is one already.
func (r *Reader) Fail(c Column, format string, args ...any) {
	cause := fmt.Sprintf(format, args...) + r.doubt()
	if c != Absent {
		cause = r.header[c] + ": " + cause
	}
	r.FailAt(r.line, "%s", cause)
}

// FailAt is Fail for a whole row, on any line.
func (r *Reader) FailAt(line int, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...))
	}
}

// Cell returns the cell in column c, trimmed and unquoted.
func (r *Reader) Cell(c Column) string {
	if uint(c) >= uint(len(r.cells)) {
		return ""
	}
	return r.cells[c]
}

// Has reports whether the cell in column c is not empty.
func (r *Reader) Has(c Column) bool { return r.Cell(c) != "" }

// Short reports whether the row ends before column c. Such a cell reads as empty.
func (r *Reader) Short(c Column) bool { return int(c) >= len(r.cells) }

// Text returns the cell in column c, undoing Literal.
func (r *Reader) Text(c Column) string {
	cell := r.Cell(c)
	if strings.HasPrefix(cell, "'") && isFormula(cell) {
		return cell[1:]
	}
	return cell
}

// Literal puts an apostrophe before text that a spreadsheet would run as a formula.
func Literal(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// isFormula looks past apostrophes, so that Literal can always be undone.
func isFormula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "'"), "=+-@\t\r") == 0
}

// Read opens a file, checks that its header has the required columns, and lets rows go through it.
func Read(path string, required []string, rows func(*Reader)) error {
	s, err := Open(path)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Header(required...); err != nil {
		return err
	}
	rows(s)
	return s.Err()
}
