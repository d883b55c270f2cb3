package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy/features"
)

// Samplers are a learner's samplers. Sampler i feeds shard i of every update.
type Samplers []*Sampler

// NewSamplers returns the samplers for updates of batch steps. They store depth+1 steps of each environment.
func (c *Core) NewSamplers(s Sampling, batch, depth int) (Samplers, error) {
	if batch > maxBatch {
		return nil, fmt.Errorf("an update takes at most %d steps, not %d", maxBatch, batch)
	}
	records := 1 // in a typical decision
	if c.Layout.Ragged() {
		const manyStates = 200
		records = min(max(len(c.Task.Sim.Scenario.Machines), c.Task.MaxPMs), manyStates) * c.Layout.Nodes
	}
	longest := mostRecords(c.Layout, s.Shortlist)
	if bytes := 4 * float64(s.Envs) * float64(depth) * float64(min(records, longest)*c.Layout.Width); bytes > maxBufferBytes {
		return nil, fmt.Errorf("the stored steps could take %.0f GiB and the limit is %d GiB: keep fewer", bytes/(1<<30), maxBufferBytes>>30)
	}
	count := s.Samplers
	if count == 0 {
		count = nn.Shards(batch, 6*records*len(c.Actor.Params))
		for s.Envs%count != 0 {
			count /= 2
		}
	}
	if s.Envs%count != 0 || batch%count != 0 {
		return nil, fmt.Errorf("%d samplers cannot share %d envs and batches of %d evenly", count, s.Envs, batch)
	}
	samplers, envs := make(Samplers, count), s.Envs/count
	for i := range samplers {
		samplers[i] = &Sampler{
			Random:    NewRandom(c.Task.Seed, uint64(1+i)),
			Buffer:    newBuffer(c.Layout, envs, depth, longest, maxBufferBytes/int64(count)),
			Open:      c.NewMinibatch(),
			Choices:   make([]int32, envs),
			core:      c,
			encoder:   c.Layout.NewEncoder(),
			shortlist: shortlist{size: s.Shortlist, whole: c.NewMinibatch()},
			actions:   make([]int32, envs),
			seeds:     make([]uint64, envs),
			histories: make([][]int32, envs),
		}
	}
	return samplers, samplers.Each(func(i int) error { return samplers[i].begin() })
}

// Each calls work for every sampler, on all cores, and returns the first error.
func (all Samplers) Each(work func(sampler int) error) error {
	parallel.For(len(all), func(i int) { all[i].err = work(i) })
	for _, s := range all {
		if s.err != nil {
			return s.err
		}
	}
	return nil
}

// Sync lists the samplers' state.
func (all Samplers) Sync(a Archive) {
	for i, s := range all {
		s.sync(a, fmt.Sprintf("sampler%d.", i))
	}
}

// Sampler steps a vector of environments on one goroutine, and stores their steps. To take a step, call
// Observe, then Softmax or Explore, then Sample and Step.
type Sampler struct {
	Envs   *env.Vector
	Random *Random
	Buffer *Buffer

	Open     *Minibatch // the decisions that are to be made, of which only the scores and the mask can be read
	Scores   nn.Matrix  // K x B: the actor's, for Open
	Probs    nn.Matrix  // K x B: the chance of each choice
	LogProbs nn.Matrix  // K x B: their logarithms, after Softmax
	Choices  []int32    // by environment

	core           *Core
	encoder        *features.Encoder
	encoded        *features.Batch // nil once the environments have moved on
	shortlist      shortlist
	decisions      *features.Batch // what the shortlist left
	actions        []int32
	counts, spread nn.Matrix
	err            error // of the last call of Each

	// By environment: the seed that its episode was drawn from, and its actions since.
	seeds     []uint64
	histories [][]int32
}

func (s *Sampler) begin() (err error) {
	// First episodes of different lengths keep the environments out of step with each other.
	length := s.core.Task.Sim.Scenario.Requests
	if sim := s.core.Task.Sim; length == 0 && sim.Traits.Shuffled {
		length = sim.Known().Len()
	}
	s.Envs, err = s.core.Task.Sim.NewVector(len(s.seeds), s.core.Reward, func(environment int) env.Episode {
		s.seeds[environment], s.histories[environment] = s.Random.Uint64(), s.histories[environment][:0]
		episode := s.core.Episode(NewRandom(s.seeds[environment], 0))
		if s.Envs == nil && length > 0 {
			episode.Requests = 1 + s.Random.IntN(length)
		}
		return episode
	})
	return err
}

// Observe opens the environments' next decisions: it sets Open and Scores, and stores them at age 0.
func (s *Sampler) Observe() error {
	if s.encoded == nil {
		s.encoded = s.encoder.Encode(s.Envs.Observations)
	}
	s.decisions = s.shortlist.cut(s.encoded, s.core.Actor, s.Random)
	schema := s.core.Layout
	hindsight := schema.Hindsight(&s.decisions.Records)
	for d := range s.Choices {
		const horizon = 50 // steps
		column := d
		if schema.Ragged() {
			column = int(s.decisions.Offsets[d])
		}
		hindsight[column] = horizon / (float32(s.Envs.Env(d).Remaining()) + horizon)
	}
	s.Open.records, s.Open.offsets = s.decisions.Records, s.decisions.Offsets
	s.Open.view()
	s.Open.Score(&s.Scores, s.core.Actor)
	return s.Buffer.open(s.decisions)
}

// Actions returns the cluster's action for each choice of an open decision, or features.NoAction.
func (s *Sampler) Actions(environment int) []int32 {
	return s.decisions.Actions[s.decisions.Offsets[environment]:s.decisions.Offsets[environment+1]]
}

// Shortlisted reports whether an open decision offers fewer choices than its cluster does.
func (s *Sampler) Shortlisted(environment int) bool {
	return len(s.Actions(environment)) < int(s.encoded.Offsets[environment+1]-s.encoded.Offsets[environment])
}

// Softmax sets Probs and LogProbs to the softmax of Scores.
func (s *Sampler) Softmax() { nn.Softmax(&s.Probs, &s.LogProbs, &s.Scores, &s.Open.Mask) }

// Explore sets Probs to a policy of Q-learning. The chance epsilon is shared evenly by the legal choices.
// The rest goes to them by the softmax of their scores over the temperature, or to the best if that is 0.
func (s *Sampler) Explore(epsilon, temperature float32) {
	if temperature > 0 {
		kernel.MapScalar(&s.spread, kernel.Div, &s.Scores, temperature)
		nn.Softmax(&s.Probs, &s.LogProbs, &s.spread, &s.Open.Mask)
	} else {
		s.Open.Greedy(s.Choices, &s.Scores)
		s.Probs.Zero(s.Scores.Rows, s.Scores.Cols)
		for d, best := range s.Choices {
			s.Probs.Row(int(best))[d] = 1
		}
	}
	kernel.Fold(&s.counts, kernel.Add, &s.Open.Mask)
	kernel.MapScalar(&s.spread, kernel.Mul, &s.Open.Mask, epsilon)
	kernel.Map(&s.spread, kernel.Div, &s.spread, &s.counts)
	kernel.MapScalar(&s.Probs, kernel.Mul, &s.Probs, 1-epsilon)
	kernel.Map(&s.Probs, kernel.Add, &s.Probs, &s.spread)
}

// Sample draws Choices from Probs.
func (s *Sampler) Sample() { s.Open.Sample(s.Choices, &s.Probs, s.Random) }

// StoreBehavior stores Probs beside the open decisions, for Minibatch.LoadBehavior.
func (s *Sampler) StoreBehavior() {
	data, stride := s.Probs.Data, s.Probs.Stride
	for d := range s.Choices {
		chances := s.Buffer.behaviorOf(s.Buffer.Index(0, d))
		for k := range chances {
			chances[k] = data[k*stride+d]
		}
	}
}

// Step carries out Choices. The finished steps are then at age 1 in the buffer.
func (s *Sampler) Step() error {
	for d, choice := range s.Choices {
		s.actions[d] = s.Actions(d)[choice]
		s.histories[d] = append(s.histories[d], s.actions[d])
	}
	s.encoded = nil
	if err := s.Envs.Step(s.actions); err != nil {
		return err
	}
	for d, choice := range s.Choices {
		step := &s.Buffer.Steps[s.Buffer.Index(0, d)]
		step.Choice, step.Reward = choice, s.Envs.Rewards[d]
		if s.Envs.Terminated[d] {
			step.Ending = Terminated
		} else if s.Envs.Truncated[d] {
			step.Ending = Truncated
		}
	}
	s.Buffer.advance()
	return nil
}

// sync lists the sampler's state. An environment is kept as its episode and its actions so far.
func (s *Sampler) sync(a Archive, name string) {
	s.Random.Sync(a, name+"random")
	s.Buffer.sync(a, name)
	if !a.Lacks(name + "seeds") { // format 1 has no seeds: the first numbers of a history describe its episode
		SyncFixed(a, name+"seeds", s.seeds)
	}
	for d := range s.seeds {
		ep := s.Envs.Env(d).Episode()
		history := append([]int32{int32(ep.Start), int32(ep.End), int32(ep.Requests), int32(ep.PMs)}, s.histories[d]...)
		a.Sync(fmt.Sprintf("%senv%d", name, d), &history)
		if !a.Restoring() {
			continue
		}
		if err := s.replay(d, history); err != nil {
			a.Fail(err)
			return
		}
	}
}

// replay brings an environment to where its history ends.
func (s *Sampler) replay(environment int, history []int32) error {
	const header = 4
	if len(history) < header || history[3] > maxPMs {
		return errors.New("an environment's episode is missing or wrong")
	}
	ep := s.core.Episode(NewRandom(s.seeds[environment], 0))
	ep.Start, ep.End, ep.Requests, ep.PMs = int(history[0]), int(history[1]), int(history[2]), int(history[3])
	// Format 1 also lists the VMs that were turned away, which took no decision.
	s.histories[environment] = slices.DeleteFunc(history[header:], func(action int32) bool { return action < 0 })
	s.encoded = nil
	return s.Envs.Reset(environment, ep, s.histories[environment]...)
}
