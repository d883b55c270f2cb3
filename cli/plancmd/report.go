package plancmd

import (
	"fmt"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/planner"
)

// report puts a plan into the state file's words.
type report struct {
	state   *config.State
	cluster *env.Cluster // before the plan
	plan    *planner.Plan
}

func (r *report) resident(slot env.Slot) *env.Resident {
	return &r.state.Residents[r.cluster.VM(slot).ID]
}

// faults returns a warning for each of the first PMs that break a rule already.
func (r *report) faults() (warnings []string) {
	const mostShown = 20
	faulty := 0
	for pm := range r.cluster.PMs() {
		faults := planner.Faults(r.cluster, pm)
		if len(faults) == 0 {
			continue
		}
		if faulty++; faulty <= mostShown {
			warnings = append(warnings, fmt.Sprintf("PM %s: %s", r.state.PMName(pm), strings.Join(faults, "; ")))
		}
	}
	if faulty > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d PMs break a rule already; the plan adds to no fault. If that is unexpected, check the PMs' sizes and overcommit",
			faulty, r.cluster.PMs()))
	}
	return warnings
}

// moves returns the plan's file. It names cards where there are any.
func (r *report) moves() *table.Table {
	c, t := r.cluster, new(table.Table)
	for _, key := range []string{"vm", "from_pm", "from_node", "to_pm", "to_node", "cards"} {
		t.Columns = append(t.Columns, table.Column{Key: key})
	}
	if c.TotalCapacity()[trace.GPU] == 0 {
		t.Columns[len(t.Columns)-1].Key = ""
	}
	for _, m := range r.plan.Moves {
		t.Add(r.resident(m.Slot).Name, r.state.PMName(c.PM(m.From)), m.From%c.Nodes(), r.state.PMName(c.PM(m.To)), m.To%c.Nodes(), m.Cards.String())
	}
	return t
}

func (r *report) summary() *table.Table {
	plan, figure := r.plan, "empty PMs"
	if plan.Goal.For != (trace.Vector{}) {
		figure = "room for " + evaluation.SizeLabel(plan.Goal.For)
	} else if len(plan.Goal.Drain) > 0 {
		figure = "VMs taken off the named PMs"
	}
	var moved trace.Quantity
	for _, m := range plan.Moves {
		moved += r.resident(m.Slot).Size[trace.Mem]
	}
	t := &table.Table{
		Title: fmt.Sprintf("plan for %s on %s", table.Count(len(r.state.Residents), "VM"), table.Count(r.cluster.PMs(), "PM")),
		Columns: []table.Column{
			{Key: "figure", Header: "figure"}, {Key: "before", Header: "before"}, {Key: "after", Header: "after"}, {Key: "bound", Header: "upper bound"},
			{Key: "moves", Header: "moves"}, {Key: "moved_gb", Header: "GB moved"},
		},
		Notes: r.stuck(),
	}
	if plan.After < plan.Bound {
		t.Notes = append(t.Notes, "No plan passes the upper bound, and the best one may lie well below it.")
	}
	t.Add(figure, plan.Before, plan.After, plan.Bound, len(plan.Moves), moved.Float())
	return t
}

// stuck returns a sentence for each VM that stays on a PM to drain.
func (r *report) stuck() (sentences []string) {
	for _, stuck := range r.plan.Stuck {
		vm := r.resident(stuck.Slot)
		sentences = append(sentences, fmt.Sprintf("VM %s (%s) stays on PM %s: %s.", vm.Name, evaluation.SizeLabel(vm.Size), r.state.PMName(vm.PM), stuck.Reason))
	}
	return sentences
}
