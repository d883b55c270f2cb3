package agents

import (
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Replay holds the settings of the learners that replay old steps.
type Replay struct {
	BufferSize      int `yaml:"buffer_size" range:"1,50000000" doc:"The number of steps kept for replay."`
	BatchSize       int `yaml:"batch_size" range:"1,262144" doc:"The number of replayed steps in an update."`
	TrainFrequency  int `yaml:"train_frequency" range:"1,10000" doc:"The steps that every environment takes between updates."`
	NStep           int `yaml:"n_step" range:"1,10000" doc:"The number of rewards that a target sums before it bootstraps."`
	TargetFrequency int `yaml:"target_frequency" range:"1,1e9" doc:"The updates between copies to the target networks."`
}

// DefaultReplay returns the defaults of Replay.
func DefaultReplay() Replay {
	return Replay{BufferSize: 32768, BatchSize: 512, TrainFrequency: 4, NStep: 8, TargetFrequency: 50}
}

// Depth returns the number of steps to store of each of envs environments.
func (r *Replay) Depth(envs int) int { return max(r.BufferSize/envs, r.NStep) }

// Ready reports whether the samplers have stored a step with NStep others after it.
func (r *Replay) Ready(samplers Samplers) bool { return samplers[0].Buffer.Depth() > r.NStep }

// ReplayBatch is one shard's draw of steps to replay.
type ReplayBatch struct {
	*Minibatch
	Steps   []int32
	Next    []int32   // by step: the one that its target bootstraps from
	Targets nn.Matrix // 1 x B: the rewards up to Next, to which Bootstrap adds the rest

	discounts []float32
}

// NewReplayBatch returns a batch of the given number of steps.
func (c *Core) NewReplayBatch(size int) *ReplayBatch {
	b := &ReplayBatch{Minibatch: c.NewMinibatch(), Steps: make([]int32, size), Next: make([]int32, size), discounts: make([]float32, size)}
	b.Targets.Resize(1, size)
	return b
}

// Draw picks new steps, and sums the n discounted rewards from each.
func (b *ReplayBatch) Draw(s *Sampler, n int, gamma float32) {
	s.Buffer.Draw(b.Steps, n, s.Random)
	targets := b.Targets.Row(0)
	for j, i := range b.Steps {
		targets[j], b.discounts[j], b.Next[j] = s.Buffer.Return(i, n, gamma)
	}
}

// Terminated reports whether the episode of step j ended at its Next, which leaves nothing to bootstrap.
func (b *ReplayBatch) Terminated(j int) bool { return b.discounts[j] == 0 }

// Bootstrap completes target j with the value of its next step.
func (b *ReplayBatch) Bootstrap(j int, value float32) { b.Targets.Data[j] += b.discounts[j] * value }

// QNetwork is a dueling network (Wang et al., 2016): Q is a state's value, plus an action's advantage,
// less the mean of the advantages under the policy that was followed when the step was stored.
//
// With that mean, and not the plain one, nothing that all the actions of a state share can be fitted by
// the advantages. They learn only how actions differ, however far off the value is.
type QNetwork struct {
	Advantage, Value *mlp.Network
	// Scale turns Advantage's scores into rewards. Actions differ by far less than one step of Adam moves
	// a score, so at full scale the advantages would be mostly noise.
	Scale float32
}

// Clone returns a copy, for use as a target network.
func (q QNetwork) Clone() QNetwork { return QNetwork{q.Advantage.Clone(), q.Value.Clone(), q.Scale} }

// CopyFrom overwrites q's weights.
func (q QNetwork) CopyFrom(other QNetwork) {
	copy(q.Advantage.Params, other.Advantage.Params)
	copy(q.Value.Params, other.Value.Params)
}

// Q sets dst, K x B, to the Q-values of a minibatch that has its Behavior, without a graph.
func (q QNetwork) Q(dst *nn.Matrix, m *Minibatch) {
	m.Score(dst, q.Advantage)
	kernel.MapScalar(dst, kernel.Mul, dst, q.Scale)
	m.Value(&m.output, q.Value)
	nn.Dueling(dst, &m.output, dst, &m.Behavior)
}

// Node is Q in a graph.
func (q QNetwork) Node(g *nn.Graph, m *Minibatch) nn.Node {
	return g.Dueling(m.ValueNode(g, q.Value), g.Scale(m.ScoreNode(g, q.Advantage), func() float32 { return q.Scale }), g.Input(&m.Behavior))
}

// Sync lists both networks, with a suffix after each name.
func (q QNetwork) Sync(a Archive, suffix string) {
	SyncFixed(a, "advantage"+suffix, q.Advantage.Params)
	SyncFixed(a, "value"+suffix, q.Value.Params)
}

// Exploration holds the settings of how DQN and SchedQ act in training.
type Exploration struct {
	Temperature         float32 `yaml:"temperature" range:"0,1e6" doc:"Training draws actions from the softmax of the network's scores over this; 0 takes the best."`
	StartEpsilon        float32 `yaml:"start_epsilon" range:"0,1" doc:"The chance of a uniformly random action at the start."`
	EndEpsilon          float32 `yaml:"end_epsilon" range:"0,1" doc:"The chance that it falls to."`
	ExplorationFraction float32 `yaml:"exploration_fraction" range:"1e-6,1" doc:"The share of the run over which it falls."`
}

// Epsilon returns the chance of a uniformly random action by now.
func (e *Exploration) Epsilon(c *Core) float32 {
	fallen := min((1-c.Left())/e.ExplorationFraction, 1)
	return e.StartEpsilon + (e.EndEpsilon-e.StartEpsilon)*fallen
}
