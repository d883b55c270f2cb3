package trace

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// filter keeps, or drops, the rows that have one of some values in a column.
type filter struct {
	column   sheet.Column
	keeps    bool
	optional bool
	values   []string
	patterns []*regexp.Regexp // for the values that have a star
	seen     []bool
}

func (t *Table) findFilters() {
	add := func(key string, rules map[string][]string) {
		for _, name := range slices.Sorted(maps.Keys(rules)) {
			if len(rules[name]) == 0 {
				continue // a later config has cleared it
			}
			f := filter{column: t.Find(key, name, ""), keeps: key == "where", optional: t.isOptional(name), values: rules[name], seen: make([]bool, len(rules[name]))}
			for _, value := range f.values {
				var pattern *regexp.Regexp
				if strings.Contains(value, "*") {
					pattern = regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, ".*") + "$")
				}
				f.patterns = append(f.patterns, pattern)
			}
			if f.column != sheet.Absent {
				t.filters = append(t.filters, f)
			}
		}
	}
	add("where", t.mapping.Where)
	add("except", t.mapping.Except)
}

// passes reports whether the current row passes the filters, and notes the values that it has.
func (t *Table) passes() bool {
	all := true
	for _, f := range t.filters {
		cell, matched := t.Text(f.column), false
		for i, value := range f.values {
			if strings.EqualFold(cell, value) || f.patterns[i] != nil && f.patterns[i].MatchString(cell) {
				f.seen[i], matched = true, true
			}
		}
		all = all && matched == f.keeps
	}
	return all
}

// checkFilters refuses a value to keep that no row has, which is most likely misspelt.
func (t *Table) checkFilters() error {
	for _, f := range t.filters {
		if unseen := slices.Index(f.seen, false); f.keeps && !f.optional && unseen >= 0 {
			return fmt.Errorf("%s: no row has %q in the column %s, which %s.where asks for", t.path, f.values[unseen], t.Names()[f.column], t.Section)
		}
	}
	return nil
}
