package tracecmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/settings"
)

func convert(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "convert",
		Summary: "write a trace as clean CSV, in either layout",
		Args:    "[FILE_OR_NAME]",
		Example: "vmsched trace convert -layout events -out events.csv requests.csv",
		Setup: func(flags *flag.FlagSet) cli.Action {
			in, out := inputFlags(flags, registry), outputFlags(flags)
			return func(ctx context.Context, console cli.Console, args []string) error {
				in.config.Guard(nil, out.file())
				return out.write(console, func() (*trace.Trace, error) { return in.read(ctx, console, args, false) })
			}
		},
	}
}

var synth = cli.Command{
	Name:    "synth",
	Summary: "write a synthetic trace with the shape of Huawei-East-1",
	Example: "vmsched trace synth -seed 7 -vms 1000000 -out synthetic.csv.gz",
	Setup: func(flags *flag.FlagSet) cli.Action {
		seed := flags.Uint64("seed", 1, "the random `seed`")
		vms := flags.Int("vms", trace.SyntheticVMs, "the `number` of VMs")
		var recipe trace.Recipe
		flags.IntVar(&recipe.Groups, "groups", 0, "the `number` of groups, each with its own habit of lifetimes")
		flags.IntVar(&recipe.Running, "running", 0, "the `number` of VMs that are already running at time 0")
		flags.BoolVar(&recipe.Pods, "pods", false, "make pods for a GPU cluster in place of VMs")
		out := outputFlags(flags)
		return func(_ context.Context, console cli.Console, _ []string) error {
			if *vms < 1 || *vms > trace.MaxVMs {
				return fmt.Errorf("-vms is %d; it must be from 1 to %d", *vms, trace.MaxVMs)
			}
			if min(recipe.Groups, recipe.Running) < 0 {
				return errors.New("-groups and -running cannot be negative")
			}
			if err := cli.CheckOutputs(nil, out.file()); err != nil {
				return err
			}
			return out.write(console, func() (*trace.Trace, error) { return recipe.Synthesize(*seed, *vms), nil })
		}
	},
}

// output is where and how a command writes a trace.
type output struct {
	path, layout string
	force        bool
}

func outputFlags(flags *flag.FlagSet) *output {
	o := new(output)
	flags.StringVar(&o.path, "out", "", "the `file` to write, gzipped if it ends in .gz (default standard output)")
	flags.StringVar(&o.layout, "layout", string(trace.RowForm), "the `layout`: rows (one for each VM) or events")
	flags.BoolVar(&o.force, "force", false, "replace the file if it exists")
	return o
}

func (o *output) file() cli.Output { return cli.Output{Flag: "out", Path: o.path} }

// write checks the flags before it spends time on build.
func (o *output) write(console cli.Console, build func() (*trace.Trace, error)) error {
	form := trace.Form(o.layout)
	if form != trace.RowForm && form != trace.EventForm {
		return settings.Unknown("layout", o.layout, []string{string(trace.RowForm), string(trace.EventForm)})
	}
	if info, err := os.Stat(o.path); err == nil && info.Mode().IsRegular() && !o.force {
		return fmt.Errorf("%s exists; -force replaces it", o.path)
	}
	t, err := build()
	if err != nil {
		return err
	}
	console.Warn(t.Losses(form)...)
	if o.path == "" {
		return t.Write(console.Out, form)
	}
	return atomicfile.Stream(o.path, func(w io.Writer) error {
		if !strings.HasSuffix(o.path, ".gz") {
			return t.Write(w, form)
		}
		zipped := gzip.NewWriter(w)
		if err := t.Write(zipped, form); err != nil {
			return err
		}
		return zipped.Close()
	})
}
