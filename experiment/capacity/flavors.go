package capacity

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/table"
)

// Tally is how the requests of one flavour fared, summed over episodes.
type Tally struct{ Requests, Rejected int }

// ByFlavor returns a tally for each of the trace's flavours, without the warm-ups.
func ByFlavor(sim *env.Simulator, outcomes []env.Outcome) []Tally {
	vms, tallies := sim.Trace.VMs, make([]Tally, len(sim.Trace.Flavors))
	for _, o := range outcomes {
		first := min(o.Episode.Start+sim.Scenario.Warmup, len(vms))
		for _, vm := range vms[first:][:o.Allocations+o.Rejected] {
			tallies[vm.Flavor].Requests++
		}
		for _, vm := range o.Rejections {
			tallies[vms[vm].Flavor].Rejected++
		}
	}
	return tallies
}

// FlavorTable returns the rejection rate of each flavour, smallest first, with a column for each
// policy. outcomes holds the outcomes of each policy on the same episodes.
func FlavorTable(sim *env.Simulator, names []string, outcomes [][]env.Outcome) *table.Table {
	t := &table.Table{Title: "Rejection rate by flavour", Columns: []table.Column{{Header: "flavour"}}}
	for _, name := range trace.ResourceNames {
		t.Columns = append(t.Columns, table.Column{Key: name})
	}
	t.Columns = append(t.Columns, table.Column{Key: "requests", Header: "requests"})
	tallies := make([][]Tally, len(names))
	for i, name := range names {
		tallies[i] = ByFlavor(sim, outcomes[i])
		t.Columns = append(t.Columns, table.Column{Key: name, Header: name, Digits: 1, Percent: true})
	}
	sizes := sim.Trace.Flavors
	var flavors []int
	for f := range sizes {
		if len(tallies) > 0 && tallies[0][f].Requests > 0 {
			flavors = append(flavors, f)
		}
	}
	slices.SortFunc(flavors, func(f, g int) int {
		return cmp.Or(cmp.Compare(sizes[f][trace.GPU], sizes[g][trace.GPU]), slices.Compare(sizes[f][:], sizes[g][:]))
	})
	for _, f := range flavors {
		row := []any{describe(sizes[f])}
		for _, amount := range sizes[f] {
			row = append(row, amount.Float())
		}
		row = append(row, tallies[0][f].Requests)
		for _, tally := range tallies {
			row = append(row, float64(tally[f].Rejected)/float64(tally[f].Requests))
		}
		t.Add(row...)
	}
	return t
}

func describe(size trace.Vector) string {
	text := fmt.Sprintf("%.6g CPU, %.6g GB", size[trace.CPU].Float(), size[trace.Mem].Float())
	if size[trace.GPU] > 0 {
		text += fmt.Sprintf(", %.6g GPU", size[trace.GPU].Float())
	}
	if size[trace.Disk] > 0 {
		text += fmt.Sprintf(", %.6g GB disk", size[trace.Disk].Float())
	}
	return text
}
