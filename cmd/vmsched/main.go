// Vmsched trains and compares schedulers that place virtual machines on physical machines.
package main

import (
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/advisecmd"
	"github.com/vmsched/vmsched/cli/eval"
	"github.com/vmsched/vmsched/cli/exportcmd"
	"github.com/vmsched/vmsched/cli/gymcmd"
	"github.com/vmsched/vmsched/cli/importcmd"
	"github.com/vmsched/vmsched/cli/plancmd"
	"github.com/vmsched/vmsched/cli/servecmd"
	"github.com/vmsched/vmsched/cli/sweepcmd"
	"github.com/vmsched/vmsched/cli/taskscmd"
	"github.com/vmsched/vmsched/cli/tracecmd"
	"github.com/vmsched/vmsched/cli/train"
	"github.com/vmsched/vmsched/cli/viewcmd"
	"github.com/vmsched/vmsched/cli/workercmd"
	"github.com/vmsched/vmsched/experiment"
)

func main() { cli.Main(command(experiment.Builtin())) }

func command(registry experiment.Registry) cli.Command {
	traces := tracecmd.Command(registry)
	traces.Commands = append(traces.Commands, importcmd.Record, importcmd.Import)
	return cli.Command{
		Name:    "vmsched",
		Summary: "train and compare schedulers of virtual machines",
		Example: "vmsched train -config fading",
		Commands: []cli.Command{
			train.Command(registry),
			eval.Command(registry),
			advisecmd.Command(registry),
			viewcmd.Command(registry),
			plancmd.Command(registry),
			exportcmd.Command,
			traces,
			servecmd.Command(registry),
			taskscmd.Command(registry),
			sweepcmd.Command(registry),
			workercmd.Command(registry),
			gymcmd.Command(registry),
			versionCommand,
		},
	}
}
