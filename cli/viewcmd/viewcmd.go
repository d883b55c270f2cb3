// Package viewcmd is the command that shows episodes and training runs in a browser.
package viewcmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/view"
)

const worst = "worst" // a value of -start

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "view",
		Summary: "replay an episode under one or more policies, show a plan, or compare training runs, in a browser",
		Args:    "[RUNS_DIRECTORY]...",
		Example: "vmsched view -config recovering -policy pack-balance -policy best-fit -out page.html\n" +
			"vmsched view -config fleet -policy first-fit -policy best-fit\n" +
			"vmsched view -config fleet -state vms.csv -plan plan.csv\nvmsched view runs/",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{registry: registry, flags: flags, config: cli.NewConfigFlags(flags)}
			c.policies = cli.Repeated(flags, "policy", "a heuristic's `name`, a policy file or a run directory; may be repeated")
			c.config.Shortcut("episodes", "eval.file", "a CSV `file` of the episodes to show the spread over (default: the test split)")
			c.config.Shortcut("state", "cluster_args.state.path", "a CSV `file` of running VMs: the past of a fleet's window, or the cluster that -plan changes")
			flags.StringVar(&c.plan, "plan", "", "show the cluster of -state before and after the moves in this CSV `file`")
			flags.Func("start", "the `number` of the episode's first VM, or \"worst\" for the first policy's worst episode (default: the first episode)", c.setStart)
			flags.BoolVar(&c.noSpread, "no-spread", false, "play only the one episode")
			flags.BoolVar(&c.fullSpread, "full-spread", false, "play every episode for the spread (default: a sample, where they are long and the cluster is large)")
			flags.StringVar(&c.out, "out", "", "write the page to this `file` instead of serving it")
			flags.IntVar(&c.port, "port", 0, "the loopback `port` to serve on (default: any free one)")
			return c.run
		},
	}
}

type command struct {
	registry   experiment.Registry
	flags      *flag.FlagSet
	config     *cli.ConfigFlags
	policies   *[]string
	start      *int // nil unless -start is a number
	worst      bool
	noSpread   bool
	fullSpread bool
	plan       string
	out        string
	port       int
}

func (c *command) setStart(value string) error {
	c.start, c.worst = nil, value == worst
	if c.worst {
		return nil
	}
	start, err := strconv.Atoi(value)
	if err != nil {
		return fmt.Errorf("want the number of a VM, or %q", worst)
	}
	c.start = &start
	return nil
}

func (c *command) run(ctx context.Context, console cli.Console, directories []string) error {
	switch {
	case c.out != "" && c.port != 0:
		return errors.New("-out writes a file and -port serves the page; give one of them")
	case c.worst && c.noSpread:
		return errors.New("-start worst needs the spread; leave out -no-spread")
	case c.fullSpread && c.noSpread:
		return errors.New("give -full-spread or -no-spread, not both")
	case len(directories) > 0:
		return c.showRuns(ctx, console, directories)
	case c.plan != "":
		return c.showPlan(ctx, console)
	case len(*c.policies) == 0:
		return errors.New("name a policy to replay with -policy, a plan with -plan, or a directory of runs to compare; -h has examples")
	}
	return c.showEpisode(ctx, console)
}

func (c *command) showRuns(ctx context.Context, console cli.Console, directories []string) (err error) {
	c.flags.Visit(func(f *flag.Flag) {
		if f.Name != "out" && f.Name != "port" {
			err = fmt.Errorf("-%s is for replaying an episode, but %q asks to compare runs; to replay a run, put -policy before it", f.Name, directories[0])
		}
	})
	if err != nil {
		return err
	}
	if err := cli.CheckOutputs(directories, cli.Output{Flag: "out", Path: c.out}); err != nil {
		return err
	}
	runs, err := view.NewRuns(directories...)
	if err != nil {
		return err
	}
	return c.deliver(ctx, console, runs.WritePage, runs.Handler())
}

func (c *command) showPlan(ctx context.Context, console cli.Console) (err error) {
	c.flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"policy", "episodes", "start", "no-spread", "full-spread"}, f.Name) {
			err = fmt.Errorf("-%s is for replaying an episode, and does not go with -plan", f.Name)
		}
	})
	if err != nil {
		return err
	}
	c.config.Guard([]string{c.plan}, cli.Output{Flag: "out", Path: c.out})
	settings, state, err := c.config.LoadState(c.registry, console)
	if err != nil {
		return err
	}
	plan, err := view.NewPlan(state, settings.Trace.ExtraNames(), c.plan)
	if err != nil {
		return err
	}
	return c.deliver(ctx, console, plan.WritePage, plan.Handler())
}

func (c *command) showEpisode(ctx context.Context, console cli.Console) error {
	c.config.Guard(*c.policies, cli.Output{Flag: "out", Path: c.out})
	settings, sim, err := c.config.Load(c.registry, console)
	if err != nil {
		return err
	}
	policies, err := c.registry.Policies(sim, *c.policies...)
	if err != nil {
		return err
	}
	// A trace that is too short or too light to evaluate on can still be replayed.
	suite, err := evaluation.Select(sim, settings, c.registry)
	if err != nil && (settings.Eval.File != "" || c.worst || hasPast(settings)) {
		return err
	} else if err != nil && !c.noSpread {
		console.Warn("the page has no spread of results: " + err.Error())
	}
	replay := view.NewReplay(sim, suite, policies)
	replay.Notes = append(replay.Notes, cli.PriceNotes(settings, sim)...)
	var episode env.Episode
	if c.start != nil {
		episode = replay.EpisodeAt(*c.start, 0)
	} else if len(suite.Episodes) > 0 {
		episode = suite.Episodes[0]
	}
	if _, err := sim.NewEnv(nil).Reset(episode); err != nil {
		return fmt.Errorf("-start: %w", err)
	}
	if len(suite.Episodes) > 1 && !c.noSpread {
		if err := replay.AddSpread(ctx, c.fullSpread || c.worst || suite.Chosen); err != nil {
			return err
		}
		if c.worst {
			episode = replay.Worst()
		}
	}
	if err := replay.Open(ctx, episode); err != nil {
		return err
	}
	return c.deliver(ctx, console, func(w io.Writer) error { return replay.WritePage(ctx, w) }, replay.Handler())
}

// deliver writes the page to -out, or else serves it until Ctrl-C.
func (c *command) deliver(ctx context.Context, console cli.Console, write func(io.Writer) error, handler http.Handler) error {
	if c.out != "" {
		if err := atomicfile.Stream(c.out, write); err != nil {
			return err
		}
		fmt.Fprintln(console.Err, "Wrote", c.out)
		return nil
	}
	ctx, stop := cli.UntilInterrupt(ctx)
	defer stop()
	return view.Serve(ctx, c.port, handler, func(address string) {
		fmt.Fprintln(console.Out, address)
		fmt.Fprintln(console.Err, "Open that address in a browser. Ctrl-C stops the server.")
	})
}

// hasPast reports whether a config asks for episodes that do not begin with an empty cluster.
func hasPast(settings *config.Config) bool {
	return settings.Eval.Past != "" || settings.Cluster.State != nil && settings.Cluster.State.Path != ""
}
