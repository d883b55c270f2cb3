package table

import (
	"bufio"
	"strings"
	"testing"
)

func TestWideTextIsFoldedUnderItsFirstColumn(t *testing.T) {
	table := Table{Columns: []Column{{Header: "name"}, {Header: "one"}, {Header: "two"}, {Header: "three"}}}
	table.Add("a", 1, 2, 3)
	for screen, want := range map[int]string{
		0:  "name  one  two  three\na       1    2      3\n",
		21: "name  one  two  three\na       1    2      3\n",
		20: "name  one  two\na       1    2\n\nname  three\na         3\n",
		1:  "name  one\na       1\n\nname  two\na       2\n\nname  three\na         3\n",
	} {
		var got strings.Builder
		w := bufio.NewWriter(&got)
		table.text(w, screen)
		if err := w.Flush(); err != nil || got.String() != want {
			t.Errorf("on %d columns: %v\n%s\nwant\n%s", screen, err, &got, want)
		}
	}
}
