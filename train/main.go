// Train trains a policy and compares it with the heuristics.
package main

import (
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/cli"
	"github.com/vmsched/vmsched/internal/cli/train"
)

func main() { cli.Main(train.Command(experiment.Builtin())) }
