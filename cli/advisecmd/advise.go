// Package advisecmd is the command that says whether a cluster could run on fewer hosts.
package advisecmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/advice"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/table"
)

// exampleSteps is the training where no flag names a cluster or a setting, and nobody should wait long.
const exampleSteps = "12000000"

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "advise",
		Summary: "say whether another scheduler would run your cluster on fewer hosts, and how to switch",
		Example: "vmsched advise\nvmsched advise -config prod/cluster.yaml -out advice\nvmsched advise -trace vms.csv -nodes hosts.csv -current nova-default -out advice",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := command{
				registry: registry,
				config:   cli.NewConfigFlags(flags),
				current:  flags.String("current", "k8s-default", "the `rule` that places VMs now: k8s-default, k8s-most-allocated, nova-default, nova-pack,\nanother rule or a policy file"),
				policy:   flags.String("policy", "", "a policy `file` or run directory to use in place of training one"),
				out:      flags.String("out", "", "the `directory` for the page, the policy and the configs (default: a new runs/advice)"),
				format:   cli.FormatFlag(flags),
			}
			c.config.Shortcut("moves", "env_args.moves", fmt.Sprintf("the `moves` that each request earns in the option with moves (default %g)", advice.DefaultMoves))
			return func(ctx context.Context, console cli.Console, _ []string) error {
				isExample := true
				flags.Visit(func(f *flag.Flag) {
					isExample = isExample && !slices.Contains([]string{"config", "trace", "set"}, f.Name)
				})
				if isExample {
					c.config.Override("set", "train.steps", exampleSteps)
				}
				return c.run(ctx, console)
			}
		},
	}
}

type command struct {
	registry             experiment.Registry
	config               *cli.ConfigFlags
	current, policy, out *string
	format               *table.Format
}

func (c command) run(ctx context.Context, console cli.Console) error {
	q := advice.Question{Registry: c.registry, Current: *c.current, Policy: *c.policy, Dir: *c.out, Log: console.Err}
	if q.Dir == "" {
		q.Dir = unusedName(filepath.Join("runs", "advice"))
	}
	*c.config.Configs = slices.Insert(*c.config.Configs, 0, "fleet")
	c.config.Guard([]string{q.Current, q.Policy}, cli.Output{Flag: "out", Path: q.Dir, Files: advice.Files()})
	var err error
	if q.Config, q.Sim, err = c.config.Load(c.registry, console); err != nil {
		return err
	}
	console.Warn(q.Config.Agent.Notes...)
	if !q.Sim.Trace.Synthetic && hasDefaultHosts(q.Sim) {
		q.Warnings = []string{"No hosts were given, so their size is assumed; list yours with -nodes."}
		console.Warn(q.Warnings...)
	}
	a, err := cli.Interruptible(ctx, func(ctx context.Context) (*advice.Advice, error) { return advice.Advise(ctx, q) })
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("interrupted; the same command with -out %s keeps the training so far (%w)", q.Dir, context.Canceled)
	} else if err != nil {
		return err
	}
	if err := a.Save(); err != nil {
		return err
	}
	t := a.Table()
	if *c.format == table.CSV { // which has no room for the advice
		fmt.Fprintln(console.Err, strings.Join(t.Notes, "\n"))
	}
	if err := t.Write(console.Out, *c.format); err != nil {
		return err
	}
	fmt.Fprintf(console.Err, "\nOpen %s, which says how to switch.\n", filepath.Join(q.Dir, advice.PageFile))
	return nil
}

// hasDefaultHosts reports whether the hosts are those of the built-in config, which suit one public trace.
func hasDefaultHosts(sim *env.Simulator) bool {
	layers, _ := config.Layers([]string{"fleet"}) // a built-in config cannot fail
	plain, _ := config.Load(nil, layers...)
	layout, _ := plain.Cluster.Layout()
	return slices.Equal(layout.Machines, sim.Scenario.Machines)
}

// unusedName returns name, or the first of name-2, name-3, ... that does not exist.
func unusedName(name string) string {
	for path, n := name, 2; ; path, n = fmt.Sprintf("%s-%d", name, n), n+1 {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
	}
}
