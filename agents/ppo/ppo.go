// Package ppo is proximal policy optimisation with a clipped objective (Schulman et al., 2017).
// Each rollout is shuffled and cut into minibatches, for a few epochs.
package ppo

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
)

// Algorithm is PPO.
var Algorithm = agents.Algorithm{Name: "ppo", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{
		OnPolicy:  agents.OnPolicy{Sampling: agents.DefaultSampling(), NumSteps: 64, GAELambda: 0.95, EntCoef: 0.02},
		BatchSize: 1024, UpdateEpochs: 2, ClipCoef: 0.2,
	}
	s.Gamma = 0.99
	return s
}}

// Settings holds PPO's settings.
type Settings struct {
	agents.OnPolicy `yaml:",inline"`
	BatchSize       int     `yaml:"batch_size" doc:"The steps in a minibatch; it must divide envs × num_steps."`
	UpdateEpochs    int     `yaml:"update_epochs" doc:"The passes over each rollout."`
	ClipCoef        float32 `yaml:"clip_coef" doc:"How far an action's probability ratio may leave 1 and still be rewarded."`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	err := errors.Join(
		s.OnPolicy.Validate(),
		agents.InRange("batch_size", s.BatchSize, 1, agents.MaxBatch),
		agents.InRange("update_epochs", s.UpdateEpochs, 1, 1000),
		agents.InRange("clip_coef", s.ClipCoef, 1e-6, 1e6),
	)
	if err == nil && s.Envs*s.NumSteps%s.BatchSize != 0 {
		return fmt.Errorf("batch_size %d must divide the rollout of envs × num_steps = %d steps", s.BatchSize, s.Envs*s.NumSteps)
	}
	return err
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	ac, err := agents.NewActorCritic(task, s.OnPolicy, s.BatchSize, s.policyLoss)
	return learner{ac, *s}, err
}

func (s *Settings) policyLoss(g *nn.Graph, logits nn.Node, r *agents.Rollout, entCoef *float32) nn.Node {
	return g.ClippedPolicyGradient(logits, g.Input(&r.Batch.Mask), g.Input(&r.Batch.Choices),
		g.Input(&r.Advantages), g.Input(&r.LogProbs), s.ClipCoef, entCoef)
}

type learner struct {
	*agents.ActorCritic
	settings Settings
}

func (l learner) Learn() (agents.Progress, error) {
	err := l.Gather()
	size, minibatch := l.settings.BatchSize/len(l.Samplers), 0
	minibatches := len(l.Rollouts[0].Steps) / size
	fill := func(shard int) {
		// Each minibatch takes its part of a shuffle of the steps that the epoch has left.
		left, random := l.Rollouts[shard].Steps[minibatch%minibatches*size:], l.Samplers[shard].Random
		for j := range size {
			other := j + random.IntN(len(left)-j)
			left[j], left[other] = left[other], left[j]
		}
		l.Load(shard, left[:size])
	}
	for ; minibatch < l.settings.UpdateEpochs*minibatches && err == nil; minibatch++ {
		err = l.Update(fill)
	}
	return l.Progress(), err
}
