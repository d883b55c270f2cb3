package agents

import (
	"errors"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Replay holds the settings of the learners that replay old steps.
type Replay struct {
	BufferSize      int `yaml:"buffer_size" doc:"The number of steps kept for replay."`
	BatchSize       int `yaml:"batch_size" doc:"The number of replayed steps in an update."`
	TrainFrequency  int `yaml:"train_frequency" doc:"The steps that every environment takes between updates."`
	NStep           int `yaml:"n_step" doc:"The number of rewards that a target sums before it bootstraps."`
	TargetFrequency int `yaml:"target_frequency" doc:"The updates between copies to the target networks."`
}

// DefaultReplay returns the defaults of Replay.
func DefaultReplay() Replay {
	return Replay{BufferSize: 32768, BatchSize: 512, TrainFrequency: 4, NStep: 8, TargetFrequency: 50}
}

// Validate reports the impossible settings.
func (r *Replay) Validate() error {
	return errors.Join(
		InRange("buffer_size", r.BufferSize, 1, 50_000_000),
		InRange("batch_size", r.BatchSize, 1, MaxBatch),
		InRange("train_frequency", r.TrainFrequency, 1, 10_000),
		InRange("n_step", r.NStep, 1, 10_000),
		InRange("target_frequency", r.TargetFrequency, 1, 1e9),
	)
}

// Depth returns the number of steps to remember of each of envs environments.
func (r *Replay) Depth(envs int) int { return max(r.BufferSize/envs, r.NStep) }

// MaxBatch is the limit on the samples in an update.
const MaxBatch = 1 << 18

// Learn is one round of a learner that replays. It calls act TrainFrequency times for each sampler.
// Once there are steps to replay it updates, and now and then copies each network to its target.
func (r *Replay) Learn(t *Team, act func(sampler int) error, fill func(shard int), targets ...Target) (Progress, error) {
	err := t.Sample(r.TrainFrequency, func(i int) (err error) {
		for n := 0; n < r.TrainFrequency && err == nil; n++ {
			err = act(i)
		}
		return err
	})
	if err == nil && t.Samplers[0].Memory.Depth() >= r.NStep {
		if err = t.Update(fill); t.Updates()%int64(r.TargetFrequency) == 0 {
			for _, target := range targets {
				copy(target.Frozen.Params, target.Online.Params)
			}
		}
	}
	return t.Progress(), err
}

// Target is a network beside the lagging copy that its targets come from.
type Target struct{ Online, Frozen *mlp.Network }

// NewTarget returns the Target of a network.
func NewTarget(online *mlp.Network) Target { return Target{online, online.Clone()} }

// Sync lists both networks.
func (t Target) Sync(a Archive, name string) {
	SyncFixed(a, name+".online", t.Online.Params)
	SyncFixed(a, name+".frozen", t.Frozen.Params)
}

// Lookahead is a shard's draw of steps to replay, with their multi-step returns.
type Lookahead struct {
	Steps, Next []int32
	Targets     kernel.Matrix // 1 x B: the rewards up to Next, to which Bootstrap adds the rest
	discounts   []float32
}

// NewLookahead returns the Lookahead of one of a team's shards.
func (r *Replay) NewLookahead(t *Team) *Lookahead {
	n := r.BatchSize / len(t.Samplers)
	l := &Lookahead{Steps: make([]int32, n), Next: make([]int32, n), discounts: make([]float32, n)}
	l.Targets.Resize(1, n)
	return l
}

// Draw picks new steps, each with the n rewards that followed it.
func (l *Lookahead) Draw(s *Sampler, n int, gamma float32) {
	s.Memory.Draw(l.Steps, n, s.Random)
	targets := l.Targets.Row(0)
	for j, i := range l.Steps {
		targets[j], l.discounts[j], l.Next[j] = s.Memory.Return(i, n, gamma)
	}
}

// Bootstrap completes target j with the value of its next step.
func (l *Lookahead) Bootstrap(j int, value float32) { l.Targets.Data[j] += l.discounts[j] * value }

// Exploration holds the settings of ε-greedy acting.
type Exploration struct {
	StartEpsilon        float32 `yaml:"start_epsilon" doc:"The chance of an exploring action at the start."`
	EndEpsilon          float32 `yaml:"end_epsilon" doc:"The chance that it falls to."`
	ExplorationFraction float32 `yaml:"exploration_fraction" doc:"The share of the run over which it falls."`
}

// Validate reports the impossible settings.
func (e *Exploration) Validate() error {
	return errors.Join(
		InRange("start_epsilon", e.StartEpsilon, 0, 1),
		InRange("end_epsilon", e.EndEpsilon, 0, 1),
		InRange("exploration_fraction", e.ExplorationFraction, 1e-6, 1),
	)
}

// Epsilon returns the chance of an exploring action by now.
func (e *Exploration) Epsilon(c *Core) float32 {
	return e.StartEpsilon + (e.EndEpsilon-e.StartEpsilon)*min((1-c.Left())/e.ExplorationFraction, 1)
}
