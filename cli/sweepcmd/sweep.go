// Package sweepcmd is the command that searches for settings, on this machine or on many.
package sweepcmd

import (
	"context"
	"errors"
	"flag"
	"io"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/natsflags"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/benchmark"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/sweep"
	"github.com/vmsched/vmsched/internal/table"
)

// Command returns the command, which can name what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "sweep",
		Summary: "search for good settings, on this machine or on many",
		Example: `
vmsched sweep -config configs/sweep.yaml -out runs/sweep
vmsched sweep -config configs/sweep.yaml -out runs/sweep -listen :4222
vmsched sweep -benchmark configs/benchmark.yaml -nats nats://127.0.0.1:4222`,
		Commands: []cli.Command{statusCommand},
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{
				registry: registry,
				config:   cli.NewConfigFlags(flags),
				episodes: cli.Repeated(flags, "episodes", "with -benchmark, a CSV `file` of episodes, or SCENARIO=FILE; may be repeated"),
				format:   cli.FormatFlag(flags),
				server:   natsflags.Declare(flags),
			}
			flags.Lookup("config").Usage = "a sweep `file`, or sweep for the built-in example"
			flags.StringVar(&c.benchmark, "benchmark", "", "run this benchmark `file`, as eval does, in place of a sweep")
			flags.StringVar(&c.baseline, "baseline", "", "with -benchmark, pair every policy with the one of this `name` (default: best-fit)")
			flags.StringVar(&c.out, "out", "", "the `directory` of the results; jobs that have finished there are skipped (default: under runs/)")
			flags.StringVar(&c.listen, "listen", "", "start a NATS server for workers on this `address`, such as :4222; with nothing to run, serve until interrupted")
			flags.StringVar(&c.store, "store", "", "the `directory` in which that server keeps its queue (default: nats, under -out or runs/)")
			return c.run
		},
	}
}

type command struct {
	registry                                experiment.Registry
	config                                  *cli.ConfigFlags
	episodes                                *[]string
	format                                  *table.Format
	server                                  *natsflags.Flags
	benchmark, baseline, out, listen, store string
}

func (c *command) check() error {
	switch files := len(*c.config.Configs); {
	case files == 0 && c.benchmark == "" && c.listen == "":
		return errors.New("give a sweep, such as -config configs/sweep.yaml; -h lists the flags")
	case files > 1 || files == 1 && c.benchmark != "":
		return errors.New("give one -config or one -benchmark")
	case (len(*c.episodes) > 0 || c.baseline != "") && c.benchmark == "":
		return errors.New("-episodes and -baseline go with -benchmark; a sweep ranks on the validation split")
	case c.listen != "" && c.server.URL != "":
		return errors.New("give either -nats, to use a server, or -listen, to start one")
	case c.listen != "" && c.server.Creds != "":
		return errors.New("-creds is for an existing server; protect that of -listen with $" + natsflags.TokenVariable + " or -tls-ca")
	case c.listen == "" && c.store != "":
		return errors.New("-store goes with -listen")
	case c.listen == "" && c.server.URL == "" && c.server.Creds+c.server.Cert+c.server.Key+c.server.CA != "":
		return errors.New("credentials go with -nats or -listen")
	}
	return nil
}

func (c *command) run(ctx context.Context, console cli.Console, _ []string) error {
	if err := c.check(); err != nil {
		return err
	}
	ctx, stop := cli.UntilInterrupt(ctx)
	defer stop()
	executor, disconnect, err := c.connect(ctx, console)
	if err != nil {
		return err
	}
	defer disconnect()
	if len(*c.config.Configs) == 0 && c.benchmark == "" {
		<-ctx.Done()
		return nil
	}
	results, err := cli.Interruptible(ctx, func(ctx context.Context) (results, error) { return c.execute(ctx, executor, console.Err) })
	if err != nil && !errors.As(err, new(jobs.Failures)) {
		return err
	}
	return errors.Join(err, results.Write(console.Out, *c.format))
}

type results interface {
	Write(io.Writer, table.Format) error
}

func (c *command) execute(ctx context.Context, executor jobs.Executor, log io.Writer) (results, error) {
	files := *c.config.Configs
	*c.config.Configs = nil // here -config is not one of the layers
	options := benchmark.Options{
		File: c.benchmark, Registry: c.registry, Out: c.out, Executor: executor, Log: log,
		Episodes: *c.episodes, Baseline: c.baseline,
	}
	if c.benchmark != "" {
		options.Traces, options.Nodes = c.config.Take("trace"), c.config.Take("nodes")
	}
	var err error
	if options.Layers, err = c.config.Layers(); err != nil {
		return nil, err
	}
	if c.benchmark != "" {
		return benchmark.Run(ctx, options)
	}
	options.File = files[0]
	return sweep.Run(ctx, options.Options)
}
