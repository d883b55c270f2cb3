// Package baselines holds the heuristics that learned policies are compared with.
// Every tie goes to the lowest action. In a fleet a rule chooses among the PMs that are on, and takes
// the lowest that is off only when none of those fits, as an autoscaler does.
package baselines

import "github.com/vmsched/vmsched/env"

// Heuristic is a rule with a name.
type Heuristic struct {
	Name string
	// New returns the rule for a simulator. It may read the VMs that are Known there, and no others.
	New func(sim *env.Simulator) (env.Policy, error)
}

// Fixed returns the Heuristic of a policy that needs to know nothing about the simulator.
func Fixed(name string, policy env.Policy) Heuristic {
	return Heuristic{name, func(*env.Simulator) (env.Policy, error) { return policy, nil }}
}

// All returns the heuristics that suit every scenario.
func All() []Heuristic {
	return []Heuristic{
		Fixed("first-fit", FirstFit),
		Fixed("best-fit", BestFit),
		Fixed("worst-fit", WorstFit),
		Fixed("pack-balance", PackBalance),
		Fixed("balance-fit", BalanceFit),
		Fixed("dot-product", DotProduct),
		Fixed("min-skew", MinSkew),
		{"fgd", func(sim *env.Simulator) (env.Policy, error) { return NewFGD(sim), nil }},
		tuned("k8s-default"),
		tuned("k8s-most-allocated"),
		tuned("nova-default"),
		tuned("nova-pack"),
		Fixed("random", Random),
	}
}
