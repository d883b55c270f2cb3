package evaluation

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/table"
)

// Figure is a column of the table of episodes.
type Figure struct {
	Key string
	Of  func(*env.Outcome) any
}

// Figures returns what is recorded of each episode: the same in every scenario, and then the scenario's own.
func Figures(sim *env.Simulator) (figures []Figure) {
	add := func(key string, of func(*env.Outcome) any) {
		if !slices.ContainsFunc(figures, func(f Figure) bool { return f.Key == key }) {
			figures = append(figures, Figure{key, of})
		}
	}
	add("start", func(o *env.Outcome) any { return o.Episode.Start })
	add("allocations", func(o *env.Outcome) any { return o.Allocations })
	add("bound", func(o *env.Outcome) any { return o.Bound })
	add("truncated", func(o *env.Outcome) any { return o.Truncated })
	for _, resource := range sim.Resources() {
		add("used_"+sim.Trace.ResourceName(resource), func(o *env.Outcome) any { return o.Used[resource].Float() })
	}
	add("income", func(o *env.Outcome) any { return o.Income })
	add("wait", func(o *env.Outcome) any { return o.Wait })
	add("pm_hours", func(o *env.Outcome) any { return o.PMHours })
	add("shortfall", func(o *env.Outcome) any { return o.Shortfall })
	add("pms", func(o *env.Outcome) any { return o.PMs })
	add("oversized", func(o *env.Outcome) any { return o.LeftOut })
	add("blocked", func(o *env.Outcome) any { return o.Blocked })
	add("requests", func(o *env.Outcome) any { return cmp.Or(o.Episode.Requests, o.Allocations+o.Rejected) })
	for _, column := range append([]env.Column{sim.Traits.Objective.Column}, sim.Columns()...) {
		if column.Per == nil {
			add(column.Name, func(o *env.Outcome) any { return column.Of(o) })
		}
	}
	label := any(sim.Trace.Label())
	add("trace", func(*env.Outcome) any { return label })
	if notes := any(strings.Join(sim.Notes(), "; ")); notes != "" {
		add("warnings", func(*env.Outcome) any { return notes })
	}
	return figures
}

// PerEpisode returns a row for each policy and episode, cut ones included.
func (r *Report) PerEpisode() *table.Table {
	t, figures := &table.Table{Columns: []table.Column{{Key: "policy"}}}, Figures(r.Sim)
	for _, figure := range figures {
		t.Columns = append(t.Columns, table.Column{Key: figure.Key})
	}
	for _, result := range r.played {
		for i := range result.Outcomes {
			row := append(make([]any, 0, len(t.Columns)), result.Name)
			for _, figure := range figures {
				row = append(row, figure.Of(&result.Outcomes[i]))
			}
			t.Add(row...)
		}
	}
	return t
}

// decision is a row of the table of placements.
type decision struct {
	time          trace.Time
	cards         env.Cards
	vm, pm, start int32
	node, kind    uint8
}

var decisionNames = map[env.EventKind]string{env.Placed: "place", env.Moved: "move", env.Rejected: "reject"}

// Placements plays the episodes again, and returns a row for each decision, in order. Where there are
// several episodes, a last column gives the start of each.
func (r *Report) Placements(ctx context.Context) (*table.Table, error) {
	bar := progress.Start(ctx, "listing the placements", float64(len(r.played)))
	defer bar.Close()
	decisions, errs := make([][]decision, len(r.played)), make([]error, len(r.played))
	parallel.For(len(r.played), func(i int) {
		decisions[i], errs[i] = r.played[i].decisions(r.Sim, bar)
	})
	t, ends := new(table.Table), make([]int, len(decisions))
	for _, key := range []string{"policy", "time", "vm", "event", "pm", "node", "cards", "start"} {
		t.Columns = append(t.Columns, table.Column{Key: key})
	}
	if len(r.Suite.Episodes)+r.Suite.Dropped == 1 {
		t.Columns[len(t.Columns)-1].Key = ""
	}
	for i := range decisions {
		t.Source.Len += len(decisions[i])
		ends[i] = t.Source.Len
	}
	t.Source.Row = func(dst []any, row int) []any {
		i, _ := slices.BinarySearch(ends, row+1)
		return decisions[i][row-ends[i]+len(decisions[i])].appendCells(append(dst, r.played[i].Name))
	}
	return t, cmp.Or(errs...)
}

func (result *Result) decisions(sim *env.Simulator, bar *progress.Bar) (list []decision, err error) {
	e := sim.NewEnv(nil)
	e.Watch = func(event env.Event) {
		if decisionNames[event.Kind] == "" {
			return
		}
		d := decision{time: event.Time, cards: event.Cards, vm: int32(e.Number(event.VM)), pm: -1, start: int32(e.Episode().Start), kind: uint8(event.Kind)}
		if event.Kind != env.Rejected {
			d.pm, d.node = int32(e.Listed(event.Action/sim.Scenario.Nodes)), uint8(event.Action%sim.Scenario.Nodes)
		}
		list = append(list, d)
	}
	for _, outcome := range result.Outcomes {
		if err := e.Play(result.Policy, outcome.Episode); err != nil {
			return nil, err
		}
		bar.Add(1 / float64(len(result.Outcomes)))
	}
	return list, nil
}

func (d *decision) appendCells(dst []any) []any {
	var pm, node any
	if d.pm >= 0 {
		pm, node = d.pm, int(d.node)
	}
	return append(dst, d.time.Seconds(), d.vm, decisionNames[env.EventKind(d.kind)], pm, node, d.cards.String(), d.start)
}
