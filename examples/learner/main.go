// Learner is vmsched's train command with one more algorithm: hill climbing. Each round changes the
// network's weights at random, and keeps the change unless it does worse on the same episodes.
//
//	go run ./learner -config fading -agent climb -set agent.episodes=16
package main

import (
	"errors"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/command"
	"github.com/vmsched/vmsched/policy"
)

// settings holds the keys under "agent" in a config.
type settings struct {
	agents.Common `yaml:",inline"`
	Episodes      int `yaml:"episodes" range:"1,10000" doc:"The episodes on which a change is judged."`
}

func defaults() agents.Settings {
	s := &settings{Common: agents.DefaultCommon(), Episodes: 24}
	s.Hidden, s.Reward, s.LearningRate = nil, "shortfall", 0.1
	return s
}

func (s *settings) NewLearner(task agents.Task) (agents.Learner, error) {
	core, err := agents.NewCore(task, s.Common, false)
	if err != nil {
		return nil, err
	}
	return &climber{core, task.Sim.NewPlayer(core.Reward), make([]env.Episode, s.Episodes)}, nil
}

// climber takes Policy and Sync from the Core. Its random numbers follow from the step count, so it
// has nothing of its own to put in a checkpoint.
type climber struct {
	*agents.Core
	player   *env.Player
	episodes []env.Episode
}

func (c *climber) Learn() (agents.Progress, error) {
	random := agents.NewRandom(c.Task.Seed, 1+uint64(c.Steps))
	for i := range c.episodes {
		c.episodes[i] = c.Episode(random)
	}
	changed := c.Actor.Clone()
	for i := range changed.Params {
		changed.Params[i] += c.LearningRate() * float32(random.NormFloat64())
	}
	before, err1 := c.meanReturn(policy.New(c.Layout, c.Actor))
	after, err2 := c.meanReturn(policy.New(c.Layout, changed))
	if after >= before {
		c.Actor = changed
	}
	return agents.Progress{Steps: c.Steps, Loss: -before}, errors.Join(err1, err2)
}

func (c *climber) meanReturn(p *policy.Policy) (mean float64, err error) {
	outcomes := make([]env.Outcome, len(c.episodes))
	err = c.player.Play(outcomes, p, c.episodes)
	for _, o := range outcomes {
		mean += o.Return / float64(len(outcomes))
		c.Steps += int64(max(o.Allocations, 1))
	}
	return mean, err
}

func main() {
	registry := experiment.Builtin()
	registry.Algorithms = append(registry.Algorithms, agents.Algorithm{Name: "climb", Steps: 2_000_000, Defaults: defaults})
	command.Train(registry)
}
