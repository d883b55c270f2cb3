// Package sac is soft actor-critic for discrete actions (Christodoulou, 2019): twin critics with
// target networks, an actor that follows the lesser of them, and a temperature that is tuned so that
// the policy's entropy meets a target. The critics are dueling, and targets sum several rewards.
package sac

import (
	"errors"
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
	Alpha           float32 `yaml:"alpha" doc:"The temperature at the start."`
	AlphaRate       float32 `yaml:"alpha_rate" doc:"The step size of the temperature's logarithm; 0 keeps it fixed."`
	TargetEntropy   float32 `yaml:"target_entropy" doc:"The entropy to aim for, as a share of a uniform choice's; it falls to a quarter of that."`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	return errors.Join(
		s.Sampling.Validate(), s.Replay.Validate(),
		agents.InRange("alpha", s.Alpha, leastAlpha, mostAlpha),
		agents.InRange("alpha_rate", s.AlphaRate, 0, 1),
		agents.InRange("target_entropy", s.TargetEntropy, 0, 1),
	)
}

const leastAlpha, mostAlpha = 1e-7, 1e3

type learner struct {
	*agents.Team
	settings           Settings
	advantages, values [2]agents.Target
	alpha              float32
	shards             []*shard
}

type shard struct {
	*agents.Lookahead
	batch                   *agents.Batch
	q                       [2]kernel.Matrix // the first ends up as the lesser of both
	scores, probs, logProbs kernel.Matrix
	row                     kernel.Matrix
	excessEntropy           float32 // the mean over the next states
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	team, err := agents.NewTeam(task, s.Sampling, false, s.BatchSize, s.Depth(s.Envs))
	if err != nil {
		return nil, err
	}
	l := &learner{Team: team, settings: *s, alpha: s.Alpha}
	for c := range l.values {
		l.advantages[c], l.values[c] = agents.NewTarget(team.NewScorer()), agents.NewTarget(team.NewCritic())
	}
	return l, team.Minimize(func(_ int, g *nn.Graph) []nn.Node {
		sh := &shard{Lookahead: s.NewLookahead(team), batch: team.NewBatch()}
		l.shards = append(l.shards, sh)
		mask, choices, targets := g.Input(&sh.batch.Mask), g.Input(&sh.batch.Choices), g.Input(&sh.Targets)
		losses := []nn.Node{g.SoftPolicy(sh.batch.ScoreNode(g, l.Actor), mask, g.Input(&sh.q[0]), &l.alpha)}
		for c := range l.values {
			q := g.Dueling(sh.batch.ValueNode(g, l.values[c].Online), sh.batch.ScoreNode(g, l.advantages[c].Online), mask)
			losses = append(losses, g.Huber(g.Pick(q, choices), targets))
		}
		return losses
	})
}

func (l *learner) Learn() (agents.Progress, error) {
	progress, err := l.settings.Learn(l.Team, l.act, l.replay, l.advantages[0], l.advantages[1], l.values[0], l.values[1])
	var excess float32
	for _, sh := range l.shards {
		excess += sh.excessEntropy / float32(len(l.shards))
	}
	l.alpha = min(max(l.alpha*float32(math.Exp(float64(-l.settings.AlphaRate*excess))), leastAlpha), mostAlpha)
	return progress, err
}

func (l *learner) act(i int) error {
	l.Samplers[i].SamplePolicy()
	return l.Samplers[i].Act(nil)
}

// replay fills a shard. A next state is worth Σ p(a) (Q(a) - α log p(a)).
func (l *learner) replay(i int) {
	s, sh := l.Samplers[i], l.shards[i]
	sh.Draw(s, l.settings.NStep, l.settings.Gamma)
	sh.batch.Load(s.Memory, sh.Next)
	l.lesserQ(sh)
	sh.batch.Score(&sh.scores, l.Actor)
	nn.Softmax(&sh.probs, &sh.logProbs, &sh.scores, &sh.batch.Mask)

	sh.excessEntropy = 0
	for j, value := range sh.expect(&sh.q[0]) {
		sh.Bootstrap(j, value)
	}
	for j, logProb := range sh.expect(&sh.logProbs) {
		sh.Bootstrap(j, -l.alpha*logProb)
		sh.excessEntropy -= logProb
	}
	kernel.Fold(&sh.row, kernel.Add, &sh.batch.Mask)
	kernel.MapScalar(&sh.row, kernel.Log, &sh.row, 0)
	target := l.settings.TargetEntropy * (0.25 + 0.75*l.Left())
	for _, uniformEntropy := range sh.row.Row(0) {
		sh.excessEntropy -= target * uniformEntropy
	}
	sh.excessEntropy /= float32(len(sh.Steps))

	sh.batch.Load(s.Memory, sh.Steps)
	l.lesserQ(sh)
}

// lesserQ sets sh.q[0] to the lesser of the frozen critics' values for the shard's batch.
func (l *learner) lesserQ(sh *shard) {
	for c := range sh.q {
		sh.batch.Score(&sh.scores, l.advantages[c].Frozen)
		sh.batch.Value(&sh.row, l.values[c].Frozen)
		nn.Dueling(&sh.q[c], &sh.row, &sh.scores, &sh.batch.Mask)
	}
	kernel.Map(&sh.q[0], kernel.Min, &sh.q[0], &sh.q[1])
}

// expect returns the mean of each column of x under the policy. It holds until the next call.
func (sh *shard) expect(x *kernel.Matrix) []float32 {
	kernel.Map(&sh.scores, kernel.Mul, x, &sh.probs)
	kernel.Fold(&sh.row, kernel.Add, &sh.scores)
	return sh.row.Row(0)
}

func (l *learner) Sync(a agents.Archive) {
	l.Team.Sync(a)
	a.Sync("alpha", &l.alpha)
	for c := range l.values {
		l.advantages[c].Sync(a, fmt.Sprint("advantage", c))
		l.values[c].Sync(a, fmt.Sprint("value", c))
	}
}
