package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// rowSource returns the trimmed cells of the next row and its first line, or io.EOF.
// header is nil until it has been found.
type rowSource func(header []string) (cells []string, line int, err error)

// lines hands out text a line at a time, each ending in a line feed. It blanks the lines that only
// draw a rule, and drops spaces after a closing quote, which encoding/csv takes for text.
type lines struct {
	*bufio.Scanner
	count, rowSize int
	rest           bytes.Buffer
}

var paddedQuote = regexp.MustCompile(`" +([,;\t|]|$)`)

func newLines(text io.Reader) *lines {
	l := &lines{Scanner: bufio.NewScanner(text)}
	l.Buffer(nil, MaxLine)
	l.Split(scanLine)
	return l
}

// scanLine is bufio.ScanLines for lines that may also end in a lone carriage return.
func scanLine(data []byte, atEnd bool) (size int, line []byte, err error) {
	if size, line, err = bufio.ScanLines(data, atEnd); size == 0 {
		line = data[:max(len(data)-1, 0)] // a line feed may follow the last byte
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	}
	if size == 0 {
		return 0, nil, nil
	}
	return size, line, err
}

func (l *lines) next() ([]byte, error) {
	more := l.Scan()
	line := l.Bytes()
	l.count++
	l.rowSize += len(line)
	switch {
	case l.rowSize > MaxLine || errors.Is(l.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("the row is longer than the limit of %d bytes; is a quote left open?", MaxLine)
	case l.Err() != nil:
		return nil, fmt.Errorf("the file cannot be read to its end: %w", l.Err())
	case !more:
		return nil, io.EOF
	case len(line) > 2 && line[2] == '-' && len(bytes.Trim(line, "-+|: ")) == 0:
		return nil, nil
	case bytes.IndexByte(line, '"') >= 0 && bytes.Contains(line, []byte(`" `)):
		return paddedQuote.ReplaceAll(line, []byte(`"$1`)), nil
	}
	return line, nil
}

func (l *lines) Read(p []byte) (int, error) {
	if l.rest.Len() == 0 {
		line, err := l.next()
		if err != nil {
			return 0, err
		}
		l.rest.Write(line)
		l.rest.WriteByte('\n')
	}
	return l.rest.Read(p)
}

// split returns the rows of text whose cells have separator between them.
func split(text io.Reader, separator string) rowSource {
	l := newLines(text)
	if separator[0] == ' ' {
		return aligned(l, separator)
	}
	r := csv.NewReader(l)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = rune(separator[0]), -1, true, true
	r.TrimLeadingSpace = separator != "\t"
	return func(header []string) ([]string, int, error) {
		l.rowSize = 0
		line := l.count + 1
		cells, err := r.Read()
		if err != nil {
			return nil, line, err
		}
		line, _ = r.FieldPos(0)
		short := len(cells) < len(header)
		for i, cell := range cells {
			// A stray quote makes one cell of all that follows it, up to the next quote.
			if header != nil && (l.count > line || short) && strings.ContainsAny(cell, "\n\"") {
				if held := strings.Count(cell, separator); held >= max(len(header)-1, 1) || short && held > 0 {
					return nil, line, fmt.Errorf("a quote is never closed, and swallows the cells after %.20q; close it or delete it", cell)
				}
			}
			cells[i] = strings.TrimSpace(cell)
		}
		return cells, line, nil
	}
}

var words, phrases = regexp.MustCompile(`\S+`), regexp.MustCompile(`\S+( \S+)*`)

// aligned returns rows whose cells have spaces between them, at least as many as gap has. In a row
// with another number of cells than the header, each word belongs to the name that it stands under.
func aligned(l *lines, gap string) rowSource {
	cell := map[string]*regexp.Regexp{" ": words, "  ": phrases}[gap]
	var names [][]int
	return func(header []string) ([]string, int, error) {
		l.rowSize = 0
		text, err := l.next()
		line := string(text)
		cells := cell.FindAllString(line, -1)
		if header == nil {
			names = cell.FindAllStringIndex(line, -1)
		}
		if len(cells) == len(header) || len(header) != len(names) || header == nil || !strings.Contains(line, "  ") {
			return cells, l.count, err
		}
		cells = make([]string, len(header))
		c, end := 0, 0
		for _, word := range words.FindAllStringIndex(line, -1) {
			// A word under no name goes on the cell before it if one space parts them, and else starts the next.
			for c+1 < len(names) && (names[c+1][0] < word[1] || word[0] >= names[c][1] && word[0] > end+1) {
				c++
			}
			cells[c], end = strings.TrimSpace(cells[c]+" "+line[word[0]:word[1]]), word[1]
		}
		return cells, l.count, err
	}
}

// filled returns the number of cells up to the last one that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
