package view

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// scenario is all that a page knows of a scenario. It comes from the traits and the columns, so no page
// names one. web/types.js describes the same data.
type scenario struct {
	hardware
	Name       string   `json:"name"`
	Objective  *column  `json:"objective"` // nil for a plan
	Columns    []column `json:"columns"`
	Bounded    bool     `json:"bounded"`
	Maximize   bool     `json:"maximize"`
	Warmup     int      `json:"warmup"`
	Grows      bool     `json:"grows"`
	GrowsAbove float64  `json:"growsAbove"`
	Rejects    bool     `json:"rejects"`
	Stops      bool     `json:"stops"`
	Continuous bool     `json:"continuous"`
	Shuffled   bool     `json:"shuffled"`
	Metered    bool     `json:"metered"`
	Source     string   `json:"source"` // of the VMs
	VMs        int      `json:"vms"`
}

// hardware is a layout. Its vectors, and all others in a page, hold only the Resources.
type hardware struct {
	Nodes     int            `json:"nodes"`
	Unit      trace.Quantity `json:"unit"`
	Resources []resource     `json:"resources"`
	GPU       int            `json:"gpu"` // the position among the Resources, or -1
	Machines  []machine      `json:"machines"`
	Listed    []int          `json:"listed"` // each PM's machine; PMs that are added repeat the list
	Names     []string       `json:"names"`

	positions []int // of the Resources in a trace.Vector
}

type resource struct {
	Name string `json:"name"` // as it stands in a sentence
	Unit string `json:"unit"`
}

type machine struct {
	Capacity []trace.Quantity `json:"capacity"` // of one node
	Labels   []string         `json:"labels"`
	Closed   bool             `json:"closed"`
}

type column struct {
	Label   string `json:"label"`
	Digits  int    `json:"digits"`
	Percent bool   `json:"percent"`
}

func describe(sim *env.Simulator) *scenario {
	t := &sim.Traits
	s := &scenario{
		hardware: describeLayout(&sim.Scenario.Layout, sim.Trace.ResourceName),
		Name:     t.Name, Objective: new(describeColumn(t.Objective.Column)), Columns: []column{},
		Bounded: t.Objective.Bounded, Maximize: t.Objective.Maximize, Warmup: t.Warmup, Grows: t.Grows, GrowsAbove: t.GrowsAbove,
		Rejects: t.Rejects, Stops: t.Stops, Continuous: t.Continuous, Shuffled: t.Shuffled, Metered: sim.Scenario.Metered(),
		Source: sim.Trace.Label(), VMs: len(sim.Trace.VMs),
	}
	for _, c := range shownColumns(sim) {
		s.Columns = append(s.Columns, describeColumn(c))
	}
	return s
}

func describeColumn(c env.Column) column { return column{c.Label, c.Digits, c.Percent} }

// shownColumns returns those that eval shows to people.
func shownColumns(sim *env.Simulator) []env.Column {
	return slices.DeleteFunc(sim.Columns(), func(c env.Column) bool { return c.Label == "" })
}

// describeLayout asks extraName for the names of the resources that a config has added.
func describeLayout(layout *env.Layout, extraName func(resource int) string) hardware {
	h := hardware{Nodes: layout.Nodes, Unit: trace.Unit, Names: append([]string{}, layout.Names...)}
	for r, capacity := range layout.LargestNode() {
		switch {
		case capacity == 0:
			continue
		case r < trace.Extra:
			names := [trace.Extra]string{"CPU", "memory", "GPU", "disk"}
			h.Resources = append(h.Resources, resource{names[r], trace.UnitNames[r]})
		default:
			h.Resources = append(h.Resources, resource{extraName(r), extraName(r)})
		}
		h.positions = append(h.positions, r)
	}
	h.GPU = slices.Index(h.positions, trace.GPU)
	var machines numbering[env.Machine]
	for _, m := range layout.Machines {
		h.Listed = append(h.Listed, machines.of(m))
	}
	for _, m := range machines.values {
		h.Machines = append(h.Machines, machine{h.vector(m.Capacity), m.Labels.List(), m.Closed})
	}
	return h
}

func (h *hardware) vector(v trace.Vector) (amounts []trace.Quantity) {
	for _, r := range h.positions {
		amounts = append(amounts, v[r])
	}
	return amounts
}

// result is the part of an env.Outcome that the page shows.
type result struct {
	Value        number   `json:"value"`
	Bound        number   `json:"bound"`
	Shortfall    number   `json:"shortfall"`
	Figures      []number `json:"figures"`      // by column
	BoundFigures []number `json:"boundFigures"` // the same for the bound
	Ending       string   `json:"ending"`
	Stuck        bool     `json:"stuck"`    // it ended at a request that fitted nowhere
	BoundCut     bool     `json:"boundCut"` // the episode is whole, but its bound is not
	LeftOut      int      `json:"leftOut"`
}

func newResult(sim *env.Simulator, o *env.Outcome) *result {
	r := &result{
		Value: number(o.Value), Bound: number(o.Bound), Shortfall: number(o.Shortfall), Figures: []number{},
		Ending: sim.Scenario.Ending(o), Stuck: o.Full || o.Blocked, BoundCut: o.Truncated && !o.Cut, LeftOut: o.LeftOut,
	}
	for _, c := range shownColumns(sim) {
		figure, bound := c.Of(o), missing
		if c.Per != nil {
			figure /= c.Per(o)
		}
		if c.Bound != nil {
			bound = number(c.Bound(o))
		}
		r.Figures, r.BoundFigures = append(r.Figures, number(figure)), append(r.BoundFigures, bound)
	}
	return r
}
