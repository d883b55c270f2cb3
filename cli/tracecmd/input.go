package tracecmd

import (
	"context"
	"errors"
	"flag"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
)

// input is the trace that the flags and an argument name, as train and eval would read it.
type input struct {
	flags    *flag.FlagSet
	config   *cli.ConfigFlags
	registry experiment.Registry
}

func inputFlags(flags *flag.FlagSet, registry experiment.Registry) input {
	return input{flags, cli.NewConfigFlags(flags), registry}
}

func (in input) read(ctx context.Context, console cli.Console, args []string, orSynthetic bool) (*trace.Trace, error) {
	if len(args) > 1 {
		return nil, errors.New("name one trace at a time")
	}
	for _, path := range args {
		if err := in.flags.Set("trace", path); err != nil {
			return nil, err
		}
	}
	c, err := in.config.Config(in.registry)
	if err != nil {
		return nil, err
	}
	if c.Trace.Path == "" && !orSynthetic {
		return nil, errors.New("name a trace")
	}
	t, err := c.Trace.ReadContext(ctx)
	if err != nil {
		return nil, err
	}
	in.config.Tell(console, append(c.Cluster.Readings(), t.Reading())...)
	return t.Overlay(c.Trace.Load)
}
