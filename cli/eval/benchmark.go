package eval

import (
	"context"
	"errors"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment/benchmark"
)

func (c command) runBenchmark(ctx context.Context, console cli.Console) error {
	if len(*c.config.Configs)+len(*c.policies) > 0 || *c.perEpisode+*c.placements != "" || c.questions.asked() {
		return errors.New("-benchmark names its own configs and policies; it goes only with -trace, -nodes, -episodes, -set, -baseline, -out and -format")
	}
	options := benchmark.Options{
		File: *c.benchmark, Registry: c.registry, Out: *c.out, Log: console.Err,
		Episodes: *c.episodes, Traces: c.config.Take("trace"), Nodes: c.config.Take("nodes"), Baseline: *c.baseline,
	}
	var err error
	if options.Layers, err = c.config.Layers(); err != nil {
		return err
	}
	results, err := cli.Interruptible(ctx, func(ctx context.Context) (*benchmark.Results, error) { return benchmark.Run(ctx, options) })
	if results == nil {
		return err
	}
	return errors.Join(err, results.Write(console.Out, *c.format))
}
