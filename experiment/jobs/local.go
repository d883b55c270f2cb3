package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
)

// Execute implements Executor on this machine. Jobs side by side, one to a core, waste less than
// one job on all cores; the last ones spread over the cores that fall idle.
func (p *Planner) Execute(ctx context.Context, jobs []Job, out string, done func(Job, error)) error {
	var group errgroup.Group
	group.SetLimit(cmp.Or(p.Slots, runtime.GOMAXPROCS(0)))
	for _, job := range jobs {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err := p.train(ctx, job.Config, filepath.Join(out, job.Name))
			if err == nil || ctx.Err() == nil {
				done(job, err)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// Train quietly runs a config to its end in dir, going on from what an earlier call left there.
func Train(ctx context.Context, registry experiment.Registry, c *config.Config, dir string) error {
	return (&Planner{Registry: registry}).train(ctx, c, dir)
}

func (p *Planner) train(ctx context.Context, c *config.Config, dir string) error {
	sim, err := p.Simulator(c)
	if err == nil {
		_, err = training.Run(ctx, training.Options{Config: c, Sim: sim, Registry: p.Registry, Dir: dir, Resume: true})
	}
	return err
}
