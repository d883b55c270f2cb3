// Package a2c is synchronous advantage actor-critic (Mnih et al., 2016), with generalised advantage
// estimation and an entropy bonus. Each rollout makes one update.
package a2c

import (
	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/policy/mlp"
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

type learner struct {
	*agents.Core
	settings  Settings
	critic    *mlp.Network
	samplers  agents.Samplers
	rollouts  agents.Rollouts
	optimizer *agents.Optimizer
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	core, err := agents.NewCore(task, s.Common, false)
	if err != nil {
		return nil, err
	}
	samplers, err := core.NewSamplers(s.Sampling, s.Envs*s.NumSteps, s.NumSteps)
	if err != nil {
		return nil, err
	}
	l := &learner{Core: core, settings: *s, critic: core.NewCritic(), samplers: samplers, rollouts: core.NewRollouts(samplers)}
	l.optimizer, err = core.NewOptimizer(s.Sampling, len(samplers), l.losses)
	return l, err
}

// losses declares what an update minimises.
func (l *learner) losses(shard int, g *nn.Graph) []nn.Node {
	r := l.rollouts[shard]
	mask := g.Input(&r.Mask)
	logProbs := g.LogSoftmax(r.ScoreNode(g, l.Actor), mask)
	logProb := g.Pick(logProbs, g.Input(&r.Choices))

	policyLoss := g.Log("policy_loss", g.PolicyGradient(logProb, g.Input(&r.Advantages)))
	valueLoss := g.Log("value_loss", g.SquaredError(r.ValueNode(g, l.critic), g.Input(&r.Returns)))
	entropy := g.Log("entropy", g.Entropy(logProbs, mask))
	g.LogFunc("explained_variance", r.ExplainedVariance)
	return []nn.Node{policyLoss, valueLoss, g.Scale(entropy, func() float32 { return -l.settings.EntCoef * l.Left() })}
}

// Learn collects a rollout, and takes one gradient step on all of it.
func (l *learner) Learn() (agents.Progress, error) {
	s := &l.settings
	err := l.samplers.Each(func(i int) error {
		err := l.rollouts[i].Collect(s.NumSteps, l.critic)
		l.rollouts[i].EstimateAdvantages(s.Gamma, s.GAELambda)
		return err
	})
	if err != nil {
		return agents.Progress{}, err
	}
	l.Steps += int64(s.Envs * s.NumSteps)
	l.rollouts.NormalizeAdvantages()

	err = l.optimizer.Step(func(shard int) { l.rollouts[shard].Load(l.rollouts[shard].Steps) })
	return l.optimizer.Progress(), err
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	l.samplers.Sync(a)
	l.optimizer.Sync(a)
	agents.SyncFixed(a, "critic", l.critic.Params)
}
