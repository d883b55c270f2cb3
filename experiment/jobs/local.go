package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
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
			err := p.train(ctx, job, filepath.Join(out, job.Name))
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
	return (&Planner{Registry: registry}).train(ctx, Job{Config: c}, dir)
}

func (p *Planner) train(ctx context.Context, job Job, dir string) error {
	sim, err := p.Simulator(job.Config)
	if err != nil {
		return err
	}
	options := training.Options{Config: job.Config, Sim: sim, Registry: p.Registry, Dir: dir, Resume: true, Advance: job.advance}
	if _, err = training.Run(ctx, options); !errors.Is(err, training.ErrCheckpoint) {
		return err
	}
	aside := dir + ".damaged"
	if p.Log != nil {
		fmt.Fprintf(p.Log, "warning: %v; the job begins again, and its files go to %s\n", err, aside)
	}
	if err := cmp.Or(os.RemoveAll(aside), atomicfile.Rename(dir, aside)); err != nil {
		return err
	}
	_, err = training.Run(ctx, options)
	return err
}
