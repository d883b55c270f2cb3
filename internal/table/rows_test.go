package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/internal/table"
)

func TestLongTableKeepsItsOrderAndWidths(t *testing.T) {
	const rows = 70_000
	long := table.Table{Columns: []table.Column{{Key: "i", Header: "i"}}}
	long.Source = table.Source{Len: rows, Row: func(dst []any, i int) []any { return append(dst, i) }}
	for format, line := range map[table.Format]func(int) string{
		table.CSV:  func(i int) string { return fmt.Sprint(i) },
		table.Text: func(i int) string { return fmt.Sprintf("%6s", table.Number(float64(i), 0)) },
	} {
		var out strings.Builder
		err := long.Write(&out, format)
		lines := strings.Split(out.String(), "\n")
		if err != nil || len(lines) != rows+2 {
			t.Fatalf("%s: %d lines, %v", format, len(lines), err)
		}
		for i := range rows {
			if lines[i+1] != line(i) {
				t.Fatalf("%s: row %d is %q", format, i, lines[i+1])
			}
		}
	}
}
