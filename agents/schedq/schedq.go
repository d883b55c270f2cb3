// Package schedq is Q-learning on afterstates, after Sheng et al., "Learning to Schedule Multi-NUMA
// Virtual Machines via Reinforcement Learning" (2022). The formulas are this project's reading of it.
//
// V values the cluster as it would stand after a placement, and actions rank by V(after) - V(before).
// A shared network gives V as the mean over the PMs of each one's value.
//
// With the delta reward a step is credited, on top of its reward r, with the change that it made to
// the cluster's potential Φ, which is minus its risk: δ(t) = Φ(t) - Φ(t-1). V is the potential that a
// step starts from plus the discounted credits, so its n-step target is
//
//	Φ(t-1) + Σ γ^k (r(t+k) + δ(t+k)) + γ^n (max V(after(t+n)) - Φ(t+n-1))
//
// Φ is zero at the end of an episode, and throughout without the delta reward.
// With episodic guidance, an exploring step may replay the choice that has led
// to the best return yet seen from the same state.
package schedq

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Algorithm is SchedQ.
var Algorithm = agents.Algorithm{Name: "schedq", Steps: 5_000_000, Defaults: func() agents.Settings {
	s := &Settings{
		Sampling: agents.DefaultSampling(), Replay: agents.DefaultReplay(),
		Exploration: agents.Exploration{StartEpsilon: 0.3, EndEpsilon: 0.05, ExplorationFraction: 0.3},
		DeltaReward: 300, Guidance: 0.25, GuidanceSize: 65536,
	}
	s.Reward, s.LearningRate, s.Gamma, s.NStep, s.TargetFrequency = "misfit", 5e-3, 0.99, 16, 20
	return s
}}

// Settings holds SchedQ's settings.
type Settings struct {
	agents.Sampling    `yaml:",inline"`
	agents.Replay      `yaml:",inline"`
	agents.Exploration `yaml:",inline"`
	DeltaReward        float32 `yaml:"delta_reward" doc:"The weight of the change that a step makes to the cluster's risk; 0 turns the delta reward off."`
	Guidance           float32 `yaml:"guidance" doc:"The chance that an exploring step replays the best choice seen in its state; 0 turns episodic guidance off."`
	GuidanceSize       int     `yaml:"guidance_size" doc:"The number of states whose best choice is kept."`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	return errors.Join(
		s.Sampling.Validate(), s.Replay.Validate(), s.Exploration.Validate(),
		agents.InRange("delta_reward", s.DeltaReward, 0, 1e6),
		agents.InRange("guidance", s.Guidance, 0, 1),
		agents.InRange("guidance_size", s.GuidanceSize, 1, 50_000_000),
	)
}

type learner struct {
	*agents.Team
	settings Settings
	value    agents.Target
	shards   []*shard
}

type shard struct {
	*agents.Lookahead
	guide      *guide
	potentials []float32 // by step of the memory: Φ(t-1)

	batch            *agents.Batch
	weights, changes kernel.Matrix
	values, frozen   kernel.Matrix
	best             []int32
	scratch          mlp.Scratch
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	team, err := agents.NewTeam(task, s.Sampling, true, s.BatchSize, s.Depth(s.Envs))
	if err != nil {
		return nil, err
	}
	l := &learner{Team: team, settings: *s, value: agents.NewTarget(team.Actor)}
	return l, team.Minimize(func(i int, g *nn.Graph) []nn.Node {
		sampler := team.Samplers[i]
		sh := &shard{
			Lookahead: s.NewLookahead(team), batch: team.NewBatch(), potentials: make([]float32, len(sampler.Memory.Steps)),
			guide: newGuide(sampler, max(s.GuidanceSize/len(team.Samplers), 1)),
		}
		sh.best = make([]int32, len(sh.Steps))
		l.shards = append(l.shards, sh)
		v := g.Pool(g.Apply(l.value.Online, g.Input(&sh.batch.Features)), g.Input(&sh.weights), &sh.batch.Offsets)
		return []nn.Node{g.Huber(v, g.Input(&sh.Targets))}
	})
}

func (l *learner) Learn() (agents.Progress, error) {
	return l.settings.Learn(l.Team, l.act, l.replay, l.value)
}

// act takes one step in each of a sampler's environments.
func (l *learner) act(i int) error {
	s, sh, set := l.Samplers[i], l.shards[i], &l.settings
	l.greedy(s.Choices, s.Open, sh)
	epsilon := set.Epsilon(l.Core)
	for d := range s.Choices {
		if set.Guidance > 0 {
			sh.guide.note(d)
		}
		if s.Random.Float32() < epsilon {
			s.Choices[d] = s.RandomChoice(d)
			if s.Random.Float32() < set.Guidance {
				s.Choices[d] = sh.guide.bestOr(d, s.Choices[d])
			}
		}
	}
	return s.Act(func(d int, step *agents.Step) {
		now := s.Memory.Index(0, d)
		var potential float32
		if set.DeltaReward > 0 && step.Ending == agents.Continued {
			potential = -set.DeltaReward * float32(s.Envs[d].Risk())
		}
		step.Reward += potential - sh.potentials[now]
		if step.Ending != agents.Continued && set.Guidance > 0 {
			sh.guide.learn(d, set.Gamma)
		}
		sh.potentials[s.Memory.Next(now)] = potential
	})
}

// greedy sets each choice to the action of b with the largest V(after) - V(before).
func (l *learner) greedy(choices []int32, b *agents.Batch, sh *shard) {
	l.value.Online.Forward(&sh.values, &b.Features, &sh.scratch)
	sh.changes.Resize(1, sh.values.Cols)
	changes := sh.changes.Row(0)
	l.Layout.Changes(changes, sh.values.Row(0), &b.Records, b.Offsets)
	_, bases := l.Layout.Afterstates(&b.Records)
	for d := range choices {
		first, best := b.Offsets[d], int32(-1)
		for j := range b.Offsets[d+1] - first {
			if isAction := int32(bases[first+j]) != j; isAction && (best < 0 || changes[first+j] > changes[first+best]) {
				best = j
			}
		}
		choices[d] = best
	}
}

// replay fills a shard. The online network picks each next action, and the frozen one values it.
func (l *learner) replay(i int) {
	s, sh := l.Samplers[i], l.shards[i]
	sh.Draw(s, l.settings.NStep, l.settings.Gamma)
	b := sh.batch
	b.LoadRecords(s.Memory, sh.Next)
	l.greedy(sh.best, b, sh)
	b.LoadAfterstates(&sh.weights, s.Memory, sh.Next, sh.best)
	l.value.Frozen.Forward(&sh.frozen, &b.Features, &sh.scratch)
	values, weights := sh.frozen.Row(0), sh.weights.Row(0)
	for j, step := range sh.Steps {
		var next float32
		for record := b.Offsets[j]; record < b.Offsets[j+1]; record++ {
			next += weights[record] * values[record]
		}
		sh.Bootstrap(j, next-sh.potentials[sh.Next[j]])
		sh.Targets.Data[j] += sh.potentials[step]
		sh.best[j] = s.Memory.Steps[step].Choice
	}
	b.LoadAfterstates(&sh.weights, s.Memory, sh.Steps, sh.best)
}

func (l *learner) Sync(a agents.Archive) {
	l.Team.Sync(a)
	l.value.Sync(a, "value")
	for i, sh := range l.shards {
		agents.SyncFixed(a, fmt.Sprint("potentials", i), sh.potentials)
		sh.guide.sync(a, fmt.Sprintf("guide%d.", i))
	}
}
