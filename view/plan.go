package view

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/sheet"
)

// Plan shows a cluster before and after a list of moves.
type Plan struct{ page replayPage }

// NewPlan reads the moves in a file that vmsched plan has written for a state. It refuses one that cannot
// be made. The extras are the names of the config's own resources.
func NewPlan(state *config.State, extras []string, path string) (*Plan, error) {
	c, err := state.Cluster()
	if err != nil {
		return nil, err
	}
	s := &scenario{Name: filepath.Base(path), Source: filepath.Base(state.Reading.Name), Columns: []column{}}
	s.hardware = describeLayout(&state.Layout, func(resource int) string { return extras[resource-trace.Extra] })
	vms, slots := roster{hardware: &s.hardware}, map[string]env.Slot{}
	var events []env.Event
	var steps []int
	positions := map[env.Slot]int{} // in the roster
	for pm := range c.PMs() {
		for slot := range c.Slots(pm) {
			vm := c.VM(slot)
			name := state.Residents[vm.ID].Name
			slots[name], positions[slot] = slot, vms.add(vm.Request, env.Anonymous, name, vm.Since)
			events = append(events, env.Event{Kind: env.Placed, VM: positions[slot], Action: vm.Action, Cards: vm.Cards})
		}
	}
	before := play{Name: "before", PMs: c.PMs(), MostPMs: c.PMs(), Inherited: len(events)}
	after := before
	after.Name = "after"
	vms.packEvents(&before, events, nil)
	err = eachRow(path, []string{"vm", "to_pm"}, func(row *sheet.Reader) {
		slot, known := slots[row.Text(row.Column("vm"))]
		if !known {
			row.Fail(row.Column("vm"), "the state has no VM %.60q; is the plan for another state?", row.Text(row.Column("vm")))
		} else if err := makeMove(c, state, slot, row); err != nil {
			row.Fail(sheet.Absent, "%v; is the plan for another state or config?", err)
		} else {
			steps = append(steps, len(events))
			events = append(events, env.Event{Kind: env.Moved, VM: positions[slot], Action: c.VM(slot).Action, Cards: c.VM(slot).Cards})
		}
	})
	if err != nil {
		return nil, err
	}
	vms.packEvents(&after, events, steps)
	recordings := []*recording{vms.recording([]*play{&before, &after})}
	return &Plan{replayPage{Scenario: s, Recordings: recordings, Notes: append([]string{}, state.Reading.Notes...)}}, nil
}

// makeMove makes the move in a row of a plan.
func makeMove(c *env.Cluster, state *config.State, slot env.Slot, row *sheet.Reader) error {
	vm := c.VM(slot)
	home := state.PMName(c.PM(vm.Action))
	if from := row.Text(row.Column("from_pm")); from != "" && from != home {
		return fmt.Errorf("the VM is on PM %s, not on %.60s", home, from)
	}
	pms, err := state.FindPMs([]string{row.Text(row.Column("to_pm"))})
	if err != nil {
		return err
	}
	node := 0
	if column := row.Column("to_node"); row.Has(column) {
		node = row.Int(column)
	}
	if pms[0] >= c.PMs() || node < 0 || node >= c.Nodes() {
		return fmt.Errorf("the cluster has no node %d on PM %s", node, state.PMName(pms[0]))
	}
	choice, found := choiceOfCards(c, pms[0]*c.Nodes()+node, vm.Request, row.Cell(row.Column("cards")))
	if !found || c.Move(slot, choice) != nil {
		return fmt.Errorf("the VM cannot be moved to PM %s", state.PMName(pms[0]))
	}
	return nil
}

// choiceOfCards returns the choice by which a VM takes the listed cards at an action, or the usual ones
// if none are listed.
func choiceOfCards(c *env.Cluster, action int, r *env.Request, cards string) (choice int, found bool) {
	if cards == "" || !c.Fits(action, r) {
		return action, true
	}
	for card := -1; card < len(c.PMCards(c.PM(action))); card++ {
		if choice := env.OnCard(action, card); c.CardsFor(choice, r).String() == cards {
			return choice, true
		}
	}
	return action, false
}

// WritePage writes the page.
func (p *Plan) WritePage(w io.Writer) error { return writePage(w, "replay", p.page) }

// Handler serves the page.
func (p *Plan) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", respond("text/html", func(w io.Writer, _ *http.Request) error { return p.WritePage(w) }))
	return mux
}
