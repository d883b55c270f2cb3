package agents

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Core is the part of a learner that does not depend on its algorithm.
type Core struct {
	Task   Task
	Layout *features.Schema // the standardised features, which networks learn on
	Raw    *features.Schema // the features as a policy reads them
	Reward env.Reward
	Actor  *mlp.Network // the network that the policy acts by
	Steps  int64        // environment steps so far

	common  Common
	average struct {
		params []float32 // empty until Progress is called with averaging on
		steps  int64     // Steps when params was last updated
	}
	moments moments
	windows []env.Episode // in a fleet, the episodes that training draws from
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
	core.Actor.BFloat16 = c.BFloat16 && kernel.FastPairs()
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
	var err error
	if core.windows, err = cutWindows(task.Sim); err != nil {
		return nil, err
	}
	if err := core.standardize(); err != nil || c.Imitate == "" {
		return core, err
	}
	if err := core.imitate(c.Imitate); err != nil {
		return nil, fmt.Errorf("imitate: %w", err)
	}
	return core, nil
}

func (c *Core) standardize() (err error) {
	if c.moments, err = c.measure(c.Raw); err != nil {
		return err
	}
	if c.Task.Init != nil {
		undo := c.moments.inverse()
		c.Actor.Standardize(undo.means, undo.deviations)
	}
	c.Layout, err = features.Compile(c.Raw.Spec, c.Raw.Graph.Standardized(c.moments.means, c.moments.deviations))
	return err
}

func (c *Core) setActor(afterstate bool) (err error) {
	if init := c.Task.Init; init != nil {
		if init.Schema.Afterstate != afterstate {
			return errors.New("SchedQ's network values clusters and the other learners' score actions, so neither can continue from the other")
		}
		c.Raw, c.Actor = init.Schema, init.Network.Clone()
		return nil
	}
	if c.Raw = c.Task.Features; c.Raw == nil {
		spec := features.NewSpec(c.Task.Sim, c.common.Network == "flat", afterstate, c.common.Probes)
		spec.Scarcity = c.common.Scarcity
		c.Raw, err = c.Task.Compile(spec, c.common.ExtraFeatures)
	}
	if err != nil {
		return err
	}
	c.Actor = &mlp.Network{Widths: c.widths(c.Raw.Inputs, c.Raw.Outputs), Model: mlp.Lookup(c.common.Network)}
	size, err := c.Actor.Size()
	if err != nil {
		return fmt.Errorf("the network %s: %w", c.common.Network, err)
	}
	if size > maxParameters {
		return fmt.Errorf("the network would have %d parameters; the limit is %d", size, maxParameters)
	}
	c.Actor.Params = make([]float32, size)
	c.Actor = c.NewScorer()
	return nil
}

// Compile returns the schema of a spec's features, followed by the named ones of t.ExtraFeatures.
func (t *Task) Compile(spec features.Spec, extraNames []string) (*features.Schema, error) {
	schema, err := features.Compile(spec, nil)
	if err != nil || len(extraNames) == 0 {
		return schema, err
	}
	var extra []features.Feature
	for _, name := range extraNames {
		feature := t.ExtraFeatures[name]
		if feature == nil {
			return nil, fmt.Errorf("unknown feature %q: this program has %q", name, slices.Sorted(maps.Keys(t.ExtraFeatures)))
		}
		if _, err := features.Compile(spec, spec.DeclareWith(feature)); err != nil {
			return nil, fmt.Errorf("the feature %s reads what this network or cluster lacks, or sums what is not of a PM: %w", name, err)
		}
		extra = append(extra, feature)
	}
	return features.Compile(spec, spec.DeclareWith(extra...))
}

func (c *Core) widths(inputs, outputs int) []int {
	return slices.Concat([]int{inputs}, c.common.Hidden, []int{outputs})
}

// outputGain starts a network's outputs near zero, and so a policy near uniform.
const outputGain = 0.01

// NewScorer returns a new network of the actor's kind and shape.
func (c *Core) NewScorer() *mlp.Network {
	if c.Actor.Model == nil {
		return c.newNetwork(c.Actor.Widths)
	}
	network := c.Actor.Clone()
	clear(network.Params)
	network.Model.Init(network, c.random.Rand)
	return network
}

// NewCritic returns a new network that values a state, hindsight included.
func (c *Core) NewCritic() *mlp.Network {
	return c.newNetwork(c.widths(c.Raw.CriticInputs, 1))
}

// newNetwork returns a fully connected network of the actor's precision.
func (c *Core) newNetwork(widths []int) *mlp.Network {
	network := mlp.New(widths, outputGain, c.random.Rand)
	network.BFloat16 = c.Actor.BFloat16
	return network
}

// Progress ends a round: it brings the running average of the actor's weights up to date, and returns
// what Learn reports.
func (c *Core) Progress(loss float64, metrics ...nn.Metric) Progress {
	if c.common.Average > 0 {
		if len(c.average.params) == 0 {
			c.average.params = slices.Clone(c.Actor.Params)
		}
		// The span grows with the run, so that the untrained weights are soon forgotten.
		span := float64(c.common.Average) * float64(c.Steps)
		rate := float32(1 - math.Exp(-float64(c.Steps-c.average.steps)/max(span, 1)))
		for i, x := range c.Actor.Params {
			c.average.params[i] += rate * (x - c.average.params[i])
		}
		c.average.steps = c.Steps
	}
	return Progress{Steps: c.Steps, Loss: loss, Metrics: metrics}
}

// Policy implements Learner. With the setting average, it has the running average of the actor's weights.
func (c *Core) Policy() *policy.Policy {
	network := c.Actor.Clone()
	network.BFloat16 = false
	copy(network.Params, c.average.params)
	c.Fold(network)
	return policy.New(c.Raw, network)
}

// Fold changes a network that reads the standardised features of Layout so that it gives the same
// outputs for the features of Raw.
func (c *Core) Fold(network *mlp.Network) { network.Standardize(c.moments.means, c.moments.deviations) }

// Left returns the share of the run that is still to come.
func (c *Core) Left() float32 { return max(1-float32(c.Steps)/float32(max(c.Task.Steps, 1)), 0) }

// LearningRate returns the step size as it has decayed by now.
func (c *Core) LearningRate() float32 { return c.common.LearningRate * max(c.Left(), 0.01) }

// Sync lists the step count, the actor and its average.
func (c *Core) Sync(a Archive) {
	a.Sync("steps", &c.Steps)
	SyncFixed(a, "actor", c.Actor.Params)
	if !a.Lacks("average") {
		a.Sync("average", &c.average.params)
		a.Sync("average.steps", &c.average.steps)
	}
	if n := len(c.average.params); n != 0 && n != len(c.Actor.Params) {
		a.Fail(fmt.Errorf("the average has %d weights, not %d", n, len(c.Actor.Params)))
	}
}
