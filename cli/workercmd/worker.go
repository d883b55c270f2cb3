// Package workercmd is the command that trains the jobs of sweeps on other machines.
package workercmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/natsflags"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/sweep/remote"
	"github.com/vmsched/vmsched/internal/queue"
)

const maxSlots = 4096

// Command returns the command, which can train what the registry holds.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "worker",
		Summary: "train the jobs that sweeps put on a NATS server, until interrupted",
		Example: "vmsched worker -nats nats://127.0.0.1:4222",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{registry: registry, server: natsflags.Declare(flags)}
			flags.IntVar(&c.slots, "slots", runtime.GOMAXPROCS(0), "the jobs that run at once")
			flags.StringVar(&c.dir, "dir", "", "a `directory` for the files of running jobs (default: the system's temporary one)")
			flags.DurationVar(&c.wait, "wait", 15*time.Second, "how long to wait for a server that has not started yet")
			return c.run
		},
	}
}

type command struct {
	registry experiment.Registry
	server   *natsflags.Flags
	slots    int
	dir      string
	wait     time.Duration
}

func (c *command) run(ctx context.Context, console cli.Console, _ []string) error {
	if c.slots < 1 || c.slots > maxSlots {
		return fmt.Errorf("-slots must be from 1 to %d", maxSlots)
	}
	ctx, stop := cli.UntilInterrupt(ctx)
	defer stop()
	dir, err := os.MkdirTemp(c.dir, "vmsched-worker-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	conn, err := c.connect(ctx, console)
	if err != nil {
		return err
	}
	defer conn.Close()
	trainer := &remote.Trainer{Registry: c.registry, Dir: dir, Log: log.New(console.Err, "", log.LstdFlags)}
	trainer.Log.Printf("vmsched %s is ready for jobs, %d at a time", vmsched.Version(), c.slots)
	return conn.Work(ctx, c.slots, trainer.Handle)
}

func (c *command) connect(ctx context.Context, console cli.Console) (*queue.Conn, error) {
	deadline := time.Now().Add(c.wait)
	for first := true; ; first = false {
		conn, err := c.server.Connect(ctx, console)
		if !errors.Is(err, nats.ErrNoServers) || time.Now().After(deadline) {
			return conn, err
		}
		if first {
			fmt.Fprintf(console.Err, "no NATS server answers yet; trying for %v\n", c.wait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}
