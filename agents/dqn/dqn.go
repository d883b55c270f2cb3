// Package dqn is deep Q-learning with replay, a target network and multi-step returns, in its double
// (van Hasselt et al., 2016) and dueling (Wang et al., 2016) form.
//
// Q is a state's value plus an action's advantage. The policy needs only the advantages.
package dqn

import (
	"errors"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
)

// Algorithm is DQN.
var Algorithm = agents.Algorithm{Name: "dqn", Steps: 5_000_000, Defaults: func() agents.Settings {
	return &Settings{
		Sampling: agents.DefaultSampling(), Replay: agents.DefaultReplay(),
		Exploration: agents.Exploration{StartEpsilon: 0.2, EndEpsilon: 0.05, ExplorationFraction: 0.3},
	}
}}

// Settings holds DQN's settings.
type Settings struct {
	agents.Sampling    `yaml:",inline"`
	agents.Replay      `yaml:",inline"`
	agents.Exploration `yaml:",inline"`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	return errors.Join(s.Sampling.Validate(), s.Replay.Validate(), s.Exploration.Validate())
}

type learner struct {
	*agents.Team
	settings         Settings
	advantage, value agents.Target
	shards           []*shard
}

type shard struct {
	*agents.Lookahead
	batch          *agents.Batch
	best           []int32
	scores, values kernel.Matrix
	q              kernel.Matrix
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	team, err := agents.NewTeam(task, s.Sampling, false, s.BatchSize, s.Depth(s.Envs))
	if err != nil {
		return nil, err
	}
	l := &learner{Team: team, settings: *s, advantage: agents.NewTarget(team.Actor), value: agents.NewTarget(team.NewCritic())}
	return l, team.Minimize(func(_ int, g *nn.Graph) []nn.Node {
		sh := &shard{Lookahead: s.NewLookahead(team), batch: team.NewBatch()}
		sh.best = make([]int32, len(sh.Steps))
		l.shards = append(l.shards, sh)
		q := g.Dueling(sh.batch.ValueNode(g, l.value.Online), sh.batch.ScoreNode(g, l.advantage.Online), g.Input(&sh.batch.Mask))
		return []nn.Node{g.Huber(g.Pick(q, g.Input(&sh.batch.Choices)), g.Input(&sh.Targets))}
	})
}

func (l *learner) Learn() (agents.Progress, error) {
	return l.settings.Learn(l.Team, l.act, l.replay, l.advantage, l.value)
}

// act takes one ε-greedy step in each of a sampler's environments.
func (l *learner) act(i int) error {
	s, scores, epsilon := l.Samplers[i], &l.shards[i].scores, l.settings.Epsilon(l.Core)
	s.Open.Score(scores, l.advantage.Online)
	s.Open.Greedy(s.Choices, scores)
	for d := range s.Choices {
		if s.Random.Float32() < epsilon {
			s.Choices[d] = s.RandomChoice(d)
		}
	}
	return s.Act(nil)
}

// replay fills a shard. The online network picks each next action, and the frozen one values it.
func (l *learner) replay(i int) {
	s, sh := l.Samplers[i], l.shards[i]
	sh.Draw(s, l.settings.NStep, l.settings.Gamma)
	next := sh.batch
	next.Load(s.Memory, sh.Next)
	next.Score(&sh.scores, l.advantage.Online)
	next.Greedy(sh.best, &sh.scores)
	next.Score(&sh.scores, l.advantage.Frozen)
	next.Value(&sh.values, l.value.Frozen)
	nn.Dueling(&sh.q, &sh.values, &sh.scores, &next.Mask)
	for j, best := range sh.best {
		sh.Bootstrap(j, sh.q.Row(int(best))[j])
	}
	sh.batch.Load(s.Memory, sh.Steps)
}

func (l *learner) Sync(a agents.Archive) {
	l.Team.Sync(a)
	l.advantage.Sync(a, "advantage")
	l.value.Sync(a, "value")
}
