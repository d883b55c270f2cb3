// Package plancmd is the command that plans moves for a cluster as it stands.
package plancmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/planner"
)

// Command returns the command. The registry lets it read any config that train does.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "plan",
		Summary: "write moves that empty PMs, make room for a flavour, or clear PMs for maintenance",
		Example: "vmsched plan -config fleet-azure -state vms.csv -moves 500 -out plan.csv\n" +
			"vmsched plan -config fleet-azure -state vms.csv -moves 500 -for 16x32\n" +
			"vmsched plan -nodes hosts.csv -state vms.csv -drain host-7,host-9",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{registry: registry, config: cli.NewConfigFlags(flags), format: cli.FormatFlag(flags)}
			c.config.Shortcut("state", "cluster_args.state.path", "a CSV `file` with a row for each running VM")
			c.goal.Moves = math.MaxInt
			flags.Func("moves", "the most `moves` that the plan may have (default: no limit)", c.setMoves)
			flags.Func("for", "make room for a `flavour`: CORESxGB or CORESxGBxGPUS, such as 16x32", c.setFlavor)
			c.drain = cli.Repeated(flags, "drain", "clear these `PMs`, given by name or number with commas between")
			flags.Float64Var(&c.goal.Effort, "effort", 1, "search for this many `times` the usual number of steps")
			flags.Uint64Var(&c.goal.Seed, "seed", 0, "the `seed` of the search")
			flags.StringVar(&c.out, "out", "plan.csv", "the CSV `file` to write the moves to")
			return c.run
		},
	}
}

type command struct {
	registry experiment.Registry
	config   *cli.ConfigFlags
	format   *table.Format
	goal     planner.Goal
	drain    *[]string
	out      string
}

func (c *command) setMoves(text string) (err error) {
	if c.goal.Moves, err = strconv.Atoi(text); err != nil || c.goal.Moves < 0 {
		return errors.New("give a whole number, 0 or more")
	}
	return nil
}

func (c *command) setFlavor(text string) error {
	const most = 1e6
	bad, parts := errors.New("write cores and GB like 16x32, or with GPUs like 16x32x1"), strings.Split(strings.ToLower(text), "x")
	if len(parts) < 2 || len(parts) > 3 {
		return bad
	}
	c.goal.For = trace.Vector{}
	for resource, part := range parts {
		amount, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !(amount >= 0 && amount <= most) {
			return bad
		}
		c.goal.For[resource] = trace.Amount(amount)
	}
	if c.goal.For[trace.CPU]+c.goal.For[trace.Mem] == 0 {
		return errors.New("a flavour needs some cores or memory")
	}
	return nil
}

func (c *command) run(ctx context.Context, console cli.Console, _ []string) error {
	switch {
	case c.out == "":
		return errors.New("-out needs the name of a file")
	case !(c.goal.Effort > 0):
		return errors.New("-effort must be above 0")
	case c.goal.For != trace.Vector{} && len(*c.drain) > 0:
		return errors.New("give -for or -drain, not both")
	}
	r, err := c.read(console)
	if err != nil {
		return err
	}
	console.Warn(r.faults()...)
	if r.plan, err = planner.Search(ctx, r.cluster, c.goal); err != nil {
		return err
	}
	if err := r.moves().Save(c.out, table.CSV); err != nil {
		return err
	}
	summary := r.summary()
	summary.Notes = append(summary.Notes, fmt.Sprintf("The moves are in %s, in the order in which to make them.", c.out))
	if *c.format == table.CSV {
		console.Warn(r.stuck()...)
	}
	if err := summary.Write(console.Out, *c.format); err != nil {
		return err
	}
	if stuck := len(r.plan.Stuck); stuck > 0 {
		return fmt.Errorf("the plan does not clear the PMs: it leaves %d of their %d VMs", stuck, stuck+r.plan.After)
	}
	return nil
}

// read returns a report that has the state, and completes the goal.
func (c *command) read(console cli.Console) (*report, error) {
	c.config.Guard(nil, cli.Output{Flag: "out", Path: c.out})
	_, state, err := c.config.LoadState(c.registry, console)
	if err != nil {
		return nil, err
	}
	for _, list := range *c.drain {
		pms, err := state.FindPMs(strings.Split(strings.ReplaceAll(list, ", ", ","), ","))
		if err != nil {
			return nil, fmt.Errorf("-drain: %w", err)
		}
		c.goal.Drain = append(c.goal.Drain, pms...)
	}
	cluster, err := state.Cluster()
	return &report{state: state, cluster: cluster}, err
}
