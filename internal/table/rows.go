package table

import (
	"bufio"

	"github.com/vmsched/vmsched/internal/parallel"
)

// Source makes the rows of a table that is too long to keep. Its first row shows which columns hold intervals.
type Source struct {
	Len int
	// Row appends a cell for each column of row i to dst. It must be safe for concurrent use.
	Row func(dst []any, i int) []any
}

const blockRows = 1024

func (t *Table) blocks() int { return (max(len(t.Rows), t.Source.Len) + blockRows - 1) / blockRows }

// eachRow visits the rows of one block.
func (t *Table) eachRow(block int, visit func(i int, row []any)) {
	var row []any
	for i := block * blockRows; i < min((block+1)*blockRows, max(len(t.Rows), t.Source.Len)); i++ {
		if t.Source.Len > 0 {
			row = t.Source.Row(row[:0], i)
		} else {
			row = t.Rows[i]
		}
		visit(i, row)
	}
}

// writeRows writes what appendRow makes of each row, in order. It calls it on all cores.
func (t *Table) writeRows(w *bufio.Writer, appendRow func(dst []byte, i int, row []any) []byte) {
	texts := make([][]byte, 64)
	for first := 0; first < t.blocks(); first += len(texts) {
		parallel.For(len(texts), func(b int) {
			text := texts[b][:0]
			t.eachRow(first+b, func(i int, row []any) { text = appendRow(text, i, row) })
			texts[b] = text
		})
		for _, text := range texts {
			if _, err := w.Write(text); err != nil {
				return // w keeps it for Flush
			}
		}
	}
}
