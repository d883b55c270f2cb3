package sheet

import "bytes"

// splitter cuts rows into cells. Unlike encoding/csv it allocates nothing for a row without quotes,
// takes a lone CR as a line ending, and allows spaces round a quoted cell.
type splitter struct {
	separator byte
	special   [256]bool
	cells     [][]byte // trimmed and unquoted; they point into the text
}

func newSplitter(separator byte) splitter {
	s := splitter{separator: separator}
	for _, c := range []byte{separator, '\n', '\r', '"'} {
		s.special[c] = true
	}
	return s
}

// split reads the first row of text into s.cells and returns the bytes and lines that it takes.
// The size is 0 if the row is not complete. atEnd tells that nothing follows text.
func (s *splitter) split(text []byte, atEnd bool) (size, lines int) {
	s.cells = s.cells[:0]
	start, quoted := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if !s.special[c] {
			continue
		}
		if c == '"' {
			if len(bytes.TrimSpace(text[start:i])) == 0 {
				inside := closingQuote(text[i+1:])
				if inside < 0 {
					return 0, 0
				}
				lines += bytes.Count(text[i:i+1+inside], []byte{'\n'})
				i, quoted = i+1+inside, true
			}
			continue
		}
		cell := text[start:i]
		if quoted || len(cell) > 0 && (maybeSpace(cell[0]) || maybeSpace(cell[len(cell)-1])) {
			cell = clean(cell, quoted)
		}
		s.cells = append(s.cells, cell)
		start, quoted = i+1, false
		switch {
		case c == s.separator:
		case c == '\r' && start == len(text) && !atEnd:
			return 0, 0
		case c == '\r' && start < len(text) && text[start] == '\n':
			return start + 1, lines + 1
		default:
			return start, lines + 1
		}
	}
	if !atEnd {
		return 0, 0
	}
	s.cells = append(s.cells, clean(text[start:], quoted))
	return len(text), lines + 1
}

// filled returns the number of cells up to the last one that is not empty.
func (s *splitter) filled() int {
	n := len(s.cells)
	for n > 0 && len(s.cells[n-1]) == 0 {
		n--
	}
	return n
}

func maybeSpace(c byte) bool { return c <= ' ' || c >= 0x80 }

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text []byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

func clean(cell []byte, quoted bool) []byte {
	cell = bytes.TrimSpace(cell)
	if !quoted || cell[len(cell)-1] != '"' {
		return cell
	}
	cell = bytes.TrimSpace(cell[1 : len(cell)-1])
	if bytes.IndexByte(cell, '"') >= 0 {
		return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell
}
