package capacity

import (
	"cmp"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/table"
)

// tally is how the requests of one flavour fared, summed over episodes.
type tally struct{ requests, rejected int }

// byFlavor returns a tally for each of the trace's flavours, without the warm-ups.
func byFlavor(sim *env.Simulator, outcomes []env.Outcome) []tally {
	vms, tallies := sim.Trace.VMs, make([]tally, len(sim.Trace.Flavors))
	for _, o := range outcomes {
		for vm := o.Counted.Start; vm < o.Counted.End; vm++ {
			if sim.Plays(vm) {
				tallies[vms[vm].Flavor].requests++
			}
		}
		for _, vm := range o.Rejections {
			tallies[vms[vm].Flavor].rejected++
		}
	}
	return tallies
}

// FlavorTable returns the rejection rate of each flavour, smallest first, with a column for each result.
func FlavorTable(sim *env.Simulator, results []evaluation.Result) *table.Table {
	t := &table.Table{Title: "Rejection rate by flavour", Columns: []table.Column{{Header: "flavour"}}}
	for _, name := range trace.ResourceNames {
		t.Columns = append(t.Columns, table.Column{Key: name})
	}
	t.Columns = append(t.Columns, table.Column{Key: "requests", Header: "requests"})
	tallies := make([][]tally, len(results))
	for i, r := range results {
		tallies[i] = byFlavor(sim, r.Outcomes)
		t.Columns = append(t.Columns, table.Column{Key: r.Name, Header: r.Name, Digits: 1, Percent: true})
	}
	sizes := sim.Trace.Flavors
	var flavors []int
	for f := range sizes {
		if len(tallies) > 0 && tallies[0][f].requests > 0 {
			flavors = append(flavors, f)
		}
	}
	slices.SortFunc(flavors, func(f, g int) int {
		return cmp.Or(cmp.Compare(sizes[f][trace.GPU], sizes[g][trace.GPU]), slices.Compare(sizes[f][:], sizes[g][:]))
	})
	for _, f := range flavors {
		row := []any{evaluation.SizeLabel(sizes[f])}
		for _, amount := range sizes[f][:trace.Extra] {
			row = append(row, amount.Float())
		}
		row = append(row, tallies[0][f].requests)
		for _, own := range tallies {
			row = append(row, float64(own[f].rejected)/float64(own[f].requests))
		}
		t.Add(row...)
	}
	return t
}
