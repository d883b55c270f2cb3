package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// form makes hosts, VMs or tasks of one entry of a config, whether its values come from YAML or CSV.
type form[T any] struct {
	Item
	nameColumn string
	numbers    []number
	build      func(name string, cores int) (T, error) // from the numbers as they are now
	limit      int
	unread     []string // the columns of its file that mean nothing here
}

type number struct {
	names   string // of its column; the first is its key
	value   *float64
	missing bool // it is required, and the entry lacks it
}

// append appends Count copies, numbered after their name if they are several.
func (f *form[T]) append(all []T) ([]T, error) {
	for _, n := range f.numbers {
		if n.missing {
			key, _, _ := strings.Cut(n.names, "|")
			return nil, fmt.Errorf("%s is missing", key)
		}
	}
	if f.Count < 1 || f.Count > f.limit-len(all) {
		return nil, fmt.Errorf("count is %d; it must be positive, and the list may hold at most %d", f.Count, f.limit)
	}
	all = slices.Grow(all, f.Count)
	for i := range f.Count {
		name := f.Name
		if name != "" && f.Count > 1 {
			name += "-" + strconv.Itoa(i)
		}
		one, err := f.build(name, f.Cores)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// appendRows fills in the form with each row of its file, and appends what that makes.
func (f *form[T]) appendRows(all []T) ([]T, error) {
	s, err := sheet.Open(string(f.File))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Header(f.numbers[0].names); err != nil {
		return nil, err
	}
	name, count, cores := s.Column(f.nameColumn), s.Column("count"), s.Column("cores|pes|cpus")
	columns, defaults, entry := make([]sheet.Column, len(f.numbers)), make([]float64, len(f.numbers)), f.Item
	required := make([]bool, len(f.numbers))
	for i, n := range f.numbers {
		columns[i], defaults[i], required[i], f.numbers[i].missing = s.Column(n.names), *n.value, n.missing, false
		if n.missing {
			s.Require(n.names)
		}
	}
	for c, header := range s.Names() {
		if header != "" && !slices.Contains(append(columns, name, count, cores), sheet.Column(c)) {
			f.unread = append(f.unread, header)
		}
	}
	before := len(all)
	for s.Next() {
		if strings.EqualFold(s.Cell(0), "total") {
			s.Fail(sheet.Absent, "this looks like a row of totals; delete it, or rename it if it is not")
		}
		f.Name, f.Count, f.Cores = cmp.Or(s.Text(name), entry.Name), intOr(s, count, entry.Count), intOr(s, cores, entry.Cores)
		for i, c := range columns {
			if *f.numbers[i].value = defaults[i]; required[i] || s.Has(c) {
				*f.numbers[i].value = s.Float(c)
			}
		}
		if len(all) == cap(all) && len(all) >= 1<<14 { // room for the whole file, to spare the copying
			all = slices.Grow(all, int(min(1.05*float64(len(all))/s.Progress(), float64(f.limit)))-len(all))
		}
		if all, err = f.append(all); err != nil {
			s.Fail(sheet.Absent, "%v", err)
		}
	}
	if len(all) == before {
		s.Fail(sheet.Absent, "there are no rows below the header")
	}
	return all, s.Err()
}

func intOr(s *sheet.Reader, c sheet.Column, fallback int) int {
	if s.Has(c) {
		return s.Int(c)
	}
	return fallback
}
