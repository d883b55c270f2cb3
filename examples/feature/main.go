// Feature is vmsched's train command with one more input for the network: whether a placement uses up
// its node's cores exactly. The policy file stores the expression, so the stock vmsched runs and exports it.
//
//	go run ./feature -config fading -agent ppo -set agent.extra_features=exact-fit
package main

import (
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/command"
	"github.com/vmsched/vmsched/policy/features"
)

func exactFit(in features.Inputs) features.Expr {
	return in.After(0, trace.CPU).Less(in.Constant(0.001))
}

func main() {
	registry := experiment.Builtin()
	registry.Features["exact-fit"] = exactFit
	command.Train(registry)
}
