package agents

import (
	"errors"
	"math"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// OnPolicy holds the settings that A2C and PPO share.
type OnPolicy struct {
	Sampling  `yaml:",inline"`
	NumSteps  int     `yaml:"num_steps" doc:"The steps that every environment takes in a rollout."`
	GAELambda float32 `yaml:"gae_lambda" doc:"λ of generalised advantage estimation."`
	EntCoef   float32 `yaml:"ent_coef" doc:"The weight of the entropy bonus at the start; it falls in a straight line to zero."`
}

// Validate reports the impossible settings.
func (s *OnPolicy) Validate() error {
	return errors.Join(
		s.Sampling.Validate(),
		InRange("num_steps", s.NumSteps, 1, 100_000),
		InRange("gae_lambda", s.GAELambda, 0, 1),
		InRange("ent_coef", s.EntCoef, 0, 1e6),
	)
}

// ActorCritic is a Team that gathers rollouts and estimates their advantages.
type ActorCritic struct {
	*Team
	Critic   *mlp.Network
	Rollouts []*Rollout // by sampler
	EntCoef  float32    // as it has decayed

	onPolicy OnPolicy
	mean     float32 // of the advantages
	scale    float32
}

// Rollout is one sampler's latest steps, and the minibatch of them that its shard reads.
type Rollout struct {
	Steps []int32 // in the sampler's memory, oldest first

	Batch                         *Batch
	Advantages, Returns, LogProbs kernel.Matrix // 1 x B

	sampler         *Sampler
	estimates       []estimate // by step of the memory
	open            []int32
	values          kernel.Matrix
	sum, sumSquares float64 // of the advantages
}

type estimate struct{ logProb, value, advantage float32 }

// NewActorCritic returns an ActorCritic for updates of batch samples. policyLoss gives a shard's loss
// from the actor's logits; the critic's squared error is added to it.
func NewActorCritic(task Task, s OnPolicy, batch int, policyLoss func(g *nn.Graph, logits nn.Node, r *Rollout, entCoef *float32) nn.Node) (*ActorCritic, error) {
	team, err := NewTeam(task, s.Sampling, false, batch, s.NumSteps)
	if err != nil {
		return nil, err
	}
	ac := &ActorCritic{Team: team, Critic: team.NewCritic(), onPolicy: s}
	return ac, team.Minimize(func(shard int, g *nn.Graph) []nn.Node {
		sampler := team.Samplers[shard]
		r := &Rollout{Batch: team.NewBatch(), sampler: sampler, estimates: make([]estimate, len(sampler.Memory.Steps))}
		ac.Rollouts = append(ac.Rollouts, r)
		return []nn.Node{
			policyLoss(g, r.Batch.ScoreNode(g, ac.Actor), r, &ac.EntCoef),
			g.SquaredError(r.Batch.ValueNode(g, ac.Critic), g.Input(&r.Returns)),
		}
	})
}

// Gather takes a new rollout in every sampler.
func (ac *ActorCritic) Gather() error {
	ac.EntCoef = ac.onPolicy.EntCoef * ac.Left()
	err := ac.Sample(ac.onPolicy.NumSteps, func(i int) error { return ac.Rollouts[i].gather(ac) })
	var sum, sumSquares float64
	for _, r := range ac.Rollouts {
		sum, sumSquares = sum+r.sum, sumSquares+r.sumSquares
	}
	n := float64(ac.onPolicy.NumSteps * ac.onPolicy.Envs)
	ac.mean, ac.scale = 0, 1
	if n > 1 {
		ac.mean, ac.scale = float32(sum/n), float32(1/(math.Sqrt(max(sumSquares/n-sum*sum/n/n, 0))+1e-8))
	}
	return err
}

func (r *Rollout) gather(ac *ActorCritic) error {
	s := r.sampler
	r.Steps = r.Steps[:0]
	for r.valueOpenSteps(ac.Critic); len(r.Steps) < ac.onPolicy.NumSteps*len(s.Envs); r.valueOpenSteps(ac.Critic) {
		s.SamplePolicy()
		for d, i := range r.open {
			r.estimates[i].logProb = s.LogProb(d)
		}
		r.Steps = append(r.Steps, r.open...)
		if err := s.Act(nil); err != nil {
			return err
		}
	}
	r.estimateAdvantages(ac.onPolicy.Gamma, ac.onPolicy.GAELambda)
	return nil
}

func (r *Rollout) valueOpenSteps(critic *mlp.Network) {
	r.open = r.open[:0]
	for d := range r.sampler.Envs {
		r.open = append(r.open, r.sampler.Memory.Index(0, d))
	}
	r.Batch.LoadStates(r.sampler.Memory, r.open)
	r.Batch.Value(&r.values, critic)
	for d, value := range r.values.Row(0) {
		r.estimates[r.open[d]] = estimate{value: value}
	}
}

// estimateAdvantages is generalised advantage estimation, from the newest step back.
func (r *Rollout) estimateAdvantages(gamma, lambda float32) {
	m := r.sampler.Memory
	r.sum, r.sumSquares = 0, 0
	for j := len(r.Steps) - 1; j >= 0; j-- {
		i := r.Steps[j]
		reward, discount, next := m.Return(i, 1, gamma)
		advantage := reward + discount*r.estimates[next].value - r.estimates[i].value
		if m.Steps[i].Ending == Continued {
			advantage += gamma * lambda * r.estimates[next].advantage
		}
		r.estimates[i].advantage = advantage
		r.sum, r.sumSquares = r.sum+float64(advantage), r.sumSquares+float64(advantage)*float64(advantage)
	}
}

// Load makes the given steps a shard's minibatch. Advantages are normalised over all the rollouts.
func (ac *ActorCritic) Load(shard int, steps []int32) {
	r := ac.Rollouts[shard]
	r.Batch.Load(r.sampler.Memory, steps)
	r.Advantages.Resize(1, len(steps))
	r.Returns.Resize(1, len(steps))
	r.LogProbs.Resize(1, len(steps))
	advantages, returns, logProbs := r.Advantages.Row(0), r.Returns.Row(0), r.LogProbs.Row(0)
	for j, i := range steps {
		e := r.estimates[i]
		advantages[j], returns[j], logProbs[j] = (e.advantage-ac.mean)*ac.scale, e.value+e.advantage, e.logProb
	}
}

// Sync implements Learner.
func (ac *ActorCritic) Sync(a Archive) {
	ac.Team.Sync(a)
	SyncFixed(a, "critic", ac.Critic.Params)
}
