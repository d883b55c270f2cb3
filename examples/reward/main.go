// Reward is vmsched's train command with two more rewards, which teach opposite habits.
// Without train.keep=last, a run keeps the policy that did best on the scenario's own objective.
//
//	go run ./reward -config fading -agent ppo -set agent.reward=spread -set train.keep=last
//	go run ./reward -config fading -agent ppo -set agent.reward=huddle -set train.keep=last
package main

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/command"
)

// imbalance returns the gap in free CPU between the emptiest PM and the fullest, from 0 to 1.
func imbalance(t *env.Transition) float64 {
	c, least, most := t.Cluster, 1.0, 0.0
	for pm := range c.PMs() {
		free := c.PMFree(pm, trace.CPU).Float() / c.Capacity(pm)[trace.CPU].Float() / float64(c.Nodes())
		least, most = min(least, free), max(most, free)
	}
	return most - least
}

func main() {
	registry := experiment.Builtin()
	registry.Rewards["spread"] = func(t *env.Transition) float64 { return -imbalance(t) }
	registry.Rewards["huddle"] = imbalance
	command.Train(registry)
}
