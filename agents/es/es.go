// Package es is evolution strategies (Salimans et al., 2017). It perturbs the policy's parameters at
// random, plays both signs of each perturbation on the same episodes, and steps along the differences.
// Since both signs meet the same requests, the luck of the trace cancels out.
package es

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Algorithm is ES.
var Algorithm = agents.Algorithm{Name: "es", Steps: 50_000_000, Defaults: func() agents.Settings {
	s := &Settings{Common: agents.DefaultCommon(), Pairs: 32, Episodes: 4, Sigma: 0.1, WeightDecay: 0.01}
	s.LearningRate, s.Hidden = 0.03, []int{16}
	return s
}}

// Settings holds the settings of ES.
type Settings struct {
	agents.Common `yaml:",inline"`
	Pairs         int     `yaml:"pairs" range:"1,10000" doc:"The perturbations in a generation."`
	Episodes      int     `yaml:"episodes" range:"1,10000" doc:"The episodes that each sign of a perturbation plays."`
	Sigma         float32 `yaml:"sigma" range:"1e-6,1000" doc:"The standard deviation of a perturbation."`
	WeightDecay   float32 `yaml:"weight_decay" range:"0,1000" doc:"How much the parameters shrink in a generation, as a share of the step size."`
}

type learner struct {
	*agents.Core
	settings   Settings
	generation int64
	velocity   []float32
	trials     []trial
	testers    sync.Pool
}

// trial is the result of one perturbation.
type trial struct {
	noise []float32
	// gain says how much better it was to add the noise than to subtract it. It is the square root of
	// the difference between the two mean returns, and negative if subtracting was better.
	gain  float64
	mean  float64 // the mean return of the episodes of both signs
	steps int64
	err   error
}

// tester plays perturbed policies on one goroutine.
type tester struct {
	network  *mlp.Network
	actor    *policy.Actor
	player   *env.Player
	episodes []env.Episode
	outcomes []env.Outcome
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	core, err := agents.NewCore(task, s.Common, task.Init != nil && task.Init.Schema.Afterstate)
	if err != nil {
		return nil, err
	}
	l := &learner{Core: core, settings: *s, velocity: make([]float32, len(core.Actor.Params)), trials: make([]trial, s.Pairs)}
	for i := range l.trials {
		l.trials[i].noise = make([]float32, len(l.velocity))
	}
	l.testers.New = func() any {
		network := core.Actor.Clone()
		return &tester{
			network:  network,
			actor:    policy.NewActor(core.Raw, network),
			player:   task.Sim.NewPlayer(core.Reward),
			episodes: make([]env.Episode, s.Episodes),
			outcomes: make([]env.Outcome, s.Episodes),
		}
	}
	return l, nil
}

func (l *learner) Learn() (agents.Progress, error) {
	parallel.For(len(l.trials), l.try)
	l.generation++
	var loss, spread float64
	for _, t := range l.trials {
		if t.err != nil {
			return agents.Progress{Steps: l.Steps}, t.err
		}
		l.Steps += max(t.steps, 1)
		loss -= t.mean / float64(len(l.trials))
		spread += t.gain * t.gain
	}
	if !finite.Is(spread) {
		return agents.Progress{Steps: l.Steps}, fmt.Errorf("a return is %w", nn.ErrNotFinite)
	}

	// The gains are scaled so that each parameter's step has a variance of one before momentum.
	const momentum = 0.9
	for j := range l.velocity {
		l.velocity[j] *= momentum
	}
	for _, t := range l.trials {
		weight := float32((1 - momentum) * t.gain / (math.Sqrt(spread) + 1e-12))
		for j, noise := range t.noise {
			l.velocity[j] += weight * noise
		}
	}
	rate := l.LearningRate()
	for j, v := range l.velocity {
		l.Actor.Params[j] += rate * (v - l.settings.WeightDecay*l.Actor.Params[j])
	}
	return l.Progress(loss), nil
}

// try plays both signs of perturbation i.
func (l *learner) try(i int) {
	stream := 1 + l.generation*int64(len(l.trials)) + int64(i) // each trial of each generation has its own
	random := agents.NewRandom(l.Task.Seed, uint64(stream))
	tr := l.testers.Get().(*tester)
	defer l.testers.Put(tr)
	t := trial{noise: l.trials[i].noise}
	for j := range t.noise {
		t.noise[j] = float32(random.NormFloat64())
	}
	for j := range tr.episodes {
		tr.episodes[j] = l.Episode(random)
	}
	for _, sign := range [2]float32{1, -1} {
		for j, noise := range t.noise {
			tr.network.Params[j] = l.Actor.Params[j] + sign*l.settings.Sigma*noise
		}
		l.Fold(tr.network)
		t.err = errors.Join(t.err, tr.player.Play(tr.outcomes, tr.actor, tr.episodes))
		for j := range tr.outcomes {
			share := tr.outcomes[j].Return / float64(len(tr.outcomes))
			t.gain += float64(sign) * share
			t.mean += share / 2
			t.steps += int64(tr.outcomes[j].Allocations)
		}
	}
	// A few episodes have very low returns. The square root keeps them from deciding the step alone.
	t.gain = math.Copysign(math.Sqrt(math.Abs(t.gain)), t.gain)
	l.trials[i] = t
}

func (l *learner) Sync(a agents.Archive) {
	l.Core.Sync(a)
	a.Sync("generation", &l.generation)
	agents.SyncFixed(a, "velocity", l.velocity)
}
