package table

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/vmsched/vmsched/internal/parallel"
)

// Number returns x for people: rounded, with commas between thousands.
func Number(x float64, digits int) string { return string(Column{Digits: digits}.appendNumber(nil, x)) }

// Count writes a number of things, such as "1 PM" or "1,200 PMs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(float64(n), 0) + " " + noun
}

func (c Column) appendNumber(dst []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return dst
	}
	if c.Percent {
		x *= 100
	}
	var space [32]byte
	text := strconv.AppendFloat(space[:0], math.Abs(x), 'f', c.Digits, 64)
	if (x < 0 || c.Signed) && len(bytes.Trim(text, "0.")) > 0 {
		sign := byte('+')
		if x < 0 {
			sign = '-'
		}
		dst = append(dst, sign)
	}
	whole, _, _ := bytes.Cut(text, []byte("."))
	for i, digit := range whole {
		if i > 0 && (len(whole)-i)%3 == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, digit)
	}
	dst = append(dst, text[len(whole):]...)
	if c.Percent {
		dst = append(dst, '%')
	}
	return dst
}

// Cells returns the header and then each of Rows as people see them, for a page that escapes them itself.
func (t *Table) Cells() [][]string {
	l := t.layOut(style{text: printable})
	cells := make([][]string, 1+len(t.Rows))
	for _, c := range l.columns {
		cells[0] = append(cells[0], t.Columns[c.position].Header)
		for r, row := range t.Rows {
			text, _ := l.appendAt(nil, r, c.position, row[c.position])
			cells[1+r] = append(cells[1+r], string(text))
		}
	}
	return cells
}

// style is how a format writes cells and rows for people. Its numbers are left alone if number is nil.
type style struct {
	text, number     func(string) string
	start, gap, stop string
	bold             [2]string // what goes before and after a figure in bold
}

// appendCell appends a cell, and reports whether it is a number.
func (s style) appendCell(dst []byte, c Column, cell any) (_ []byte, numeric bool) {
	start := len(dst)
	switch cell := cell.(type) {
	case nil:
		return dst, false
	case string:
		return append(dst, s.text(cell)...), false
	case float64:
		dst = c.appendNumber(dst, cell)
	case int:
		dst = Column{}.appendNumber(dst, float64(cell))
	case int64:
		dst = Column{}.appendNumber(dst, float64(cell))
	case Interval:
		if dst = c.appendNumber(dst, cell.Value); !math.IsNaN(cell.Low) {
			dst = fmt.Appendf(dst, " [%s, %s]", c.appendNumber(nil, cell.Low), c.appendNumber(nil, cell.High))
		}
	default:
		return append(dst, s.text(fmt.Sprint(cell))...), false
	}
	if s.number != nil {
		dst = append(dst[:start], s.number(string(dst[start:]))...)
	}
	return dst, true
}

// appendAt is appendCell for a position in the table. Of an interval, only the estimate can be bold.
func (l layout) appendAt(dst []byte, row, column int, cell any) (_ []byte, numeric bool) {
	start := len(dst)
	dst, numeric = l.appendCell(dst, l.table.Columns[column], cell)
	if l.table.bold == nil || !l.table.bold[[2]int{row, column}] {
		return dst, numeric
	}
	text := string(dst[start:])
	figure, _, _ := strings.Cut(text, " ")
	return fmt.Append(dst[:start], l.bold[0], figure, l.bold[1], text[len(figure):]), numeric
}

// layout is a table as people see it, each cell padded to its column.
type layout struct {
	style
	table   *Table
	columns []shown
}

type shown struct {
	position, width int
	numeric         bool
}

func (t *Table) layOut(s style) layout {
	l := layout{style: s, table: t}
	for c, column := range t.Columns {
		if column.Header != "" {
			l.columns = append(l.columns, shown{position: c, width: width([]byte(s.text(column.Header)))})
		}
	}
	blocks := make([][]shown, t.blocks())
	parallel.For(len(blocks), func(b int) {
		var text []byte
		blocks[b] = slices.Clone(l.columns)
		t.eachRow(b, func(r int, row []any) {
			for i := range blocks[b] {
				c, numeric := &blocks[b][i], false
				text, numeric = l.appendAt(text[:0], r, c.position, row[c.position])
				c.cover(width(text), numeric)
			}
		})
	})
	for _, block := range blocks {
		for i, c := range block {
			l.columns[i].cover(c.width, c.numeric)
		}
	}
	return l
}

// fold splits the layout into parts no wider than screen, each of which repeats the first column.
func (l layout) fold(screen int) (parts []layout) {
	if screen == 0 || len(l.columns) < 2 {
		return []layout{l}
	}
	first, used := l.columns[0], screen
	for _, c := range l.columns[1:] {
		need := len(l.gap) + c.width
		if used+need > screen {
			parts, used = append(parts, layout{l.style, l.table, []shown{first}}), first.width
		}
		last := &parts[len(parts)-1]
		last.columns, used = append(last.columns, c), used+need
	}
	return parts
}

func (c *shown) cover(width int, numeric bool) {
	c.width, c.numeric = max(c.width, width), c.numeric || numeric
}

func width(text []byte) int {
	for _, b := range text {
		if b > unicode.MaxASCII {
			return uniseg.StringWidth(string(text))
		}
	}
	return len(text)
}

func (l layout) writeHeader(w *bufio.Writer) {
	header := make([]any, len(l.table.Columns))
	for c, column := range l.table.Columns {
		header[c] = column.Header
	}
	fmt.Fprintf(w, "%s", l.appendRow(nil, -1, header))
}

func (l layout) appendRow(dst []byte, r int, row []any) []byte {
	dst = append(dst, l.start...)
	for i, c := range l.columns {
		if i > 0 {
			dst = append(dst, l.gap...)
		}
		start := len(dst)
		dst, _ = l.appendAt(dst, r, c.position, row[c.position])
		end := len(dst)
		dst = slices.Grow(dst, c.width)[:end+c.width-width(dst[start:])]
		padding := dst[end:]
		if c.numeric {
			copy(dst[start+len(padding):], dst[start:end])
			padding = dst[start:][:len(padding)]
		}
		for i := range padding {
			padding[i] = ' '
		}
	}
	return append(bytes.TrimRight(append(dst, l.stop...), " "), '\n')
}
