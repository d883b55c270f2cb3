package agents

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Core is the part of a learner that does not depend on its algorithm.
type Core struct {
	Task   Task
	Layout *features.Layout // of the standardised features that networks learn on
	Raw    *features.Layout // of the features that a policy reads
	Reward env.Reward
	Actor  *mlp.Network // the network that the policy acts by
	Steps  int64        // environment steps so far

	common  Common
	moments moments
	random  *Random
}

// NewCore returns a core with a new actor, or with a copy of the one in task.Init.
func NewCore(task Task, c Common, afterstate bool) (*Core, error) {
	if task.Rewards == nil {
		task.Rewards = env.Rewards()
	}
	core := &Core{Task: task, Reward: task.Rewards[c.Reward], common: c, random: NewRandom(task.Seed, 0)}
	if core.Reward == nil {
		return nil, fmt.Errorf("unknown reward %q: choose from %s", c.Reward, strings.Join(slices.Sorted(maps.Keys(task.Rewards)), ", "))
	}
	if task.Sim.Trace.Splits().Train.Len() == 0 {
		return nil, errors.New("the trace is too short to have a training split")
	}
	if pms := max(len(task.Sim.Scenario.Machines), task.MaxPMs); pms > maxPMs {
		return nil, fmt.Errorf("training takes at most %d PMs, not %d: train a shared network on fewer, and it runs on any number", maxPMs, pms)
	}
	if err := core.setActor(afterstate); err != nil {
		return nil, err
	}
	if core.Raw.Flat && task.MinPMs != task.MaxPMs {
		return nil, errors.New("a flat network cannot train on a range of cluster sizes; use a shared one")
	}
	if task.MinPMs > 0 {
		if err := core.Raw.Suits(task.MinPMs, task.Sim.Scenario.Nodes); err != nil {
			return nil, err
		}
	}
	if err := policy.New(core.Raw, core.Actor).Check(&task.Sim.Scenario); err != nil {
		return nil, err
	}
	return core, core.standardize()
}

func (c *Core) standardize() (err error) {
	if c.moments, err = c.measure(c.Raw); err != nil {
		return err
	}
	if c.Task.Init != nil {
		c.moments.inverse().fold(c.Actor)
	}
	c.Layout, err = features.Compile(c.Raw.Spec, c.Raw.Graph.Standardized(c.moments.means, c.moments.deviations))
	return err
}

func (c *Core) setActor(afterstate bool) (err error) {
	if init := c.Task.Init; init != nil {
		if init.Layout.Afterstate != afterstate {
			return errors.New("SchedQ's network values clusters and the other learners' score actions, so neither can continue from the other")
		}
		c.Raw, c.Actor = init.Layout, init.Network.Clone()
		return nil
	}
	if c.Raw = c.Task.Features; c.Raw == nil {
		spec := features.NewSpec(c.Task.Sim, c.common.Network == "flat", afterstate, c.common.Probes)
		spec.Scarcity = c.common.Scarcity
		c.Raw, err = features.Compile(spec, nil)
	}
	if err != nil {
		return err
	}
	if size := mlp.Size(c.widths(c.Raw.Inputs, c.Raw.Outputs)); size > maxParameters {
		return fmt.Errorf("the network would have %d parameters; the limit is %d", size, maxParameters)
	}
	c.Actor = c.NewScorer()
	return nil
}

func (c *Core) widths(inputs, outputs int) []int {
	return slices.Concat([]int{inputs}, c.common.Hidden, []int{outputs})
}

// outputGain starts a network's outputs near zero, and so a policy near uniform.
const outputGain = 0.01

// NewScorer returns a new network with the inputs and outputs of the actor.
func (c *Core) NewScorer() *mlp.Network {
	return mlp.New(c.widths(c.Raw.Inputs, c.Raw.Outputs), outputGain, c.random.Rand)
}

// NewCritic returns a new network that values a state, hindsight included.
func (c *Core) NewCritic() *mlp.Network {
	return mlp.New(c.widths(c.Raw.CriticInputs, 1), outputGain, c.random.Rand)
}

// Policy implements Learner.
func (c *Core) Policy() *policy.Policy {
	network := c.Actor.Clone()
	c.Fold(network)
	return policy.New(c.Raw, network)
}

// Fold turns a network for Layout into the same one for Raw.
func (c *Core) Fold(network *mlp.Network) { c.moments.fold(network) }

// Left returns the share of the run that is still to come.
func (c *Core) Left() float32 { return max(1-float32(c.Steps)/float32(max(c.Task.Steps, 1)), 0) }

// LearningRate returns the step size as it has decayed by now.
func (c *Core) LearningRate() float32 { return c.common.LearningRate * max(c.Left(), 0.01) }

// Episode draws a training episode.
func (c *Core) Episode(random *Random) env.Episode {
	train := c.Task.Sim.Trace.Splits().Train
	return env.Episode{
		Start: train.Start + random.IntN(train.Len()),
		End:   train.End,
		PMs:   c.Task.MinPMs + random.IntN(c.Task.MaxPMs-c.Task.MinPMs+1),
	}
}

// Sync lists the actor and the step count.
func (c *Core) Sync(a Archive) {
	a.Sync("steps", &c.Steps)
	SyncFixed(a, "actor", c.Actor.Params)
}

// SyncFixed lists a slice whose length must not change.
func SyncFixed[T any](a Archive, name string, values []T) {
	restored := values
	if a.Sync(name, &restored); len(restored) != len(values) {
		a.Fail(fmt.Errorf("%s has %d values, not %d", name, len(restored), len(values)))
	} else if a.Restoring() {
		copy(values, restored)
	}
}

// Random is a stream of random numbers that an Archive can keep.
type Random struct {
	*rand.Rand
	source rand.PCG
	_      [64]byte // keeps the streams of different cores off each other's cache lines
}

// NewRandom returns one of the independent streams of a seed.
func NewRandom(seed, stream uint64) *Random {
	r := new(Random)
	mixer := rand.NewPCG(seed, stream)
	r.source.Seed(mixer.Uint64(), mixer.Uint64())
	r.Rand = rand.New(&r.source)
	return r
}

// Sync lists the stream's position.
func (r *Random) Sync(a Archive, name string) {
	state, _ := r.source.MarshalBinary() // it never fails
	SyncFixed(a, name, state)
	if err := r.source.UnmarshalBinary(state); err != nil {
		a.Fail(err)
	}
}
