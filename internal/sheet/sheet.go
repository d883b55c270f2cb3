// Package sheet reads CSV files as people save them: gzipped or not, in UTF-8 or UTF-16, with any
// line ending, separated by commas, semicolons or tabs, with a title above the header, with empty
// rows, and with decimal points or commas. What is ambiguous is refused.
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
	name   string
	file   io.Closer
	size   int64            // of the file as stored, or 0 if unknown
	stored io.LimitedReader // counts down the bytes taken from the file
	text   io.LimitedReader // counts down the bytes of text
	buffer []byte
	unread []byte // the tail of buffer that Next has not reached
	atEnd  bool   // no text follows unread

	splitter
	header   []string
	line     int // where the current row starts
	nextLine int
	marks    decimalMarks
	dates    dateReader
	err      error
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
	r := &Reader{name: name, stored: io.LimitedReader{R: source, N: maxSize + 1}, buffer: make([]byte, MaxLine), nextLine: 1}
	buffered := bufio.NewReader(&r.stored)
	source = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			r.err = fmt.Errorf("%s: damaged gzip file: %w", name, err)
			return r
		}
	}
	r.text = io.LimitedReader{R: transform.NewReader(source, unicode.BOMOverride(transform.Nop)), N: maxSize + 1}
	r.fill()
	return r
}

// Close closes the file that Open opened.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// fill moves the unread text to the front of the buffer and reads more behind it.
func (r *Reader) fill() {
	n := copy(r.buffer, r.unread)
	if n == len(r.buffer) {
		r.failAt(r.nextLine, "the row is longer than the limit of %d bytes; is a quote left open?", MaxLine)
	}
	for n < len(r.buffer) && !r.atEnd && r.err == nil {
		more, err := r.text.Read(r.buffer[n:])
		n += more
		switch {
		case r.text.N <= 0 || r.stored.N <= 0:
			r.err = fmt.Errorf("%s: holds more than the limit of %d GiB of text", r.name, maxSize>>30)
		case errors.Is(err, io.EOF):
			r.atEnd = true
		case err != nil:
			r.err = fmt.Errorf("%s: cannot be read to its end: %w", r.name, err)
		}
	}
	r.unread = r.buffer[:n]
}

// Next moves to the next row that is not empty. It returns false at the end or after an error.
func (r *Reader) Next() bool {
	for r.err == nil {
		size, lines := r.split(r.unread, r.atEnd)
		switch {
		case size > 0:
			r.unread = r.unread[size:]
			r.line, r.nextLine = r.nextLine, r.nextLine+lines
			if filled := r.filled(); filled > len(r.header) {
				r.failAt(r.line, "the row has %d cells but the header has %d; quote any cell that holds %q", filled, len(r.header), r.separator)
			} else if filled > 0 {
				return true
			}
		case !r.atEnd:
			r.fill()
		case len(r.unread) > 0:
			r.failAt(r.nextLine, "a quote is never closed")
		default:
			r.checkMarks()
			return false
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
	text := float64(maxSize + 1 - r.text.N)
	return float64(maxSize+1-r.stored.N) / float64(r.size) * (text - float64(len(r.unread))) / text
}

// Err returns the first error. Some ambiguities show only once Next has returned false.
func (r *Reader) Err() error { return r.err }

// Fail records an error in column c of the current row, unless there is one already.
func (r *Reader) Fail(c Column, format string, args ...any) {
	if c != Absent {
		format, args = "%s: "+format, append([]any{r.header[c]}, args...)
	}
	r.failAt(r.line, "%s%s", fmt.Sprintf(format, args...), r.doubt())
}

func (r *Reader) failAt(line int, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...))
	}
}
