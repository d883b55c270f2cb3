// Package a2c is synchronous advantage actor-critic (Mnih et al., 2016), with generalised advantage
// estimation and an entropy bonus. Each rollout makes one update.
package a2c

import (
	"errors"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
)

// Algorithm is A2C.
var Algorithm = agents.Algorithm{Name: "a2c", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{agents.OnPolicy{Sampling: agents.DefaultSampling(), NumSteps: 16, GAELambda: 0.9, EntCoef: 0.02}}
	s.Gamma = 0.98
	return s
}}

// Settings holds A2C's settings.
type Settings struct {
	agents.OnPolicy `yaml:",inline"`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	return errors.Join(s.OnPolicy.Validate(), agents.InRange("envs × num_steps", s.Envs*s.NumSteps, 1, agents.MaxBatch))
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	ac, err := agents.NewActorCritic(task, s.OnPolicy, s.Envs*s.NumSteps, policyLoss)
	return learner{ac}, err
}

func policyLoss(g *nn.Graph, logits nn.Node, r *agents.Rollout, entCoef *float32) nn.Node {
	return g.PolicyGradient(logits, g.Input(&r.Batch.Mask), g.Input(&r.Batch.Choices), g.Input(&r.Advantages), entCoef)
}

type learner struct{ *agents.ActorCritic }

func (l learner) Learn() (agents.Progress, error) {
	err := l.Gather()
	if err == nil {
		err = l.Update(func(shard int) { l.Load(shard, l.Rollouts[shard].Steps) })
	}
	return l.Progress(), err
}
