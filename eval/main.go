// Eval compares heuristics and trained policies on the same episodes.
package main

import (
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/cli"
	"github.com/vmsched/vmsched/internal/cli/eval"
)

func main() { cli.Main(eval.Command(experiment.Builtin())) }
