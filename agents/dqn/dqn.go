// Package dqn is deep Q-learning with replay, a target network and multi-step returns, in its double
// (van Hasselt et al., 2016) and dueling (Wang et al., 2016) form.
//
// Q is a state's value plus an action's advantage. The policy needs only the advantages.
package dqn

import (
	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
)

// Algorithm is DQN.
var Algorithm = agents.Algorithm{Name: "dqn", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{
		Sampling: agents.DefaultSampling(), Replay: agents.DefaultReplay(),
		Temperature: 0.1, StartEpsilon: 0.05, EndEpsilon: 0.01, ExplorationFraction: 0.3,
		AdvantageScale: 0.03,
	}
	s.Gamma, s.NStep, s.LearningRate, s.Average = 0.98, 16, 2e-3, 0.3
	s.BatchSize, s.TrainFrequency, s.TargetFrequency = 1024, 8, 25
	return s
}}

// Settings holds DQN's settings.
type Settings struct {
	agents.Sampling    `yaml:",inline"`
	agents.Replay      `yaml:",inline"`
	agents.Exploration `yaml:",inline"`
	AdvantageScale     float32 `yaml:"advantage_scale" range:"1e-6,1e6" doc:"The reward that one unit of the network's scores stands for; about what a good action gains on a middling one."`
}

type learner struct {
	*agents.Core
	settings       Settings
	online, target agents.QNetwork
	samplers       agents.Samplers
	shards         []*shard
	optimizer      *agents.Optimizer
}

// shard is the working memory of one sampler's part of an update.
type shard struct {
	*agents.ReplayBatch
	best []int32
	q    nn.Matrix
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	core, err := agents.NewCore(task, s.Common, false)
	if err != nil {
		return nil, err
	}
	samplers, err := core.NewSamplers(s.Sampling, s.BatchSize, s.Depth(s.Envs))
	if err != nil {
		return nil, err
	}
	online := agents.QNetwork{Advantage: core.Actor, Value: core.NewCritic(), Scale: s.AdvantageScale}
	l := &learner{Core: core, settings: *s, online: online, target: online.Clone(), samplers: samplers}
	for range samplers {
		size := s.BatchSize / len(samplers)
		l.shards = append(l.shards, &shard{ReplayBatch: core.NewReplayBatch(size), best: make([]int32, size)})
	}
	l.optimizer, err = core.NewOptimizer(s.Sampling, len(samplers), l.losses)
	return l, err
}

// losses declares what an update minimises. Huber's loss would play down the rare, large shortfalls that matter most.
func (l *learner) losses(i int, g *nn.Graph) []nn.Node {
	sh := l.shards[i]
	q := g.Log("q_values", g.Pick(l.online.Node(g, sh.Minibatch), g.Input(&sh.Choices)))
	return []nn.Node{g.Log("td_loss", g.SquaredError(q, g.Input(&sh.Targets)))}
}

// Learn takes a few steps in every environment, and then one gradient step.
func (l *learner) Learn() (agents.Progress, error) {
	s := &l.settings
	if err := l.samplers.Each(l.act); err != nil {
		return agents.Progress{}, err
	}
	l.Steps += int64(s.Envs * s.TrainFrequency)
	if !s.Ready(l.samplers) {
		return l.optimizer.Progress(), nil
	}
	err := l.optimizer.Step(l.replay)
	if l.optimizer.Updates()%int64(s.TargetFrequency) == 0 {
		l.target.CopyFrom(l.online)
	}
	return l.optimizer.Progress(), err
}

// act takes exploring steps in a sampler's environments.
func (l *learner) act(i int) error {
	sampler := l.samplers[i]
	for range l.settings.TrainFrequency {
		if err := sampler.Observe(); err != nil {
			return err
		}
		sampler.Explore(l.settings.Epsilon(l.Core), l.settings.Temperature)
		sampler.Sample()
		sampler.StoreBehavior()
		if err := sampler.Step(); err != nil {
			return err
		}
	}
	return nil
}

// replay draws a shard's steps and sets their targets. The online network picks each next action, and
// the target network values it:
//
//	y = Σ γ^k r(t+k) + γ^n Q'(s(t+n), argmax Q(s(t+n), ·))
func (l *learner) replay(i int) {
	sampler, sh := l.samplers[i], l.shards[i]
	sh.Draw(sampler, l.settings.NStep, l.settings.Gamma)
	sh.LoadBehavior(sampler.Buffer, sh.Next)
	sh.Score(&sh.q, l.online.Advantage)
	sh.Greedy(sh.best, &sh.q)
	l.target.Q(&sh.q, sh.Minibatch)
	for j, best := range sh.best {
		sh.Bootstrap(j, sh.q.Row(int(best))[j])
	}
	sh.LoadBehavior(sampler.Buffer, sh.Steps)
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	l.samplers.Sync(a)
	l.optimizer.Sync(a)
	l.online.Sync(a, ".online")
	l.target.Sync(a, ".frozen")
}
