// Package schedq is Q-learning on afterstates, after Sheng et al., "Learning to Schedule Multi-NUMA
// Virtual Machines via Reinforcement Learning" (2022). The formulas are this project's reading of it.
//
// V values the cluster as it would stand after a placement, and actions rank by V(after) - V(before).
// A shared network gives V as the mean over the PMs of each one's value. Q is V(after) plus a critic's
// value of what no action changes, such as how soon the episode ends. The policy needs only V.
//
// With the delta reward a step is credited, on top of its reward r, with the change that it made to
// the cluster's potential Φ, which is minus its risk: δ(t) = Φ(t) - Φ(t-1). Φ is zero once an episode
// has terminated. With episodic guidance, an exploring step may replay the choice that has led to the
// best return yet seen from the same state.
package schedq

import (
	"fmt"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Algorithm is SchedQ.
var Algorithm = agents.Algorithm{Name: "schedq", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{
		Sampling: agents.DefaultSampling(), Replay: agents.DefaultReplay(),
		Temperature: 0.05, StartEpsilon: 0.1, EndEpsilon: 0.02, ExplorationFraction: 0.3,
		DeltaReward: 30, Guidance: 0.25, GuidanceSize: 65536,
	}
	s.Reward, s.Gamma, s.NStep, s.LearningRate, s.Average = "misfit", 0.99, 16, 4e-3, 0.3
	s.BufferSize, s.BatchSize, s.TrainFrequency, s.TargetFrequency = 8192, 1024, 8, 10
	return s
}}

// Settings holds SchedQ's settings.
type Settings struct {
	agents.Sampling    `yaml:",inline"`
	agents.Replay      `yaml:",inline"`
	agents.Exploration `yaml:",inline"`
	DeltaReward        float32 `yaml:"delta_reward" range:"0,1e6" doc:"The weight of the change that a step makes to the cluster's risk; 0 turns the delta reward off."`
	Guidance           float32 `yaml:"guidance" range:"0,1" doc:"The chance that an exploring step replays the best choice seen in its state; 0 turns episodic guidance off."`
	GuidanceSize       int     `yaml:"guidance_size" range:"1,50000000" doc:"The number of states whose best choice is kept."`
}

// SizeFor implements agents.Sizer. Each environment holds a cluster with its VMs, so on a large one fewer
// environments take more steps each. An update still follows the same number of steps.
func (s *Settings) SizeFor(pms int) {
	const mostPMs, fewestEnvs = 6400, 8
	for s.Envs*pms > mostPMs && s.Envs > fewestEnvs {
		s.Envs /= 2
		s.TrainFrequency *= 2
	}
}

type learner struct {
	*agents.Core
	settings       Settings
	online, target networks
	samplers       agents.Samplers
	shards         []*shard
	optimizer      *agents.Optimizer
}

// networks are the two parts of Q.
type networks struct{ value, critic *mlp.Network }

func (n networks) copyFrom(other networks) {
	copy(n.value.Params, other.value.Params)
	copy(n.critic.Params, other.critic.Params)
}

// shard holds what goes with one sampler.
type shard struct {
	*agents.ReplayBatch
	guide      *guide
	potentials []float32 // by step t of the buffer: Φ(t-1)
	carried    []float32 // by environment: Φ(t-1) for its next step

	choices                []int32
	scores, values, states nn.Matrix
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	core, err := agents.NewCore(task, s.Common, true)
	if err != nil {
		return nil, err
	}
	samplers, err := core.NewSamplers(s.Sampling, s.BatchSize, s.Depth(s.Envs))
	if err != nil {
		return nil, err
	}
	online := networks{core.Actor, core.NewCritic()}
	target := networks{online.value.Clone(), online.critic.Clone()}
	l := &learner{Core: core, settings: *s, online: online, target: target, samplers: samplers}
	for _, sampler := range samplers {
		size := s.BatchSize / len(samplers)
		l.shards = append(l.shards, &shard{
			ReplayBatch: core.NewReplayBatch(size),
			guide:       newGuide(sampler, max(s.GuidanceSize/len(samplers), 1)),
			potentials:  make([]float32, len(sampler.Buffer.Steps)),
			carried:     make([]float32, len(sampler.Choices)),
			choices:     make([]int32, size),
		})
	}
	l.optimizer, err = core.NewOptimizer(s.Sampling, len(samplers), l.losses)
	return l, err
}

// losses declares what an update minimises.
func (l *learner) losses(i int, g *nn.Graph) []nn.Node {
	sh := l.shards[i]
	q := g.Log("q_values", g.Add(sh.AfterstateValueNode(g, l.online.value), sh.ValueNode(g, l.online.critic)))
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
		l.target.copyFrom(l.online)
	}
	return l.optimizer.Progress(), err
}

// act takes guided exploring steps in a sampler's environments.
func (l *learner) act(i int) error {
	sampler, sh, s := l.samplers[i], l.shards[i], &l.settings
	epsilon := s.Epsilon(l.Core)
	for range s.TrainFrequency {
		if err := sampler.Observe(); err != nil {
			return err
		}
		sampler.Explore(epsilon, s.Temperature)
		if s.Guidance > 0 {
			sh.guide.steer(epsilon * s.Guidance)
		}
		sampler.Sample()
		if err := sampler.Step(); err != nil {
			return err
		}
		l.addDeltaRewards(sampler, sh)
		if s.Guidance > 0 {
			sh.guide.learn(s.Gamma)
		}
	}
	return nil
}

// addDeltaRewards credits each step that has just been taken with δ.
func (l *learner) addDeltaRewards(sampler *agents.Sampler, sh *shard) {
	for d, before := range sh.carried {
		i := sampler.Buffer.Index(1, d)
		step := &sampler.Buffer.Steps[i]
		var after float32
		if l.settings.DeltaReward > 0 && step.Ending == agents.Continued {
			after = -l.settings.DeltaReward * float32(sampler.Envs.Env(d).Risk())
		}
		step.Reward += after - before
		sh.potentials[i], sh.carried[d] = before, after
	}
}

// replay draws a shard's steps and sets their targets. Q stands for the potential that a step starts
// from plus the discounted credits. The online network picks each next action, and the target network values it:
//
//	y = Φ(t-1) + Σ γ^k (r(t+k) + δ(t+k)) + γ^n (Q'(s(t+n), argmax Q(s(t+n), ·)) - Φ(t+n-1))
func (l *learner) replay(i int) {
	sampler, sh := l.samplers[i], l.shards[i]
	buffer := sampler.Buffer
	sh.Draw(sampler, l.settings.NStep, l.settings.Gamma)
	sh.Load(buffer, sh.Next)
	sh.Score(&sh.scores, l.online.value)
	sh.Greedy(sh.choices, &sh.scores)
	sh.LoadAfterstates(buffer, sh.Next, sh.choices, l.target.value)
	sh.AfterstateValue(&sh.values, l.target.value)
	sh.Value(&sh.states, l.target.critic)
	for j, step := range sh.Steps {
		sh.Targets.Data[j] += sh.potentials[step]
		sh.Bootstrap(j, sh.values.Data[j]+sh.states.Data[j]-sh.potentials[sh.Next[j]])
		sh.choices[j] = buffer.Steps[step].Choice
	}
	sh.LoadAfterstates(buffer, sh.Steps, sh.choices, l.online.value)
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	l.samplers.Sync(a)
	agents.SyncFixed(a, "value.frozen", l.target.value.Params)
	for i, sh := range l.shards {
		agents.SyncFixed(a, fmt.Sprint("potentials", i), sh.potentials)
		sh.guide.sync(a, fmt.Sprintf("guide%d.", i))
	}
	if a.Lacks("critic.online") {
		l.upgradeFormat1()
		return
	}
	l.optimizer.Sync(a)
	agents.SyncFixed(a, "critic.online", l.online.critic.Params)
	agents.SyncFixed(a, "critic.frozen", l.target.critic.Params)
	for i, sh := range l.shards {
		agents.SyncFixed(a, fmt.Sprint("carried", i), sh.carried)
	}
}

// upgradeFormat1 completes a checkpoint of format 1, which has no critic. A new one adds next to nothing
// to Q, and Adam starts afresh with it.
func (l *learner) upgradeFormat1() {
	for i, sh := range l.shards {
		copy(sh.carried, sh.potentials[l.samplers[i].Buffer.Index(0, 0):])
	}
}
