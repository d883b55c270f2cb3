// Package experiment lists the heuristics, rewards and learners that experiments can name. The
// packages under it configure, train, evaluate and report.
//
// To add your own, append to the value that [Builtin] returns and pass it to package command.
package experiment

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/a2c"
	"github.com/vmsched/vmsched/agents/dqn"
	"github.com/vmsched/vmsched/agents/es"
	"github.com/vmsched/vmsched/agents/ppo"
	"github.com/vmsched/vmsched/agents/refine"
	"github.com/vmsched/vmsched/agents/sac"
	"github.com/vmsched/vmsched/agents/schedq"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
)

// Registry holds all that a config or a flag can name.
type Registry struct {
	// Heuristics go by -policy. An error from New means that one does not suit the simulator.
	Heuristics []baselines.Heuristic
	Rewards    map[string]env.Reward       // by agent.reward
	Algorithms []agents.Algorithm          // by agent.name
	Features   map[string]features.Feature // by agent.extra_features
}

// Builtin returns a new Registry of what comes with vmsched.
func Builtin() Registry {
	return Registry{
		Heuristics: append(baselines.All(), energy.Heuristic),
		Rewards:    env.Rewards(),
		Features:   map[string]features.Feature{},
		Algorithms: []agents.Algorithm{dqn.Algorithm, a2c.Algorithm, schedq.Algorithm, ppo.Algorithm, sac.Algorithm, es.Algorithm, refine.Algorithm},
	}
}

// Named is a policy with the name that it has in a table.
type Named struct {
	Name   string
	Policy env.Policy
}

// Policies returns the policy for each name: a heuristic, a policy file or a run directory.
// With no names it returns every heuristic that suits the simulator.
func (r Registry) Policies(sim *env.Simulator, names ...string) (policies []Named, err error) {
	if len(names) == 0 {
		for _, h := range r.Heuristics {
			if p, err := h.New(sim); err == nil {
				policies = append(policies, Named{h.Name, p})
			}
		}
	}
	for _, name := range names {
		p, err := r.policy(sim, name)
		if err != nil {
			return nil, err
		}
		policies = append(policies, Named{name, p})
	}
	return policies, nil
}

func (r Registry) policy(sim *env.Simulator, name string) (env.Policy, error) {
	var names []string
	for _, h := range r.Heuristics {
		names = append(names, h.Name)
		if strings.EqualFold(h.Name, name) {
			p, err := h.New(sim)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return p, nil
		}
	}
	if _, err := os.Stat(name); err != nil && !strings.ContainsAny(name, `./\`) {
		return nil, settings.Unknown("policy", name, names)
	}
	p, err := policy.Load(PolicyPath(name))
	if err != nil {
		return nil, err
	}
	if err := p.Check(&sim.Scenario); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// PolicyFile is the name of the exported policy in a run directory.
const PolicyFile = "policy.safetensors"

// PolicyPath returns path, or the path of its exported policy if it is a run directory.
func PolicyPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, PolicyFile)
	}
	return path
}
