// Package importcmd is `vmsched trace record` and `vmsched trace import`: they get a node list, a state
// file and a trace from a real cluster.
package importcmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/kubeflags"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/serve/inventory"
	"github.com/vmsched/vmsched/serve/kube"
	"github.com/vmsched/vmsched/serve/openstack"
)

// Record is `vmsched trace record`.
var Record = cli.Command{
	Name:    "record",
	Summary: "watch a Kubernetes cluster, and write its nodes, its state and a growing trace",
	Example: "vmsched trace record -kubeconfig ~/.kube/config -out prod",
	Setup: func(flags *flag.FlagSet) cli.Action {
		access := kubeflags.Declare(flags)
		out := flags.String("out", "", "the `directory` to write in; a recording that is there goes on")
		duration := flags.Duration("for", 0, "stop after this `time`, such as 168h (default: at Ctrl-C)")
		return func(ctx context.Context, console cli.Console, _ []string) error {
			if *duration < 0 {
				return errors.New("-for must be positive")
			}
			client, err := access.Client()
			if err != nil {
				return err
			}
			if err := checkOut(*out, access.Kubeconfig); err != nil {
				return err
			}
			ctx, stop := cli.UntilInterrupt(ctx)
			defer stop()
			if *duration > 0 {
				ctx, stop = context.WithTimeout(ctx, *duration)
				defer stop()
			}
			summary, err := kube.Record(ctx, client, *out, console.Err)
			if err != nil {
				return err
			}
			report(console, summary, *out)
			return nil
		}
	},
}

// Import is `vmsched trace import`.
var Import = cli.Command{
	Name:    "import",
	Summary: "make a node list, a state file and a trace from a Kubernetes or OpenStack export",
	Args:    "[KUBECTL.json]...",
	Example: "kubectl get nodes,pods -A -o json | vmsched trace import -out prod -\nvmsched trace import -hosts hosts.tsv -instances instances.tsv -out prod",
	Setup: func(flags *flag.FlagSet) cli.Action {
		var c importCommand
		flags.StringVar(&c.out, "out", "", "the `directory` to write in")
		flags.StringVar(&c.hosts, "hosts", "", "the `file` of OpenStack's hosts")
		flags.StringVar(&c.instances, "instances", "", "the `file` of OpenStack's instances")
		flags.BoolVar(&c.force, "force", false, "replace the files of an earlier import")
		return c.run
	},
}

type importCommand struct {
	out, hosts, instances string
	force                 bool
}

func (c *importCommand) run(_ context.Context, console cli.Console, exports []string) (err error) {
	isKubernetes := len(exports) > 0 && c.hosts == "" && c.instances == ""
	isOpenStack := len(exports) == 0 && c.hosts != "" && c.instances != ""
	if !isKubernetes && !isOpenStack {
		return errors.New("give either the output of kubectl get nodes,pods -A -o json (- reads standard input), or OpenStack's -hosts and -instances")
	}
	if err := checkOut(c.out, append(exports, c.hosts, c.instances)...); err != nil {
		return err
	}
	if err := c.checkExisting(); err != nil {
		return err
	}
	var found *inventory.Import
	if isKubernetes {
		found, err = readExports(exports, console.Err)
	} else {
		found, err = openstack.Import(c.hosts, c.instances)
	}
	if err != nil {
		return err
	}
	if err := found.Save(c.out); err != nil {
		return err
	}
	console.Warn(found.Warnings...)
	report(console, found.Summary, c.out)
	return nil
}

func (c *importCommand) checkExisting() error {
	if _, err := os.Lstat(filepath.Join(c.out, kube.RecordingFile)); err == nil {
		return fmt.Errorf("%s holds a recording; choose another -out", c.out)
	}
	for _, name := range inventory.Files() {
		if _, err := os.Lstat(filepath.Join(c.out, name)); err == nil && !c.force {
			return fmt.Errorf("%s exists; -force replaces it", filepath.Join(c.out, name))
		}
	}
	return nil
}

func readExports(paths []string, log io.Writer) (*inventory.Import, error) {
	var export kube.Export
	for _, path := range paths {
		if err := readExport(&export, path, log); err != nil {
			return nil, err
		}
	}
	return export.Import()
}

func readExport(export *kube.Export, path string, log io.Writer) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	var source io.Reader = file
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		bar := progress.New(log, info.Size())
		defer bar.Close()
		source = &meter{source: file, bar: bar}
	}
	if err := export.Read(source); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// meter shows how much has been read.
type meter struct {
	source io.Reader
	bar    *progress.Bar
	done   int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.done += int64(n)
	m.bar.Set(m.done)
	return n, err
}

func checkOut(dir string, inputs ...string) error {
	if dir == "" {
		return errors.New("give a directory with -out")
	}
	return cli.CheckOutputs(inputs, cli.Output{Flag: "out", Path: dir, Files: inventory.Files()})
}

func report(console cli.Console, summary, dir string) {
	fmt.Fprint(console.Out, summary)
	fmt.Fprintf(console.Err, "Next: vmsched advise -config %s\n", filepath.Join(dir, inventory.ConfigFile))
}
