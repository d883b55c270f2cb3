// Package sac is soft actor-critic for discrete actions (Christodoulou, 2019): twin critics with
// target networks, an actor that follows the lesser of the critics, and a temperature α that is tuned
// so that the policy's entropy meets a target. The critics are dueling, and targets sum several rewards.
package sac

import (
	"fmt"
	"math"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
)

// Algorithm is SAC.
var Algorithm = agents.Algorithm{Name: "sac", Steps: 3_000_000, Defaults: func() agents.Settings {
	return &Settings{
		Sampling: agents.DefaultSampling(), Replay: agents.DefaultReplay(),
		Alpha: 0.1, AlphaRate: 0.02, TargetEntropy: 0.4,
	}
}}

// Settings holds SAC's settings.
type Settings struct {
	agents.Sampling `yaml:",inline"`
	agents.Replay   `yaml:",inline"`
	Alpha           float32 `yaml:"alpha" range:"1e-7,1000" doc:"The temperature at the start."`
	AlphaRate       float32 `yaml:"alpha_rate" range:"0,1" doc:"The step size of the temperature's logarithm; 0 keeps it fixed."`
	TargetEntropy   float32 `yaml:"target_entropy" range:"0,1" doc:"The entropy to aim for, as a share of a uniform choice's; it falls to a quarter of that."`
}

const leastAlpha, mostAlpha = 1e-7, 1e3

type learner struct {
	*agents.Core
	settings         Settings
	critics, targets [2]agents.QNetwork
	alpha            float32
	samplers         agents.Samplers
	shards           []*shard
	optimizer        *agents.Optimizer
}

// shard is the working memory of one sampler's part of an update.
type shard struct {
	*agents.ReplayBatch
	entropies []float32 // by step of the buffer: of the policy that made its choice
	entropy   nn.Node   // of the actor, on the replayed steps

	q                            [2]nn.Matrix
	logits, probs, logProbs, row nn.Matrix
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
	l := &learner{Core: core, settings: *s, alpha: s.Alpha, samplers: samplers}
	for c := range l.critics {
		l.critics[c] = agents.QNetwork{Advantage: core.NewScorer(), Value: core.NewCritic(), Scale: 1}
		l.targets[c] = l.critics[c].Clone()
	}
	for _, sampler := range samplers {
		batch := core.NewReplayBatch(s.BatchSize / len(samplers))
		l.shards = append(l.shards, &shard{ReplayBatch: batch, entropies: make([]float32, len(sampler.Buffer.Steps))})
	}
	l.optimizer, err = core.NewOptimizer(s.Sampling, len(samplers), l.losses)
	return l, err
}

// losses declares what an update minimises: each critic's error, and for the actor the mean of
// Σ p(a) (α log p(a) - min Q(a)), through which the critics get no gradient.
func (l *learner) losses(i int, g *nn.Graph) []nn.Node {
	sh := l.shards[i]
	mask, choices, targets := g.Input(&sh.Mask), g.Input(&sh.Choices), g.Input(&sh.Targets)
	logProbs := g.LogSoftmax(sh.ScoreNode(g, l.Actor), mask)
	q1, q2 := l.critics[0].Node(g, sh.Minibatch), l.critics[1].Node(g, sh.Minibatch)

	q1Loss := g.Log("q1_loss", g.Huber(g.Log("q1_values", g.Pick(q1, choices)), targets))
	q2Loss := g.Log("q2_loss", g.Huber(g.Log("q2_values", g.Pick(q2, choices)), targets))

	sh.entropy = g.Log("entropy", g.Entropy(logProbs, mask))
	softValue := g.Add(g.Expectation(logProbs, mask, g.DetachedMin(q1, q2)), g.Scale(sh.entropy, func() float32 { return l.alpha }))
	actorLoss := g.Log("actor_loss", g.Scale(softValue, func() float32 { return -1 }))
	g.LogFunc("alpha", func() float64 { return float64(l.alpha) })
	return []nn.Node{actorLoss, q1Loss, q2Loss}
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
	if err := l.optimizer.Step(l.replay); err != nil {
		return agents.Progress{}, err
	}
	if l.optimizer.Updates()%int64(s.TargetFrequency) == 0 {
		l.targets[0].CopyFrom(l.critics[0])
		l.targets[1].CopyFrom(l.critics[1])
	}
	l.tuneAlpha()
	return l.optimizer.Progress(), nil
}

// act takes steps with the actor's policy in a sampler's environments, and notes its entropy in each.
func (l *learner) act(i int) error {
	sampler, sh := l.samplers[i], l.shards[i]
	for range l.settings.TrainFrequency {
		if err := sampler.Observe(); err != nil {
			return err
		}
		sampler.Softmax()
		sampler.Sample()
		sampler.StoreBehavior()
		for d, logProb := range sh.expect(&sampler.LogProbs, &sampler.Probs) {
			sh.entropies[sampler.Buffer.Index(0, d)] = -logProb
		}
		if err := sampler.Step(); err != nil {
			return err
		}
	}
	return nil
}

// replay draws a shard's steps and sets their targets. With H for the policy's entropy:
//
//	y = r(t) + Σ γ^k (r(t+k) + α H(t+k)) + γ^n (Σ p(a) min Q'(s(t+n), a) + α H(t+n)),  0 < k < n
//
// For 0 < k < n, H(t+k) is the entropy that was noted when the step was taken, not that of the current policy.
func (l *learner) replay(i int) {
	sampler, sh, gamma := l.samplers[i], l.shards[i], l.settings.Gamma
	buffer := sampler.Buffer
	sh.Draw(sampler, l.settings.NStep, gamma)
	for j, step := range sh.Steps {
		for weight := l.alpha * gamma; step != sh.Next[j]; weight *= gamma {
			step = buffer.Next(step)
			if step != sh.Next[j] || sh.Terminated(j) {
				sh.Targets.Data[j] += weight * sh.entropies[step]
			}
		}
	}

	sh.LoadBehavior(buffer, sh.Next)
	sh.Score(&sh.logits, l.Actor)
	nn.Softmax(&sh.probs, &sh.logProbs, &sh.logits, &sh.Mask)
	l.targets[0].Q(&sh.q[0], sh.Minibatch)
	l.targets[1].Q(&sh.q[1], sh.Minibatch)
	soft := &sh.q[0] // becomes min Q' - α log p
	kernel.Map(soft, kernel.Min, &sh.q[0], &sh.q[1])
	kernel.MapScalar(&sh.logProbs, kernel.Mul, &sh.logProbs, l.alpha)
	kernel.Map(soft, kernel.Sub, soft, &sh.logProbs)
	for j, value := range sh.expect(soft, &sh.probs) {
		sh.Bootstrap(j, value)
	}
	sh.LoadBehavior(buffer, sh.Steps)
}

// expect returns the mean of each column of x under probs. It holds until the next call.
func (sh *shard) expect(x, probs *nn.Matrix) []float32 {
	kernel.Map(&sh.logits, kernel.Mul, x, probs)
	kernel.Fold(&sh.row, kernel.Add, &sh.logits)
	return sh.row.Row(0)
}

// tuneAlpha lowers the temperature if the entropy in the last update was above its target, else raises it.
func (l *learner) tuneAlpha() {
	share := float64(l.settings.TargetEntropy * (0.25 + 0.75*l.Left()))
	var excess float64
	for _, sh := range l.shards {
		uniformEntropy := &sh.row
		kernel.Fold(uniformEntropy, kernel.Add, &sh.Mask)
		kernel.MapScalar(uniformEntropy, kernel.Log, uniformEntropy, 0)
		excess += (nn.Mean(nn.Value(sh.entropy)) - share*nn.Mean(uniformEntropy)) / float64(len(l.shards))
	}
	l.alpha *= float32(math.Exp(-float64(l.settings.AlphaRate) * excess))
	l.alpha = min(max(l.alpha, leastAlpha), mostAlpha)
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	l.samplers.Sync(a)
	l.optimizer.Sync(a)
	a.Sync("alpha", &l.alpha)
	for c := range l.critics {
		l.critics[c].Sync(a, fmt.Sprint(c, ".online"))
		l.targets[c].Sync(a, fmt.Sprint(c, ".frozen"))
	}
	for i, sh := range l.shards {
		// Format 1 kept none. They count as 0 until new steps have replaced the old ones.
		if name := fmt.Sprint("entropies", i); !a.Lacks(name) {
			agents.SyncFixed(a, name, sh.entropies)
		}
	}
}
