package agents

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
)

// Sampler steps some environments in lockstep, on one goroutine, and remembers their steps.
// To step, set Choices from Open and call Act.
type Sampler struct {
	Envs    []*env.Env
	Random  *Random
	Memory  *Memory
	Open    *Batch  // the decisions that are to be made, without States and Choices
	Choices []int32 // by environment

	core         *Core
	encoder      *features.Encoder
	decisions    *features.Batch
	observations []*env.Observation

	logits, probs, logProbs kernel.Matrix
}

// newSampler returns a sampler that remembers depth steps of each environment, in mostBytes or fewer.
func newSampler(core *Core, number, envs, depth int, mostBytes int64) (*Sampler, error) {
	s := &Sampler{
		Random: NewRandom(core.Task.Seed, uint64(1+number)), Memory: newMemory(envs, depth, core.Layout.Width, core.Layout.Ragged(), mostBytes),
		Open: core.NewBatch(), Choices: make([]int32, envs), core: core, encoder: core.Layout.NewEncoder(),
	}
	for range envs {
		e := core.Task.Sim.NewEnv(core.Reward)
		s.Envs, s.observations = append(s.Envs, e), append(s.observations, e.Observation())
		// First episodes of different lengths keep the environments out of step with each other.
		requests := 0
		if length := core.Task.Sim.Scenario.Requests; length > 0 {
			requests = 1 + s.Random.IntN(length)
		}
		if err := s.restart(e, requests); err != nil {
			return nil, err
		}
	}
	return s, s.observe()
}

// restart begins a new episode that has a decision to make.
func (s *Sampler) restart(e *env.Env, requests int) error {
	const tries = 10_000
	for range tries {
		episode := s.core.Episode(s.Random)
		episode.Requests = requests
		if _, err := e.Reset(episode); err != nil || !e.Done() {
			return err
		}
	}
	return errors.New("next to no VM of the training split fits an empty PM")
}

func (s *Sampler) observe() error {
	layout := s.core.Layout
	s.decisions = s.encoder.Encode(s.observations)
	hindsight := layout.Hindsight(&s.decisions.Records)
	for d, e := range s.Envs {
		const horizon = 50 // steps
		column, left := d, float32(e.Remaining())
		if layout.Ragged() {
			column = int(s.decisions.Offsets[d])
		}
		hindsight[column] = horizon / (left + horizon)
	}
	s.Open.Records, s.Open.Offsets = s.decisions.Records, s.decisions.Offsets
	s.Open.view()
	return s.Memory.open(s.decisions)
}

// Actions returns the cluster's action for each choice of an open decision, or features.NoAction.
func (s *Sampler) Actions(environment int) []int32 {
	return s.decisions.Actions[s.decisions.Offsets[environment]:s.decisions.Offsets[environment+1]]
}

// SamplePolicy draws Choices from the softmax of the actor's scores.
func (s *Sampler) SamplePolicy() {
	s.Open.Score(&s.logits, s.core.Actor)
	nn.Softmax(&s.probs, &s.logProbs, &s.logits, &s.Open.Mask)
	s.Open.Sample(s.Choices, &s.probs, s.Random)
}

// LogProb returns the log-probability of the choice that SamplePolicy made for an environment.
func (s *Sampler) LogProb(environment int) float32 {
	return s.logProbs.Row(int(s.Choices[environment]))[environment]
}

// RandomChoice returns any legal choice of an open decision.
func (s *Sampler) RandomChoice(environment int) int32 {
	for actions := s.Actions(environment); ; {
		if choice := s.Random.IntN(len(actions)); actions[choice] != features.NoAction {
			return int32(choice)
		}
	}
}

// Act carries out Choices, and opens the next decisions. after, if not nil, sees each finished step
// before a new episode can replace its own.
func (s *Sampler) Act(after func(environment int, step *Step)) error {
	steps := s.Memory.Steps[s.Memory.Index(0, 0):]
	for d, e := range s.Envs {
		result, err := e.Step(int(s.Actions(d)[s.Choices[d]]))
		if err != nil {
			return err
		}
		step := &steps[d]
		step.Choice, step.Reward = s.Choices[d], float32(result.Reward)
		if result.Terminated {
			step.Ending = Terminated
		} else if result.Truncated {
			step.Ending = Truncated
		}
		if after != nil {
			after(d, step)
		}
		if step.Ending != Continued {
			if err := s.restart(e, 0); err != nil {
				return err
			}
		}
	}
	s.Memory.advance()
	return s.observe()
}

// sync lists the sampler's state. An environment is kept as its episode and its actions so far.
func (s *Sampler) sync(a Archive, name string) {
	s.Random.Sync(a, name+"random")
	s.Memory.sync(a, name)
	for d, e := range s.Envs {
		ep := e.Episode()
		history := append([]int32{int32(ep.Start), int32(ep.End), int32(ep.Requests), int32(ep.PMs)}, e.Actions()...)
		if a.Sync(fmt.Sprintf("%senv%d", name, d), &history); a.Restoring() {
			if err := s.replay(e, history); err != nil {
				a.Fail(err)
				return
			}
		}
	}
	if a.Restoring() && s.Memory.consistent() {
		if err := s.observe(); err != nil {
			a.Fail(err)
		}
	}
}

func (s *Sampler) replay(e *env.Env, history []int32) error {
	if len(history) < 4 || int(history[3]) < s.core.Task.MinPMs || int(history[3]) > s.core.Task.MaxPMs {
		return errors.New("an environment's episode is missing or wrong")
	}
	_, err := e.Reset(env.Episode{Start: int(history[0]), End: int(history[1]), Requests: int(history[2]), PMs: int(history[3])})
	for _, action := range history[4:] {
		if err == nil && action >= 0 {
			_, err = e.Step(int(action))
		}
	}
	if err == nil && e.Done() {
		return env.ErrEpisodeOver
	}
	return err
}
