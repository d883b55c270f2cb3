package sweepcmd

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/natsflags"
	"github.com/vmsched/vmsched/internal/queue"
	"github.com/vmsched/vmsched/internal/table"
)

var statusCommand = cli.Command{
	Name:    "status",
	Summary: "show a server's queue, its workers and how busy they are",
	Example: "vmsched sweep status -nats nats://127.0.0.1:4222",
	Setup: func(flags *flag.FlagSet) cli.Action {
		server, format := natsflags.Declare(flags), cli.FormatFlag(flags)
		return func(ctx context.Context, console cli.Console, _ []string) error {
			conn, err := server.Connect(ctx, console)
			if err != nil {
				return err
			}
			defer conn.Close()
			status, err := conn.Status(ctx)
			if err != nil {
				return err
			}
			if *format == table.JSON {
				return json.NewEncoder(console.Out).Encode(status)
			}
			return statusTable(status).Write(console.Out, *format)
		}
	},
}

func statusTable(status queue.Status) *table.Table {
	t := &table.Table{Title: fmt.Sprintf("Jobs waiting: %d. Jobs taken: %d. Workers: %d.", status.Waiting, status.Taken, len(status.Workers))}
	for _, name := range []string{"worker", "version", "slots", "running", "busy", "done", "failed"} {
		t.Columns = append(t.Columns, table.Column{Key: name, Header: name, Percent: name == "busy"})
	}
	for _, w := range status.Workers {
		t.Add(w.Name, w.Version, w.Slots, w.Running, w.Busy, w.Done, w.Failed)
		if w.Trouble != "" {
			t.Notes = append(t.Notes, fmt.Sprintf("Worker %s cannot run jobs: %s.", w.Name, w.Trouble))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(status.Sweeps)) {
		t.Notes = append(t.Notes, fmt.Sprintf("Unfinished jobs of sweep %s: %d.", id, status.Sweeps[id]))
	}
	return t
}
