// Package command runs vmsched's commands from a program of your own, which adds its heuristics,
// rewards and learners to the registry.
package command

import (
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/eval"
	"github.com/vmsched/vmsched/cli/gymcmd"
	"github.com/vmsched/vmsched/cli/train"
	"github.com/vmsched/vmsched/cli/viewcmd"
	"github.com/vmsched/vmsched/experiment"
)

// Main runs train, eval, view or gym, as the process's first argument says. It exits the process on an error.
func Main(registry experiment.Registry) {
	cli.Main(cli.Command{
		Name:     filepath.Base(os.Args[0]),
		Summary:  "train and compare schedulers of virtual machines",
		Commands: []cli.Command{train.Command(registry), eval.Command(registry), viewcmd.Command(registry), gymcmd.Command(registry)},
	})
}

// Train runs the train command with the process's flags. It exits the process on an error.
func Train(registry experiment.Registry) { cli.Main(train.Command(registry)) }

// Eval runs the eval command with the process's flags. It exits the process on an error.
func Eval(registry experiment.Registry) { cli.Main(eval.Command(registry)) }
