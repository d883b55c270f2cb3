// Package command runs sweeps and workers from a program of your own, which adds its rewards and
// learners to the registry. It is apart from experiment/command because it builds the NATS server.
package command

import (
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/sweepcmd"
	"github.com/vmsched/vmsched/cli/workercmd"
	"github.com/vmsched/vmsched/experiment"
)

// Main runs sweep or worker, as the process's first argument says. It exits the process on an error.
func Main(registry experiment.Registry) {
	commands := []cli.Command{sweepcmd.Command(registry), workercmd.Command(registry)}
	cli.Main(cli.Command{Name: filepath.Base(os.Args[0]), Summary: "search for good settings of schedulers", Commands: commands})
}
