package agents

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/policy/mlp"
)

// OnPolicy holds the settings that A2C and PPO share.
type OnPolicy struct {
	Sampling  `yaml:",inline"`
	NumSteps  int     `yaml:"num_steps" range:"1,100000" doc:"The steps that every environment takes in a rollout."`
	GAELambda float32 `yaml:"gae_lambda" range:"0,1" doc:"λ of generalised advantage estimation."`
	EntCoef   float32 `yaml:"ent_coef" range:"0,1e6" doc:"The weight of the entropy bonus at the start; it falls in a straight line to zero."`
}

// Rollout is one sampler's latest steps with their advantages, and the minibatch of them that its shard reads.
type Rollout struct {
	Steps []int32 // in the sampler's buffer; Collect leaves them oldest first

	*Minibatch
	Advantages, Returns, OldLogProbs nn.Matrix // 1 x B

	sampler   *Sampler
	estimates []estimate // by step of the buffer
	critic    *Minibatch // apart from the actor's, so that the two can be loaded at once
	values    nn.Matrix

	ownAdvantages, ownReturns tally
	allAdvantages, allReturns tally // of all the rollouts
}

type estimate struct{ logProb, value, advantage float32 }

// Rollouts holds a Rollout for each sampler.
type Rollouts []*Rollout

// NewRollouts returns empty rollouts.
func (c *Core) NewRollouts(samplers Samplers) (rollouts Rollouts) {
	for _, s := range samplers {
		rollouts = append(rollouts, &Rollout{Minibatch: c.NewMinibatch(), critic: c.NewMinibatch(), sampler: s, estimates: make([]estimate, len(s.Buffer.Steps))})
	}
	return rollouts
}

// Collect takes steps with the actor's policy in each of the sampler's environments. It notes the
// log-probability of each choice, and the critic's value of each decision and of the one that follows the last.
func (r *Rollout) Collect(steps int, critic *mlp.Network) error {
	s := r.sampler
	r.Steps = r.Steps[:0]
	for range steps {
		if err := s.Observe(); err != nil {
			return err
		}
		s.Softmax()
		s.Sample()
		for d, choice := range s.Choices {
			i := s.Buffer.Index(0, d)
			r.estimates[i] = estimate{logProb: s.LogProbs.Row(int(choice))[d]}
			r.Steps = append(r.Steps, i)
		}
		if err := s.Step(); err != nil {
			return err
		}
	}
	if err := s.Observe(); err != nil {
		return err
	}
	decisions := r.Steps
	for d := range s.Choices {
		i := s.Buffer.Index(0, d)
		r.estimates[i] = estimate{}
		decisions = append(decisions, i)
	}
	r.Steps = decisions[:len(r.Steps)]
	r.evaluate(decisions, critic)
	return nil
}

// evaluate notes the critic's value of each decision.
func (r *Rollout) evaluate(decisions []int32, critic *mlp.Network) {
	const together = 256 // few enough to stay in cache
	for some := range slices.Chunk(decisions, together) {
		r.critic.LoadStates(r.sampler.Buffer, some)
		r.critic.Value(&r.values, critic)
		for j, value := range r.values.Row(0) {
			r.estimates[some[j]].value = value
		}
	}
}

// ValueNode is the critic's values of the minibatch.
func (r *Rollout) ValueNode(g *nn.Graph, critic *mlp.Network) nn.Node {
	return r.critic.ValueNode(g, critic)
}

// EstimateAdvantages is generalised advantage estimation (Schulman et al., 2016), from the newest step back.
// A truncated step only lends its value to the one before it, and keeps an advantage of 0.
func (r *Rollout) EstimateAdvantages(gamma, lambda float32) {
	buffer := r.sampler.Buffer
	r.ownAdvantages, r.ownReturns = tally{}, tally{}
	for j := len(r.Steps) - 1; j >= 0; j-- {
		i := r.Steps[j]
		step, now, next := &buffer.Steps[i], &r.estimates[i], &r.estimates[buffer.Next(i)]
		switch step.Ending {
		case Truncated:
			continue
		case Terminated:
			now.advantage = step.Reward - now.value
		case Continued:
			delta := step.Reward + gamma*next.value - now.value
			now.advantage = delta + gamma*lambda*next.advantage
		}
		r.ownAdvantages.add(now.advantage)
		r.ownReturns.add(now.value + now.advantage)
	}
}

// NormalizeAdvantages makes Load give advantages that have mean 0 and variance 1 over all the rollouts.
func (all Rollouts) NormalizeAdvantages() {
	var advantages, returns tally
	for _, r := range all {
		advantages.merge(r.ownAdvantages)
		returns.merge(r.ownReturns)
	}
	for _, r := range all {
		r.allAdvantages, r.allReturns = advantages, returns
	}
}

// ExplainedVariance returns the share of the variance of all the rollouts' returns that the critic
// foresaw: 1 at best, and 0 or less if it is of no use.
func (r *Rollout) ExplainedVariance() float64 {
	if r.allReturns.variance() == 0 {
		return 0
	}
	return 1 - r.allAdvantages.variance()/r.allReturns.variance()
}

// Load makes the given steps the minibatch.
func (r *Rollout) Load(steps []int32) {
	r.LoadAdvantages(steps)
	r.LoadReturns(steps)
}

// LoadReturns is the critic's part of Load: it sets Returns and what ValueNode reads.
func (r *Rollout) LoadReturns(steps []int32) {
	r.critic.LoadStates(r.sampler.Buffer, steps)
	r.Returns.Resize(1, len(steps))
	returns := r.Returns.Row(0)
	for j, i := range steps {
		returns[j] = r.estimates[i].value + r.estimates[i].advantage
	}
}

// LoadAdvantages is the actor's part of Load. It may run beside LoadReturns.
func (r *Rollout) LoadAdvantages(steps []int32) {
	buffer := r.sampler.Buffer
	r.loadChoices(buffer, steps)
	mean, scale := float32(0), float32(1)
	if r.allAdvantages.count > 1 {
		mean, scale = float32(r.allAdvantages.mean()), float32(1/(math.Sqrt(r.allAdvantages.variance())+1e-8))
	}
	r.Advantages.Resize(1, len(steps))
	r.OldLogProbs.Resize(1, len(steps))
	advantages, logProbs := r.Advantages.Row(0), r.OldLogProbs.Row(0)
	for j, i := range steps {
		e := r.estimates[i]
		advantages[j] = (e.advantage - mean) * scale
		logProbs[j] = e.logProb
		if buffer.Steps[i].Ending == Truncated {
			advantages[j] = 0
		}
	}
}

// tally gives the mean and the variance of some numbers.
type tally struct{ count, sum, squares float64 }

func (t *tally) add(x float32) { t.merge(tally{1, float64(x), float64(x) * float64(x)}) }

func (t *tally) merge(other tally) {
	t.count += other.count
	t.sum += other.sum
	t.squares += other.squares
}

func (t *tally) mean() float64 { return t.sum / max(t.count, 1) }

func (t *tally) variance() float64 { return max(t.squares/max(t.count, 1)-t.mean()*t.mean(), 0) }
