package trace

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Form is one of the two ways to write a trace as CSV. The flag -layout chooses it.
type Form string

const (
	// RowForm has a row for each VM: vmid,cpu,mem,at,lt. It orders an instant's events as New does.
	RowForm Form = "rows"
	// EventForm has a row for each creation and deletion: vmid,cpu,memory,time,type.
	EventForm Form = "events"
)

var formHeaders = map[Form][]string{
	RowForm:   {"vmid", "cpu", "mem", "at", "lt"},
	EventForm: {"vmid", "cpu", "memory", "time", "type"},
}

// Write writes t as CSV, from which Read gets the same VMs back. Losses tells what else it drops.
func (t *Trace) Write(w io.Writer, form Form) error {
	header, known := formHeaders[form]
	if !known {
		return fmt.Errorf("unknown layout %q; it must be %s or %s", form, RowForm, EventForm)
	}
	sizeNames, sizes := t.sizeCells()
	termNames, terms := t.termCells()
	header = slices.Concat(header, sizeNames, termNames)
	out := csv.NewWriter(w)
	err := out.Write(header)
	var record []string
	write := func(id string, vm *VM, at Time, last string) {
		size := sizes[vm.Flavor]
		record = append(record[:0], sheet.Literal(id), size[CPU], size[Mem], formatSeconds(at), last)
		record = append(record, size[Mem+1:]...)
		record = append(record, terms[vm.Terms]...)
		err = out.Write(record)
	}
	if form == RowForm {
		for i := 0; i < len(t.VMs) && err == nil; i++ {
			vm, lifetime := &t.VMs[i], ""
			if vm.Release != Never {
				lifetime = formatSeconds(vm.Release - vm.Arrival)
			}
			write(t.ID(i), vm, vm.Arrival, lifetime)
		}
	} else {
		id := t.ID
		if !t.idsPair() {
			id = strconv.Itoa
		}
		for i, created := range t.Events {
			if err != nil {
				break
			}
			vm := &t.VMs[i]
			if created {
				write(id(i), vm, vm.Arrival, "0")
			} else {
				write(id(i), vm, vm.Release, "1")
			}
		}
	}
	out.Flush()
	return out.Error()
}

// Losses tells what a file in the given form cannot keep of t.
func (t *Trace) Losses(form Form) (losses []string) {
	if t.splits != (Splits{}) && t.splits != (&Trace{VMs: t.VMs}).Splits() {
		losses = append(losses, "the file does not keep the boundaries of the overlaid splits")
	}
	if len(t.Extras) > 0 {
		losses = append(losses, "extra resources are read back only where trace.extra names them: "+strings.Join(t.Extras, ", "))
	}
	if form == EventForm && !t.idsPair() {
		losses = append(losses, "the ids do not tell running VMs apart, so the file has the VMs' numbers in their place")
	}
	if form == RowForm {
		reordered := Trace{VMs: slices.Clone(t.VMs)}
		reordered.orderReleases()
		if !slices.Equal(reordered.VMs, t.VMs) || !slices.Equal(reordered.Releases, t.Releases) {
			losses = append(losses, "one row per VM cannot keep the order of events within an instant; deletions will come first")
		}
	}
	return losses
}

// sizeCells returns the names of the columns that follow the usual five, and each flavour's cores, memory and cells in those.
func (t *Trace) sizeCells() (names []string, cells [][]string) {
	cells = make([][]string, len(t.Flavors))
	asked := t.Resources()
	for r := range Extra + len(t.Extras) {
		if r < Extra && !slices.Contains(asked, r) {
			continue
		}
		names = append(names, sheet.Literal(t.ResourceName(r)))
		for f, size := range t.Flavors {
			cells[f] = append(cells[f], formatAmount(size[r].Float()))
		}
	}
	return names[Mem+1:], cells
}

// termCells returns the names of the last columns, which are those that some VM fills, and the cells of each of t.Terms.
func (t *Trace) termCells() (names []string, cells [][]string) {
	cells = make([][]string, len(t.Terms))
	add := func(name, blank string, cell func(Terms) string) {
		if !slices.ContainsFunc(t.Terms, func(terms Terms) bool { return cell(terms) != blank }) {
			return
		}
		names = append(names, name)
		for i, terms := range t.Terms {
			cells[i] = append(cells[i], sheet.Literal(cell(terms)))
		}
	}
	add("group", "", func(terms Terms) string { return terms.Group })
	add("limit", "0", func(terms Terms) string { return strconv.Itoa(max(terms.Limit, 0)) })
	add("labels", "", func(terms Terms) string { return string(terms.Accepts) })
	add("split", "", func(terms Terms) string { return [...]string{SplitAlways: "true", SplitNever: "false"}[terms.Split] })
	add("pinned", "false", func(terms Terms) string { return strconv.FormatBool(terms.Pinned) })
	if t.Synthetic {
		add(sourceName, "", func(Terms) string { return syntheticName })
	}
	return names, cells
}

// idsPair reports whether ids can match deletions to creations: none is empty or shared by running VMs.
func (t *Trace) idsPair() bool {
	first := t.ids.firstUses()
	if len(first) == 0 {
		return true
	}
	running := make([]bool, len(first))
	for vm, created := range t.Events {
		if running[first[vm]] == created || len(t.ids.at(vm)) == 0 {
			return false
		}
		running[first[vm]] = created
	}
	return true
}

func formatAmount(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func formatSeconds(t Time) string {
	if t%Second == 0 {
		return strconv.FormatInt(int64(t/Second), 10)
	}
	return strconv.FormatFloat(t.Seconds(), 'f', -1, 64)
}
