// Package tracecmd is `vmsched trace`: it describes, converts, synthesises and fetches traces.
package tracecmd

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/settings"
)

// Command returns the group of trace commands. The registry lets them read any config that train can.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:     "trace",
		Summary:  "describe, convert, synthesise and fetch traces",
		Example:  "vmsched trace stats -plot trace.png requests.csv",
		Commands: []cli.Command{stats(registry), convert(registry), synth, fetch},
	}
}

var fetch = cli.Command{
	Name:    "fetch",
	Summary: "download a public trace, node list or list of episodes, for use by name; with no name, list them",
	Args:    "[NAME]",
	Example: "vmsched trace fetch huawei-east-1-lt",
	Setup:   func(*flag.FlagSet) cli.Action { return runFetch },
}

func runFetch(ctx context.Context, console cli.Console, args []string) error {
	if len(args) > 1 {
		return errors.New("name one trace at a time")
	}
	var names []string
	for _, e := range catalog.Entries {
		names = append(names, e.Name)
		if len(args) == 0 {
			fmt.Fprintf(console.Out, "%-23s %s\n", e.Name, e.About)
		}
	}
	if len(args) == 0 {
		return nil
	}
	e, known := catalog.Find(args[0])
	if !known {
		return settings.Unknown("trace", args[0], names)
	}
	fmt.Fprintf(console.Err, "%s: %s\nCredit:  %s\nLicence: %s\nSource:  %s\n", e.Name, e.About, e.Credit, e.Licence, e.URL)
	path, err := e.Fetch(ctx, console.Err)
	if err != nil {
		return err
	}
	fmt.Fprintf(console.Err, "The checksum is right. Use it with -%s %s\n", cmp.Or(e.Flag, "trace"), e.Name)
	fmt.Fprintln(console.Out, path)
	return nil
}
