// Package ppo is proximal policy optimisation with a clipped objective (Schulman et al., 2017).
// Each rollout is shuffled and cut into minibatches, for a few epochs.
package ppo

import (
	"fmt"
	"math"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Algorithm is PPO.
var Algorithm = agents.Algorithm{Name: "ppo", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{
		Sampling: agents.DefaultSampling(), NumSteps: 64, GAELambda: 0.95, EntCoef: 0.02,
		BatchSize: 1024, UpdateEpochs: 2, ClipCoef: 0.2,
	}
	s.Gamma = 0.99
	return s
}}

// Settings holds PPO's settings.
type Settings struct {
	agents.OnPolicy `yaml:",inline"`
	BatchSize       int     `yaml:"batch_size" range:"1,262144" doc:"The steps in a minibatch; it must divide envs × num_steps."`
	UpdateEpochs    int     `yaml:"update_epochs" range:"1,1000" doc:"The passes over each rollout."`
	ClipCoef        float32 `yaml:"clip_coef" range:"1e-6,1e6" doc:"How far an action's probability ratio may leave 1 and still be rewarded."`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	if s.BatchSize < 1 || s.Envs*s.NumSteps%s.BatchSize != 0 {
		return fmt.Errorf("batch_size %d must divide the rollout of envs × num_steps = %d steps", s.BatchSize, s.Envs*s.NumSteps)
	}
	return s.Common.Validate()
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
	samplers, err := core.NewSamplers(s.Sampling, s.BatchSize, s.NumSteps)
	if err != nil {
		return nil, err
	}
	l := &learner{Core: core, settings: *s, critic: core.NewCritic(), samplers: samplers, rollouts: core.NewRollouts(samplers)}
	l.optimizer, err = core.NewOptimizer(s.Sampling, len(samplers), l.actorLosses, l.criticLosses)
	return l, err
}

// actorLosses declares what an update of the actor minimises.
func (l *learner) actorLosses(shard int, g *nn.Graph) []nn.Node {
	r, s := l.rollouts[shard], &l.settings
	mask := g.Input(&r.Mask)
	logProbs := g.LogSoftmax(r.ScoreNode(g, l.Actor), mask)
	logProb := g.Pick(logProbs, g.Input(&r.Choices))

	policyLoss := g.Log("policy_loss", g.ClippedSurrogate(logProb, g.Input(&r.OldLogProbs), g.Input(&r.Advantages), s.ClipCoef))
	entropy := g.Log("entropy", g.Entropy(logProbs, mask))

	g.LogFunc("approx_kl", func() float64 { return approxKL(nn.Value(logProb).Row(0), r.OldLogProbs.Row(0)) })
	g.LogFunc("clip_fraction", func() float64 { return clipFraction(nn.Value(logProb).Row(0), r.OldLogProbs.Row(0), s.ClipCoef) })
	return []nn.Node{policyLoss, g.Scale(entropy, func() float32 { return -s.EntCoef * l.Left() })}
}

// criticLosses declares what an update of the critic minimises.
func (l *learner) criticLosses(shard int, g *nn.Graph) []nn.Node {
	r := l.rollouts[shard]
	valueLoss := g.Log("value_loss", g.SquaredError(r.ValueNode(g, l.critic), g.Input(&r.Returns)))
	g.LogFunc("explained_variance", r.ExplainedVariance)
	return []nn.Node{valueLoss}
}

// Learn collects a rollout, and takes a gradient step on each minibatch of each epoch.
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

	for range s.UpdateEpochs {
		parallel.For(len(l.rollouts), l.shuffle)
		if err := l.optimizer.Steps(s.Envs*s.NumSteps/s.BatchSize, l.loadMinibatch); err != nil {
			return agents.Progress{}, err
		}
	}
	return l.optimizer.Progress(), nil
}

func (l *learner) shuffle(shard int) {
	steps, random := l.rollouts[shard].Steps, l.samplers[shard].Random
	for j := range steps {
		other := j + random.IntN(len(steps)-j)
		steps[j], steps[other] = steps[other], steps[j]
	}
}

// loadMinibatch gives a shard its part of a minibatch, for the actor (objective 0) or the critic.
func (l *learner) loadMinibatch(objective, minibatch, shard int) {
	r, size := l.rollouts[shard], l.settings.BatchSize/len(l.samplers)
	steps := r.Steps[minibatch*size:][:size]
	if objective == 0 {
		r.LoadAdvantages(steps)
	} else {
		r.LoadReturns(steps)
	}
}

// approxKL estimates the divergence from the old policy to the new one as the mean of ratio - 1 - log(ratio).
func approxKL(logProbs, oldLogProbs []float32) float64 {
	var sum float64
	for j, old := range oldLogProbs {
		logRatio := float64(logProbs[j] - old)
		sum += math.Exp(logRatio) - 1 - logRatio
	}
	return sum / float64(len(logProbs))
}

// clipFraction returns the share of the probability ratios that are further than clip from 1.
func clipFraction(logProbs, oldLogProbs []float32, clip float32) float64 {
	var clipped float64
	for j, old := range oldLogProbs {
		if ratio := math.Exp(float64(logProbs[j] - old)); math.Abs(ratio-1) > float64(clip) {
			clipped++
		}
	}
	return clipped / float64(len(logProbs))
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	l.samplers.Sync(a)
	l.optimizer.Sync(a)
	agents.SyncFixed(a, "critic", l.critic.Params)
}
