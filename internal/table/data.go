package table

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vmsched/vmsched/internal/sheet"
)

// field is a column of CSV or JSON: a cell, or one part of an Interval.
type field struct {
	key          string
	column, part int
}

func (t *Table) fields() (fields []field) {
	rows := t.Rows
	if t.Source.Len > 0 {
		rows = [][]any{t.Source.Row(nil, 0)}
	}
	for c, column := range t.Columns {
		if column.Key == "" {
			continue
		}
		fields = append(fields, field{column.Key, c, 0})
		if slices.ContainsFunc(rows, func(row []any) bool { _, is := row[c].(Interval); return is }) {
			fields = append(fields, field{column.Key + "_low", c, 1}, field{column.Key + "_high", c, 2})
		}
	}
	return fields
}

// append writes the field of a row in full, with quote for text and missing for an empty cell.
func (f field) append(dst []byte, row []any, quote func([]byte, string) []byte, missing string) []byte {
	x := math.NaN()
	if interval, is := row[f.column].(Interval); is {
		x = [...]float64{interval.Value, interval.Low, interval.High}[f.part]
	} else if f.part == 0 {
		switch cell := row[f.column].(type) {
		case nil:
		case float64:
			x = cell
		case int:
			return strconv.AppendInt(dst, int64(cell), 10)
		case string:
			return quote(dst, cell)
		case bool, int32, int64, uint64:
			return fmt.Append(dst, cell)
		default:
			return quote(dst, fmt.Sprint(cell))
		}
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, missing...)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

func (t *Table) csv(w *bufio.Writer) {
	fields := t.fields()
	appendLine := func(line []byte, cell func([]byte, field) []byte) []byte {
		for i, f := range fields {
			if i > 0 {
				line = append(line, ',')
			}
			line = cell(line, f)
		}
		return append(line, '\n')
	}
	fmt.Fprintf(w, "%s", appendLine(nil, func(line []byte, f field) []byte { return quoteCSV(line, f.key) }))
	t.writeRows(w, func(dst []byte, _ int, row []any) []byte {
		return appendLine(dst, func(line []byte, f field) []byte { return f.append(line, row, quoteCSV, "") })
	})
}

func quoteCSV(dst []byte, text string) []byte {
	if text = sheet.Literal(text); strings.ContainsAny(text, ",;\t\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(dst, text...)
}

func (t *Table) json(w *bufio.Writer) {
	fields := t.fields()
	keys := make([][]byte, len(fields))
	for i, f := range fields {
		keys[i] = append(quoteJSON(nil, f.key), ": "...)
	}
	notes, _ := json.Marshal(append([]string{}, t.Notes...))
	fmt.Fprintf(w, "{\n  \"title\": %s,\n  \"notes\": %s,\n  \"rows\": [", quoteJSON(nil, t.Title), notes)
	t.writeRows(w, func(line []byte, r int, row []any) []byte {
		if r > 0 {
			line = append(line, ',')
		}
		line = append(line, "\n    {"...)
		for i, f := range fields {
			if i > 0 {
				line = append(line, ", "...)
			}
			line = f.append(append(line, keys[i]...), row, quoteJSON, "null")
		}
		return append(line, '}')
	})
	fmt.Fprint(w, "\n  ]\n}\n")
}

func quoteJSON(dst []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' }) {
		return append(append(append(dst, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text)
	return append(dst, quoted...)
}
