// Package eval is the command that compares policies.
package eval

import (
	"context"
	"errors"
	"flag"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/table"
)

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "eval",
		Summary: "compare heuristics and trained policies on the same episodes",
		Example: "vmsched eval -config recovering -policy pack-balance -policy runs/recovering-ppo-1\nvmsched eval -benchmark benchmark-quick",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := command{
				registry:   registry,
				config:     cli.NewConfigFlags(flags),
				policies:   cli.Repeated(flags, "policy", "a heuristic's `name`, a policy file or a run directory; may be repeated (default: every heuristic)"),
				baseline:   flags.String("baseline", "", "pair every policy with the one of this `name`, as -policy or a benchmark gives it (default: best-fit)"),
				perEpisode: flags.String("per-episode", "", "write a row for each policy and episode to this CSV `file`"),
				placements: flags.String("placements", "", "write a row for each decision of each policy to this CSV `file`"),
				episodes:   cli.Repeated(flags, "episodes", "a CSV `file` with a start column and, optionally, requests (default: the test split);\nwith -benchmark, also SCENARIO=FILE"),
				benchmark:  flags.String("benchmark", "", "train and compare all that a benchmark `file` lists, skipping finished runs"),
				out:        flags.String("out", "", "the `directory` of a benchmark (default: runs/BENCHMARK-TRACE)"),
				format:     cli.FormatFlag(flags),
				questions:  newQuestions(flags),
			}
			c.config.Shortcut("state", "cluster_args.state.path", "in a fleet, a CSV `file` of the VMs that are running before the window")
			return c.run
		},
	}
}

type command struct {
	registry   experiment.Registry
	config     *cli.ConfigFlags
	policies   *[]string
	baseline   *string
	perEpisode *string
	placements *string
	episodes   *[]string
	benchmark  *string
	out        *string
	format     *table.Format
	questions  *questions
}

func (c command) run(ctx context.Context, console cli.Console, _ []string) error {
	switch {
	case *c.benchmark != "":
		return c.runBenchmark(ctx, console)
	case *c.out != "" || len(*c.episodes) > 1:
		return errors.New("-out and a second -episodes go only with -benchmark")
	case *c.baseline != "" && (c.questions.asked() || c.questions.byFlavor):
		return errors.New("-baseline goes only with the usual table or -benchmark")
	case len(*c.episodes) == 1:
		c.config.Override("episodes", "eval.file", (*c.episodes)[0])
	}
	c.config.Guard(append([]string{*c.baseline}, *c.policies...),
		cli.Output{Flag: "per-episode", Path: *c.perEpisode}, cli.Output{Flag: "placements", Path: *c.placements},
		cli.Output{Flag: "plot", Path: c.questions.plot, Plot: true})
	settings, sim, err := c.config.Load(c.registry, console)
	if err != nil {
		return err
	}
	policies, err := c.registry.Policies(sim, *c.policies...)
	if err != nil {
		return err
	}
	if c.questions.asked() {
		return c.answer(ctx, console, settings, sim, policies)
	}
	if c.questions.byFlavor && !hasFlavorTable(sim) {
		return errors.New("-by-flavor needs a scenario that rejects VMs as they come, such as -config rejecting")
	}
	suite, err := evaluation.Select(sim, settings, c.registry)
	if err != nil {
		return err
	}
	report, err := evaluation.CompareAgainst(ctx, sim, suite, c.registry, *c.baseline, policies...)
	if err != nil {
		return err
	}
	if err := c.report(console, settings, report); err != nil {
		return err
	}
	return c.saveRecords(ctx, report)
}

// saveRecords writes the files that -per-episode and -placements name.
func (c command) saveRecords(ctx context.Context, report *evaluation.Report) error {
	if *c.perEpisode != "" {
		if err := report.PerEpisode().Save(*c.perEpisode, table.CSV); err != nil {
			return err
		}
	}
	if *c.placements == "" {
		return nil
	}
	placements, err := report.Placements(ctx)
	if err != nil {
		return err
	}
	return placements.Save(*c.placements, table.CSV)
}
