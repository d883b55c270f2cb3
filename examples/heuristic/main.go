// Heuristic is vmsched's eval command with one more rule in its table.
//
//	go run ./heuristic -config recovering
package main

import (
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/command"
)

// memoryPack prefers the PM with least free memory, and on it the node with most.
func memoryPack(o *env.Observation, action int) (cost, tieBreak float64) {
	c := o.Cluster
	return c.PMFree(c.PM(action), trace.Mem).Float(), -c.Free(action)[trace.Mem].Float()
}

func main() {
	registry := experiment.Builtin()
	registry.Heuristics = append(registry.Heuristics, baselines.Fixed("memory-pack", baselines.Cost(memoryPack)))
	command.Eval(registry)
}
