// Eval compares heuristics and trained policies on the same episodes.
package main

import (
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/eval"
	"github.com/vmsched/vmsched/experiment"
)

func main() { cli.Main(eval.Command(experiment.Builtin())) }
