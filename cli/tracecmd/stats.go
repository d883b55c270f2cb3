package tracecmd

import (
	"context"
	"flag"
	"fmt"
	"strconv"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/policy/lifetime"
)

const (
	loadPeriods = 360
	// shownFlavors is how many flavours a table for people lists. CSV and JSON list all.
	shownFlavors = 20
)

func stats(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "stats",
		Summary: "describe a trace's flavours, lifetimes and load; with no file, the synthetic trace's",
		Args:    "[FILE_OR_NAME]",
		Example: "vmsched trace stats -plot trace.png requests.csv",
		Setup: func(flags *flag.FlagSet) cli.Action {
			in, format := inputFlags(flags, registry), cli.FormatFlag(flags)
			plot := flags.String("plot", "", "also draw the plots into this .png, .svg or .pdf `file`")
			return func(ctx context.Context, console cli.Console, args []string) error {
				in.config.Guard(nil, cli.Output{Flag: "plot", Path: *plot, Plot: true})
				t, err := in.read(ctx, console, args, true)
				if err != nil {
					return err
				}
				r := report{t, t.Resources(), t.Describe(loadPeriods)}
				if *plot != "" {
					if err := chart.Save(*plot, r.panels()...); err != nil {
						return err
					}
				}
				shown := shownFlavors
				if *format == table.CSV || *format == table.JSON {
					shown = len(t.Flavors)
				}
				return r.table(shown).Write(console.Out, *format)
			}
		},
	}
}

// report turns the description of a trace into a table and plots.
type report struct {
	trace     *trace.Trace
	resources []int
	trace.Description
}

// clock returns a unit of time that suits the trace's length, and that length in it.
func (r report) clock() (name string, unit trace.Time, length float64) {
	const minute, hour, day = 60 * trace.Second, 3600 * trace.Second, 86400 * trace.Second
	span := r.trace.VMs[len(r.trace.VMs)-1].Arrival - r.trace.VMs[0].Arrival
	switch {
	case span >= 3*day:
		name, unit = "days", day
	case span >= 3*hour:
		name, unit = "hours", hour
	default:
		name, unit = "minutes", minute
	}
	return name, unit, float64(span) / float64(unit)
}

func (r report) unit(resource int) string {
	if resource < trace.Extra {
		return trace.UnitNames[resource]
	}
	return r.trace.ResourceName(resource)
}

// label spells out a size, with its extra resources.
func (r report) label(size trace.Vector) string {
	label := evaluation.SizeLabel(size)
	for i, name := range r.trace.Extras {
		if amount := size[trace.Extra+i]; amount > 0 {
			label += fmt.Sprintf(", %g %s", amount.Float(), name)
		}
	}
	return label
}

// groups tells of the trace's terms, if it has any.
func (r report) groups() string {
	if len(r.trace.Terms) < 2 {
		return ""
	}
	groups, limited, labelled := map[string]bool{}, 0, 0
	for _, terms := range r.trace.Terms {
		groups[terms.Group] = true
	}
	for _, vm := range r.trace.VMs {
		terms := &r.trace.Terms[vm.Terms]
		limited += min(terms.Limit, 1)
		labelled += min(len(terms.Accepts), 1)
	}
	count := func(n int) string { return table.Number(float64(n), 0) }
	return fmt.Sprintf("Groups: %s. VMs with a limit: %s. VMs that ask for a label: %s.", count(len(groups)-1), count(limited), count(labelled))
}

func (r report) table(flavors int) *table.Table {
	percentiles := []int{10, 50, 90, 99}
	clock, _, length := r.clock()
	t := &table.Table{
		Title:   fmt.Sprintf("%s: %s VMs in %.1f %s", r.trace.Label(), table.Number(float64(r.All.VMs), 0), length, clock),
		Columns: []table.Column{{Key: "flavour", Header: "flavour"}},
	}
	for _, resource := range r.resources {
		t.Columns = append(t.Columns, table.Column{Key: r.trace.ResourceName(resource)})
	}
	t.Columns = append(t.Columns, table.Column{Key: "vms", Header: "VMs"},
		table.Column{Key: "share", Header: "share", Percent: true, Digits: 1}, table.Column{Key: "never_deleted", Header: "never deleted"})
	for _, p := range percentiles {
		t.Columns = append(t.Columns, table.Column{Key: "lifetime_p" + strconv.Itoa(p), Header: "p" + strconv.Itoa(p)})
	}
	for i, g := range append([]trace.Group{r.All}, r.Flavors[:min(flavors, len(r.Flavors))]...) {
		row := make([]any, 1+len(r.resources), len(t.Columns))
		if row[0] = "all"; i > 0 {
			row[0] = r.label(g.Size)
			for c, resource := range r.resources {
				row[1+c] = g.Size[resource].Float()
			}
		}
		row = append(row, g.VMs, float64(g.VMs)/float64(r.All.VMs), g.VMs-len(g.Lifetimes))
		for _, p := range percentiles {
			row = append(row, nil)
			if len(g.Lifetimes) > 0 {
				row[len(row)-1] = g.Lifetime(p).Seconds()
			}
		}
		t.Add(row...)
	}
	if hidden := len(r.Flavors) - flavors; hidden > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Rarer flavours, which -format csv lists: %d.", hidden))
	}
	t.Notes = append(t.Notes,
		"p10 to p99 are percentiles of the lifetimes of deleted VMs, in seconds.",
		"Peak load: "+r.label(r.Peak)+".")
	for _, p := range lifetime.Measure(r.trace) {
		t.Notes = append(t.Notes, fmt.Sprintf("Which VMs outlive %g h (%.1f%% do) can be told with an AUC of %.2f from the past, and %.2f from the flavour alone; 0.5 is a guess and 1 is certain.",
			p.Age.Seconds()/3600, 100*p.Share, p.ByEstimate, p.ByFlavor))
	}
	if groups := r.groups(); groups != "" {
		t.Notes = append(t.Notes, groups)
	}
	return t
}
