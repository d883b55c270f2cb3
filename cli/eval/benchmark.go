package eval

import (
	"context"
	"errors"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment/benchmark"
	"github.com/vmsched/vmsched/experiment/jobs"
)

func (c command) runBenchmark(ctx context.Context, console cli.Console) error {
	if len(*c.config.Configs)+len(*c.policies) > 0 || *c.perEpisode+*c.placements != "" || c.questions.asked() {
		return errors.New("-benchmark names its own configs and policies; it goes only with -trace, -episodes, -set, -out and -format")
	}
	layers, err := c.config.Layers()
	if err != nil {
		return err
	}
	ctx, stop := cli.UntilInterrupt(ctx)
	defer stop()
	results, err := benchmark.Run(ctx, benchmark.Options{
		Options: jobs.Options{File: *c.benchmark, Registry: c.registry, Layers: layers, Out: *c.out, Log: console.Err}, Episodes: *c.episodes,
	})
	if results == nil {
		return err
	}
	return errors.Join(err, results.Write(console.Out, *c.format))
}
