package trace

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/internal/sheet"
)

// Layout is a way to lay a trace out in a CSV file.
type Layout string

const (
	// RowLayout has a row for each VM: vmid,cpu,mem,at,lt. It orders an instant's events as New does.
	RowLayout Layout = "rows"
	// EventLayout has a row for each creation and deletion: vmid,cpu,memory,time,type.
	EventLayout Layout = "events"
)

var layoutHeaders = map[Layout][]string{
	RowLayout:   {"vmid", "cpu", "mem", "at", "lt"},
	EventLayout: {"vmid", "cpu", "memory", "time", "type"},
}

// Write writes t as CSV, from which Read gets the same VMs back. Losses tells what else it drops.
func (t *Trace) Write(w io.Writer, layout Layout) error {
	header, known := layoutHeaders[layout]
	if !known {
		return fmt.Errorf("unknown layout %q; it must be %s or %s", layout, RowLayout, EventLayout)
	}
	header, records := t.records(slices.Clone(header))
	out := csv.NewWriter(w)
	err := out.Write(header)
	write := func(id string, vm *VM, at Time, last string) {
		record := records[vm.Flavor]
		record[0], record[3], record[4] = sheet.Literal(id), formatSeconds(at), last
		err = out.Write(record)
	}
	if layout == RowLayout {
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
			if vm := &t.VMs[i]; err != nil {
				break
			} else if created {
				write(id(i), vm, vm.Arrival, "0")
			} else {
				write(id(i), vm, vm.Release, "1")
			}
		}
	}
	out.Flush()
	return out.Error()
}

// Losses tells what a file in the given layout cannot keep of t.
func (t *Trace) Losses(layout Layout) (losses []string) {
	if t.splits != (Splits{}) && t.splits != (&Trace{VMs: t.VMs}).Splits() {
		losses = append(losses, "the file does not keep the boundaries of the overlaid splits")
	}
	if layout == EventLayout && !t.idsPair() {
		losses = append(losses, "the ids do not tell running VMs apart, so the file has the VMs' numbers in their place")
	}
	if layout == RowLayout {
		reordered := Trace{VMs: slices.Clone(t.VMs)}
		reordered.orderReleases()
		if !slices.Equal(reordered.VMs, t.VMs) || !slices.Equal(reordered.Releases, t.Releases) {
			losses = append(losses, "one row per VM cannot keep the order of events within an instant; deletions will come first")
		}
	}
	return losses
}

// records adds to header the optional columns that t needs, and returns a record for each flavour.
func (t *Trace) records(header []string) ([]string, [][]string) {
	amount := func(q Quantity) string { return strconv.FormatFloat(q.Float(), 'f', -1, 64) }
	records := make([][]string, len(t.Flavors))
	for f, size := range t.Flavors {
		records[f] = []string{"", amount(size[CPU]), amount(size[Mem]), "", ""}
	}
	addColumn := func(name string, cell func(Vector) string) {
		header = append(header, name)
		for f, size := range t.Flavors {
			records[f] = append(records[f], cell(size))
		}
	}
	for _, r := range t.Resources()[Mem+1:] {
		addColumn(ResourceNames[r], func(size Vector) string { return amount(size[r]) })
	}
	if t.Synthetic {
		addColumn(sourceName, func(Vector) string { return syntheticName })
	}
	return header, records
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

func formatSeconds(t Time) string {
	if t%Second == 0 {
		return strconv.FormatInt(int64(t/Second), 10)
	}
	return strconv.FormatFloat(t.Seconds(), 'f', -1, 64)
}
