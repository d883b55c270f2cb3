package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/table"
)

// FormatFlag declares -format.
func FormatFlag(flags *flag.FlagSet) *table.Format {
	format := table.Text
	flags.Var(&format, "format", "the table's `format`: text, markdown, csv, json or latex")
	return &format
}

// ConfigFlags holds the flags that make up a config.
type ConfigFlags struct {
	Configs *[]string
	// Inherited overrules the configs, and gives way to the other flags.
	Inherited []settings.Layer

	flags     *flag.FlagSet
	sets      *[]string
	shortcuts []shortcut
	columns   *bool
	inputs    []string
	outputs   []Output
}

// shortcut is the use of a flag that sets one key.
type shortcut struct{ flag, key, value string }

// NewConfigFlags declares -config, -set, -trace, -nodes and -columns.
func NewConfigFlags(flags *flag.FlagSet) *ConfigFlags {
	f := &ConfigFlags{
		flags:   flags,
		Configs: Repeated(flags, "config", "a YAML `file`, or a built-in name such as fading; if repeated, later ones win"),
		sets:    Repeated(flags, "set", "`KEY=VALUE`, such as cluster_args.N=20, over the configs; may be repeated"),
	}
	f.Shortcut("trace", "trace.path", "a CSV `file` of requests, or the name of a fetched trace (default: synthetic)")
	f.Shortcut("nodes", "cluster_args.nodes.path", "a `file` with a row for each PM, or the name of a fetched one")
	f.columns = flags.Bool("columns", false, "say which column of each file is taken for what, and which are left")
	return f
}

// Shortcut declares a flag that sets one key, over every -set.
func (f *ConfigFlags) Shortcut(name, key, usage string) {
	f.flags.Func(name, usage, func(value string) error {
		f.Override(name, key, value)
		return nil
	})
}

// Override sets a key, over every -set, on behalf of the named flag.
func (f *ConfigFlags) Override(name, key, value string) {
	f.shortcuts = append(f.shortcuts, shortcut{name, key, value})
}

// Take returns the values of a flag that Shortcut declared, for the caller to apply in place of Layers.
func (f *ConfigFlags) Take(name string) (values []string) {
	for _, s := range f.shortcuts {
		if s.flag == name {
			values = append(values, s.value)
		}
	}
	f.shortcuts = slices.DeleteFunc(f.shortcuts, func(s shortcut) bool { return s.flag == name })
	return values
}

// Layers returns what the flags set, the configs first.
func (f *ConfigFlags) Layers() ([]settings.Layer, error) {
	layers, err := config.Layers(*f.Configs, *f.sets...)
	if err != nil {
		return nil, err
	}
	layers = slices.Insert(layers, len(*f.Configs), f.Inherited...)
	for _, s := range f.shortcuts {
		layers = append(layers, settings.Flag("-"+s.flag, s.key, s.value))
	}
	return layers, nil
}

// Config returns the config, if the outputs given to [ConfigFlags.Guard] pass their check.
func (f *ConfigFlags) Config(registry experiment.Registry) (*config.Config, error) {
	layers, err := f.Layers()
	if err != nil {
		return nil, err
	}
	c, err := config.Load(registry.Algorithms, layers...)
	if err != nil {
		return nil, err
	}
	return c, CheckOutputs(f.Inputs(c, f.inputs), f.outputs...)
}

// largeTrace is the number of VMs from which a trace is most of the memory.
const largeTrace = 2_000_000

// Load returns the config and its simulator, and prints the warnings about the trace.
func (f *ConfigFlags) Load(registry experiment.Registry, console Console) (*config.Config, *env.Simulator, error) {
	if len(*f.Configs) == 0 {
		return nil, nil, errors.New("give a scenario, such as -config fading; -h lists the flags")
	}
	c, err := f.Config(registry)
	if err != nil {
		return nil, nil, err
	}
	ctx := progress.To(context.Background(), console.Err)
	t, err := c.Trace.ReadContext(ctx)
	if err != nil {
		return nil, nil, err
	}
	bar := progress.Start(ctx, "preparing "+t.Name, 1)
	sim, err := c.SimulatorOn(t)
	bar.Close()
	if err != nil {
		return nil, nil, err
	}
	// The collector would let garbage grow as large as the trace. That holds no pointers, so collecting sooner costs little.
	if len(sim.Trace.VMs) > largeTrace {
		debug.SetGCPercent(10)
	}
	f.Tell(console, sim.Readings()...)
	return c, sim, nil
}

// Tell prints the warnings about files that have been read and, with -columns, how their columns were taken.
func (f *ConfigFlags) Tell(console Console, readings ...trace.Reading) {
	for _, r := range readings {
		if *f.columns && r.Columns != "" {
			fmt.Fprintf(console.Err, "%s: %s\n", r.Name, r.Columns)
		}
		for _, note := range r.Notes {
			console.Warn(r.Name + ": " + note)
		}
	}
}

// Report prints the table of a report, and then some closing sentences. CSV has no room for those, so
// they go to standard error with the caveats.
func (c Console) Report(report *evaluation.Report, settings *config.Config, format table.Format, closing ...string) error {
	t := report.Table()
	t.Notes = slices.Concat(t.Notes, PriceNotes(settings, report.Sim), closing)
	if format == table.CSV {
		c.Warn(report.Caveats()...)
		for _, sentence := range closing {
			fmt.Fprintln(c.Err, sentence)
		}
	}
	return t.Write(c.Out, format)
}

// PriceNotes returns the note that results need if they show an income at made-up prices.
func PriceNotes(settings *config.Config, sim *env.Simulator) []string {
	if !settings.Prices.Illustrative() || slices.Contains(sim.Traits.Unshown, "income") {
		return nil
	}
	return []string{"Income is at illustrative prices."}
}
