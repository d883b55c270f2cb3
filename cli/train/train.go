// Package train is the command that trains a policy.
package train

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/policy"
)

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "train",
		Summary: "train a policy, and compare it with the heuristics",
		Example: "vmsched train -config recovering -agent ppo -seed 2\nvmsched train -resume -out runs/recovering-ppo-2",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := command{
				registry: registry,
				config:   cli.NewConfigFlags(flags),
				out:      flags.String("out", "", "the run `directory` (default: a new runs/SCENARIO-AGENT-SEED)"),
				resume:   flags.Bool("resume", false, "continue the run that -out names"),
				format:   cli.FormatFlag(flags),
			}
			var names []string
			for _, algorithm := range registry.Algorithms {
				names = append(names, algorithm.Name)
			}
			c.config.Shortcut("agent", "agent.name", "the learner's `name`: "+strings.Join(names, ", "))
			c.config.Shortcut("seed", "train.seed", "the `number` that seeds the run")
			c.config.Shortcut("init", "train.init", "a policy `file` or run directory to start from")
			return c.run
		},
	}
}

type command struct {
	registry experiment.Registry
	config   *cli.ConfigFlags
	out      *string
	resume   *bool
	format   *table.Format
}

func (c command) run(ctx context.Context, console cli.Console, _ []string) error {
	if *c.resume && *c.out == "" {
		return errors.New("-resume needs -out, the directory of the run")
	}
	if *c.resume && len(*c.config.Configs) == 0 {
		*c.config.Configs = []string{filepath.Join(*c.out, training.ConfigFile)}
	}
	if *c.resume {
		c.config.Inherited = training.Inherited(c.registry, *c.out)
	}
	settings, sim, err := c.config.Load(c.registry, console)
	if err != nil {
		return err
	}
	console.Warn(settings.Agent.Notes...)
	suite, err := evaluation.Select(sim, settings, c.registry)
	if err != nil {
		return err
	}
	summary, err := cli.Interruptible(ctx, func(ctx context.Context) (*training.Summary, error) {
		return training.Run(ctx, training.Options{Config: settings, Sim: sim, Registry: c.registry, Dir: *c.out, Resume: *c.resume, Log: console.Err})
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(console.Err, "%s steps in %.1f s; the exported policy, from step %s, is %s\n\n", table.Number(float64(summary.Steps), 0),
		summary.Seconds, table.Number(float64(summary.BestSteps), 0), filepath.Join(summary.Dir, experiment.PolicyFile))

	rivals, err := training.NewRivals(sim, c.registry, settings.Train.Compare)
	if err != nil {
		return err
	}
	trained := experiment.Named{Name: summary.Agent}
	if summary.BestSteps == 0 {
		trained.Name += " (step 0)"
	}
	if trained.Policy, err = policy.Load(experiment.PolicyPath(summary.Dir)); err != nil {
		return err
	}
	report, err := rivals.Compare(ctx, sim, suite, trained)
	if err != nil {
		return err
	}
	verdict := report.Verdict(report.Results[len(report.Results)-1], report.Results[report.Best(evaluation.IsRule)])
	return console.Report(report, settings, *c.format, verdict)
}
