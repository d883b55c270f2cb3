// Train trains a policy and compares it with the heuristics.
package main

import (
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/train"
	"github.com/vmsched/vmsched/experiment"
)

func main() { cli.Main(train.Command(experiment.Builtin())) }
