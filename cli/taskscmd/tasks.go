// Package taskscmd is the command that simulates tasks on VMs.
package taskscmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/tasks"
)

// Command returns the command, which places VMs with any policy that the registry can name.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "tasks",
		Summary: "simulate tasks on VMs on hosts, as CloudSim does",
		Example: "vmsched tasks -config sjf -set sharing=time -gantt sjf.png",
		Setup: func(flags *flag.FlagSet) cli.Action {
			return command{
				registry: registry,
				configs:  cli.Repeated(flags, "config", "a YAML `file` of hosts, VMs and tasks, or the built-in sjf; if repeated, later ones win"),
				sets:     cli.Repeated(flags, "set", "`KEY=VALUE`, such as broker=fcfs or tasks=tasks.csv, over the configs; may be repeated"),
				policy:   flags.String("policy", "", "what places the VMs: a heuristic's `name`, a policy file or a run directory (default: the config's, or first-fit)"),
				summary:  flags.Bool("summary", false, "print only the summary, as one row"),
				gantt:    flags.String("gantt", "", "draw a Gantt chart into this .png, .svg or .pdf `file`"),
				format:   cli.FormatFlag(flags),
			}.run
		},
	}
}

type command struct {
	registry      experiment.Registry
	configs, sets *[]string
	policy, gantt *string
	summary       *bool
	format        *table.Format
}

func (c command) run(ctx context.Context, console cli.Console, _ []string) error {
	result, err := c.simulate(ctx, console)
	if err != nil {
		return err
	}
	if *c.gantt != "" {
		if err := chart.Save(*c.gantt, result.Gantt()); err != nil {
			return err
		}
	}
	report := result.Table
	if *c.summary {
		report = result.SummaryTable
	}
	t := report()
	if *c.format == table.CSV {
		for _, note := range t.Notes {
			fmt.Fprintln(console.Err, note)
		}
	}
	return t.Write(console.Out, *c.format)
}

func (c command) simulate(ctx context.Context, console cli.Console) (*tasks.Result, error) {
	if len(*c.configs) == 0 {
		return nil, errors.New("give hosts, VMs and tasks, such as -config sjf; -h lists the flags")
	}
	layers, err := config.Layers(*c.configs, *c.sets...)
	if err != nil {
		return nil, err
	}
	if *c.policy != "" {
		layers = append(layers, settings.Flag("-policy", "policy", *c.policy))
	}
	reading := progress.Start(ctx, "reading the hosts, VMs and tasks", 1)
	setup, err := tasks.Load(layers...)
	reading.Close()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat(*c.configs, setup.Files, []string{setup.Policy})
	if err := cli.CheckOutputs(inputs, cli.Output{Flag: "gantt", Path: *c.gantt, Plot: true}); err != nil {
		return nil, err
	}
	console.Warn(setup.Notes...)
	return tasks.RunContext(ctx, &setup.Model, func(sim *env.Simulator) (env.Policy, error) {
		named, err := c.registry.Policies(sim, setup.Policy)
		if err != nil {
			return nil, err
		}
		return named[0].Policy, nil
	})
}
