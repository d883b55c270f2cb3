// Package gymcmd is the command that the Python package runs as its child.
package gymcmd

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/gym"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/table"
)

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "gym",
		Summary: "run environments for the Python package, which starts this command itself",
		Example: `python -c 'import gymnasium, vmsched; print(gymnasium.make("vmsched/Fading-v0").reset())'`,
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{registry: registry, config: cli.NewConfigFlags(flags)}
			flags.StringVar(&c.options.Observation, "observation", "raw", "what an agent sees: raw or features")
			flags.StringVar(&c.options.Illegal, "illegal", "raise", "what an illegal action does: raise an error, or take the nearest legal one")
			flags.IntVar(&c.options.MaxPMs, "max-pms", 0, "the PMs that the spaces have room for, where a cluster grows (default: twice first-fit's most)")
			flags.BoolVar(&c.options.Cards, "cards", false, "let an action name a GPU card too")
			flags.IntVar(&c.envs, "envs", 1, "the number of environments")
			flags.StringVar(&c.reward, "reward", "", "the reward's `name` (default: placement where the objective is allocations, else risk)")
			flags.StringVar(&c.split, "split", "train", "where episodes are drawn from: train, validation or test")
			flags.StringVar(&c.baseline, "baseline", "", "the `policy` that a comparison takes differences from (default: best-fit)")
			c.callers = cli.Repeated(flags, "caller", "compare the client's policy of this `name`, in place of running environments; may be repeated")
			c.policies = cli.Repeated(flags, "policy", "a `policy` to compare it with, as in eval; may be repeated (default: every heuristic)")
			return c.run
		},
	}
}

type command struct {
	registry          experiment.Registry
	config            *cli.ConfigFlags
	options           gym.Options
	envs              int
	reward, split     string
	baseline          string
	callers, policies *[]string
}

func (c *command) run(ctx context.Context, console cli.Console, _ []string) error {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("the Python package starts this command itself; docs/python.md says how to use it")
	}
	go exitWithParent(os.Getppid())
	conn, err := gym.Greet(os.Stdin, console.Out)
	if err != nil {
		return err
	}
	if err := c.serve(ctx, conn); err != nil {
		return conn.Fail(err)
	}
	return nil
}

// exitWithParent ends the process once its parent has gone. The end of the input is not enough: the
// process may be busy, and a fork of the parent may hold the pipe open.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(250 * time.Millisecond)
	}
	os.Exit(1)
}

func (c *command) serve(ctx context.Context, conn *gym.Conn) error {
	cfg, sim, warnings, err := c.load()
	if err != nil {
		return err
	}
	view, err := gym.NewView(sim, cfg, c.options)
	if err != nil {
		return err
	}
	if len(*c.callers) > 0 {
		callers, err := view.NewCallers(conn, *c.callers, warnings)
		if err != nil {
			return err
		}
		report, err := callers.Play(func() (*evaluation.Report, error) { return c.compare(ctx, cfg, sim, callers.Policies) })
		if err != nil {
			return err
		}
		return send(conn, report, cfg)
	}
	if c.reward == "" && sim.Traits.Stops {
		c.reward = "placement"
	}
	reward := c.registry.Rewards[cmp.Or(c.reward, "risk")]
	if reward == nil {
		return settings.Unknown("reward", c.reward, slices.Sorted(maps.Keys(c.registry.Rewards)))
	}
	episodes, err := gym.NewEpisodes(sim, cfg, c.registry, c.split)
	if err != nil {
		return err
	}
	return view.Serve(conn, c.envs, episodes, reward, warnings)
}

// load returns the config and its simulator, with the warnings that other commands print.
func (c *command) load() (cfg *config.Config, sim *env.Simulator, warnings []string, err error) {
	var printed strings.Builder
	cfg, sim, err = c.config.Load(c.registry, cli.Console{Err: &printed})
	for line := range strings.Lines(printed.String()) {
		warnings = append(warnings, strings.TrimSpace(strings.TrimPrefix(line, "warning:")))
	}
	return cfg, sim, warnings, err
}

func (c *command) compare(ctx context.Context, cfg *config.Config, sim *env.Simulator, callers []experiment.Named) (*evaluation.Report, error) {
	rivals, err := c.registry.Policies(sim, *c.policies...)
	if err != nil {
		return nil, err
	}
	suite, err := evaluation.Select(sim, cfg, c.registry)
	if err != nil {
		return nil, err
	}
	return evaluation.CompareAgainst(ctx, sim, suite, c.registry, c.baseline, slices.Concat(rivals, callers)...)
}

// send gives the client eval's table in every format, and the table of episodes as JSON.
func send(conn *gym.Conn, report *evaluation.Report, cfg *config.Config) error {
	var text strings.Builder
	err := report.PerEpisode().Write(&text, table.JSON)
	tables := map[string]string{"episodes": text.String()}
	for _, format := range []table.Format{table.Text, table.Markdown, table.CSV, table.JSON, table.LaTeX} {
		text.Reset()
		err = errors.Join(err, cli.Console{Out: &text, Err: io.Discard}.Report(report, cfg, format))
		tables[string(format)] = text.String()
	}
	if err != nil {
		return err
	}
	return conn.Report(tables)
}
