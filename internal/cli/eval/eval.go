// Package eval is the command that compares policies.
package eval

import (
	"context"
	"flag"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/table"
	"github.com/vmsched/vmsched/internal/cli"
)

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "eval",
		Summary: "compare heuristics and trained policies on the same episodes",
		Example: "vmsched eval -config recovering -policy pack-balance -policy runs/recovering-schedq-1",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := command{
				registry:   registry,
				config:     cli.NewConfigFlags(flags),
				policies:   cli.Repeated(flags, "policy", "a heuristic's `name`, a policy file or a run directory; may be repeated (default: every heuristic)"),
				perEpisode: flags.String("per-episode", "", "write a row for each policy and episode to this CSV `file`"),
				format:     cli.FormatFlag(flags),
				questions:  newQuestions(flags),
			}
			c.config.Shortcut("episodes", "eval.file", "a CSV `file` with a start column and, optionally, requests (default: the test split)")
			return c.run
		},
	}
}

type command struct {
	registry   experiment.Registry
	config     *cli.ConfigFlags
	policies   *[]string
	perEpisode *string
	format     *table.Format
	questions  *questions
}

func (c command) run(_ context.Context, console cli.Console, _ []string) error {
	settings, sim, err := c.config.Load(c.registry, console)
	if err != nil {
		return err
	}
	policies, err := c.registry.Policies(sim, *c.policies...)
	if err != nil {
		return err
	}
	if c.questions.asked() {
		return c.answer(console, settings, sim, policies)
	}
	suite, err := evaluation.Select(sim, settings.Eval)
	if err != nil {
		return err
	}
	report, err := evaluation.Compare(sim, suite, policies...)
	if err != nil {
		return err
	}
	if err := c.report(console, settings, report); err != nil || *c.perEpisode == "" {
		return err
	}
	return report.PerEpisode().Save(*c.perEpisode, table.CSV)
}
