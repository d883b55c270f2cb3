// Package advice answers whether another way to place VMs would run a cluster on fewer hosts.
//
// It tunes the user's own scheduler and trains a policy on the earlier part of a trace, compares them
// on the later part, which is held out, and recommends the simplest option that is not clearly beaten.
package advice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/experiment/waste"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/policy"
)

// Question is what a user asks about.
type Question struct {
	Config   *config.Config // of a fleet; its budget of moves is for the last option alone
	Sim      *env.Simulator // the config's
	Registry experiment.Registry
	Current  string   // the rule or the policy file that places VMs now
	Policy   string   // if not empty, a policy file or a run directory to use in place of training
	Dir      string   // for the files
	Warnings []string // to add to those about the input
	Log      io.Writer
}

// DefaultMoves is the moves that each request earns where the config gives no budget.
const DefaultMoves = 0.01

// The options, from the simplest to adopt.
const (
	current = iota
	tuned
	trained
	moving
	optionCount
)

// option is a way to run the cluster, with what came of it in the held-out window.
type option struct {
	key     string // in files
	name    string // in tables
	phrase  string // in sentences
	sim     *env.Simulator
	policy  env.Policy
	outcome env.Outcome
	waste   waste.Waste
}

// Advice is the answer to a Question.
type Advice struct {
	question Question
	sim      *env.Simulator // with no moves
	episode  env.Episode    // the held-out window
	moves    float64
	tuning   tuning
	trained  *policy.Policy
	options  [optionCount]option
}

// Advise works out the advice. It writes only the training run, which it resumes if that was interrupted.
func Advise(ctx context.Context, q Question) (*Advice, error) {
	a, err := prepare(q)
	if err != nil {
		return nil, err
	}
	now, err := q.Registry.Policies(a.sim, q.Current)
	if err != nil {
		return nil, fmt.Errorf("-current: %w", err)
	}
	if q.Policy != "" {
		if a.trained, err = loadPolicy(q.Policy, a.sim); err != nil {
			return nil, fmt.Errorf("-policy: %w", err)
		}
	}
	withMoves, err := a.sim.WithMoveBudget(a.moves)
	if err != nil {
		return nil, err
	}
	if a.tuning, err = a.tune(ctx, now[0]); err != nil {
		return nil, err
	}
	if q.Policy == "" {
		if a.trained, err = a.train(ctx); err != nil {
			return nil, err
		}
	}
	a.options = [...]option{
		current: {key: "current", name: "now: " + q.Current, phrase: q.Current, sim: a.sim, policy: now[0].Policy},
		tuned:   {key: "tuned", name: a.tuning.name, phrase: a.tuning.phrase, sim: a.sim, policy: a.tuning.policy},
		trained: {key: "trained", name: "trained policy", phrase: "the trained policy", sim: a.sim, policy: a.trained},
		moving:  {key: "moves", name: "trained, with moves", phrase: "the trained policy with moves", sim: withMoves, policy: a.trained},
	}
	return a, a.compare(ctx)
}

// prepare checks the question, and sets the held-out window aside.
func prepare(q Question) (*Advice, error) {
	c := *q.Config
	switch {
	case !q.Sim.Traits.Continuous:
		return nil, errors.New("advice is about a fleet, so env_args.fleet must stay true")
	case c.Env.Requests > 0 || c.Eval.File != "" || c.Eval.Split != "test":
		return nil, errors.New("advice comes from the whole test split, so it takes none of env_args.requests, eval.file and eval.split")
	}
	if err := checkDir(q.Dir); err != nil {
		return nil, err
	}
	a := &Advice{moves: cmp.Or(c.Env.Moves, DefaultMoves)}
	c.Env.Moves, q.Config = 0, &c
	a.question = q
	var err error
	if a.sim, err = q.Sim.WithMoveBudget(0); err != nil {
		return nil, err
	}
	if _, err := evaluation.Validation(a.sim, 0); err != nil {
		return nil, err
	}
	heldOut, err := evaluation.Select(a.sim, &c, q.Registry)
	if err != nil {
		return nil, err
	}
	a.episode = heldOut.Episodes[0]
	return a, nil
}

func loadPolicy(path string, sim *env.Simulator) (*policy.Policy, error) {
	p, err := policy.Load(experiment.PolicyPath(path))
	if err != nil {
		return nil, err
	}
	return p, p.Check(&sim.Scenario)
}

func (a *Advice) train(ctx context.Context) (*policy.Policy, error) {
	q := &a.question
	dir := filepath.Join(q.Dir, trainingDir)
	_, err := os.Stat(filepath.Join(dir, training.ConfigFile))
	_, err = training.Run(ctx, training.Options{Config: q.Config, Sim: a.sim, Registry: q.Registry, Dir: dir, Resume: err == nil, Log: q.Log})
	if err != nil {
		return nil, err
	}
	return loadPolicy(dir, a.sim)
}

// compare plays each option on the held-out window.
func (a *Advice) compare(ctx context.Context) error {
	bar := progress.Start(ctx, "comparing the options on the held-out days", optionCount)
	defer bar.Close()
	var errs [optionCount]error
	parallel.For(optionCount, func(i int) {
		o := &a.options[optionCount-1-i] // the slowest first
		o.waste, o.outcome, errs[i] = waste.NewMeter(o.sim).Play(o.policy, a.episode, reportTo(ctx, bar))
	})
	return cmp.Or(errs[:]...)
}

func reportTo(ctx context.Context, bar *progress.Bar) func(float64) error {
	return func(work float64) error {
		bar.Add(work)
		return ctx.Err()
	}
}
