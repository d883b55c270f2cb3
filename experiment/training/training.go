// Package training runs a learner, picks its best policy on validation, and keeps a run directory
// from which an interrupted run continues exactly.
package training

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/policy"
)

// Options describes a run.
type Options struct {
	Config   *config.Config
	Sim      *env.Simulator // the config's
	Registry experiment.Registry
	// Dir is the run directory, which must be new or empty unless Resume is set. If it is "", a new
	// one is made under runs/.
	Dir string
	// Resume continues the run in Dir, or begins it if nothing was saved there.
	Resume bool
	Log    io.Writer // for progress and warnings; nil means silence
	// Advance, if not nil, is told after each round what share of the steps is done.
	Advance func(share float64)
}

// ErrDiverged is returned when a loss or a weight is NaN or infinite.
var ErrDiverged = errors.New("training diverged")

// run is a run in progress.
type run struct {
	Options
	checkpoint
	measure    evaluation.Measure
	validation evaluation.Suite
	rivals     Rivals
	task       agents.Task
	learner    agents.Learner
	outdated   bool      // another version saved it
	began      time.Time // as if the run had never been interrupted
}

// Run trains to the end and returns the summary. If ctx is cancelled it saves a checkpoint and
// returns an error that wraps ctx's. Several runs may go on at once.
func Run(ctx context.Context, options Options) (*Summary, error) {
	r := &run{Options: options, measure: evaluation.MeasureOf(&options.Sim.Scenario), began: time.Now()}
	if r.Log == nil {
		r.Log = io.Discard
	}
	ctx = progress.To(ctx, r.Log)
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	unlock, err := r.claimDirectory()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	if !r.Finished {
		if err := r.trainAndTell(ctx); err != nil {
			return nil, r.stopped(err)
		}
	}
	return r.finish()
}

// prepare does all that can fail on bad input, before anything is written.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.Config.Agent.Settings == nil {
		return errors.New("the config was loaded with no learners to choose from")
	}
	bar := progress.Start(ctx, "preparing the episodes and the learner", 2)
	defer bar.Close()
	train := &r.Config.Train
	if r.validation, err = evaluation.Validation(r.Sim, train.ValidationEpisodes); err != nil {
		return err
	}
	bar.Add(1)
	if r.rivals, err = NewRivals(r.Sim, r.Registry, train.Compare); err != nil {
		return err
	}
	r.Identity = identity{Config: string(r.Config.YAML()), Trace: r.Sim.Trace.Digest(), TraceName: r.Sim.Trace.Name, Program: vmsched.Version()}
	if err := r.setTask(); err != nil {
		return err
	}
	if err := r.setLearner(); err != nil {
		return err
	}
	return r.learner.Policy().Check(&r.Sim.Scenario)
}

func (r *run) setTask() (err error) {
	train := &r.Config.Train
	r.task = agents.Task{Sim: r.Sim, Seed: train.Seed, Steps: train.Steps, MinPMs: train.MinPMs, MaxPMs: train.MaxPMs, Rewards: r.Registry.Rewards}
	r.task.ExtraFeatures = r.Registry.Features
	if train.Init != "" {
		if r.task.Init, err = policy.Load(experiment.PolicyPath(string(train.Init))); err == nil {
			err = r.task.Init.Check(&r.Sim.Scenario)
		}
		if err != nil {
			return fmt.Errorf("train.init: %w", err)
		}
		r.Identity.Init = r.task.Init.Digest()
	}
	if train.Remix == 0 {
		return nil
	}
	remixed, err := r.Sim.Trace.Remix(train.Seed, train.Remix)
	if err != nil {
		return fmt.Errorf("train.remix: %w; set it to 0", err)
	}
	r.task.Sim, err = env.NewSimulator(r.Sim.Scenario, remixed)
	return err
}

func (r *run) setLearner() (err error) {
	if r.learner, err = r.Config.Agent.Settings.NewLearner(r.task); err != nil {
		return fmt.Errorf("%s: %w", r.Config.Agent.Name, err)
	}
	return nil
}

// open restores the checkpoint, or writes the first, and makes the other files agree with it.
func (r *run) open(ctx context.Context) error {
	if restored, err := r.restore(); err != nil {
		return err
	} else if !restored {
		if r.Resume {
			fmt.Fprintf(r.Log, "warning: %s holds nothing to resume, so the run begins there\n", r.Dir)
		}
		if err := r.scoreHeuristics(ctx); err != nil {
			return err
		}
		if err := r.save(nil); err != nil {
			return err
		}
	} else if r.outdated {
		if err := r.rescore(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	fmt.Fprintf(r.Log, "%s on %s: %s steps into %s\n", r.Config.Agent.Name, evaluation.Setting(r.Sim), short(r.Config.Train.Steps), r.Dir)
	return r.rewriteFiles()
}

func (r *run) scoreHeuristics(ctx context.Context) error {
	report, err := r.rivals.Compare(ctx, r.Sim, r.validation)
	if err != nil {
		return err
	}
	r.Baselines = nil
	if r.measure.Bounded {
		r.Baselines = append(r.Baselines, Baseline{bound, r.measure.Bound(report.Baseline)})
	}
	for _, result := range report.Results {
		r.Baselines = append(r.Baselines, Baseline{result.Name, r.measure.Score(result.Outcomes)})
	}
	r.validation = report.Suite
	return nil
}

// rescore validates the rules and the exported policy again, since another version may have scored them
// on other episodes, or by another measure.
func (r *run) rescore(ctx context.Context) error {
	if err := r.scoreHeuristics(ctx); err != nil || len(r.Curve) == 0 {
		return err
	}
	exported, err := policy.Decode(r.policy)
	if err != nil {
		return err
	}
	outcomes, err := r.Sim.Run(exported, r.validation.Episodes)
	if err != nil {
		return err
	}
	r.Rescored = new(r.measure.Score(outcomes))
	return nil
}

// kept returns the score of the exported policy.
func (r *run) kept() float64 { return *cmp.Or(r.Rescored, &r.Curve[r.Best].Validation) }

func (r *run) train(ctx context.Context) error {
	train := &r.Config.Train
	bar := progress.Start(ctx, "training", float64(train.Steps))
	defer bar.Close()
	bar.Skip(r.Steps)
	var round agents.Progress
	for saved := time.Now(); ; {
		if len(r.Curve) == 0 || r.period(r.Steps) > r.period(r.Curve[len(r.Curve)-1].Steps) {
			if err := r.validate(round); err != nil {
				return err
			}
			bar.Mark(r.Steps, fmt.Sprintf("%s steps, validation %s, kept %s", short(r.Steps),
				chart.Short(r.Curve[len(r.Curve)-1].Validation, 6), chart.Short(r.kept(), 6)))
		}
		if r.Finished = r.Steps >= train.Steps; r.Finished {
			return r.save(nil)
		}
		if interrupted := ctx.Err(); interrupted != nil || time.Since(saved).Seconds() >= train.CheckpointSeconds {
			if err := cmp.Or(r.save(r.learner), interrupted); err != nil {
				return err
			}
			saved = time.Now()
		}
		var err error
		if round, err = r.learner.Learn(); err != nil {
			return err
		}
		if r.Steps = round.Steps; !finite.Is(round.Loss) {
			return fmt.Errorf("%w: the loss is %v; a lower learning rate may help", ErrDiverged, round.Loss)
		}
		bar.Set(r.Steps)
		if r.Advance != nil {
			r.Advance(min(float64(r.Steps)/float64(train.Steps), 1))
		}
	}
}

// period counts the validations that are due after some steps.
func (r *run) period(steps int64) uint64 {
	train := &r.Config.Train
	return uint64(min(steps, train.Steps)) * uint64(train.Validations) / uint64(train.Steps)
}

// validate adds a point to the curve, and exports the policy unless an earlier one did better.
func (r *run) validate(round agents.Progress) error {
	p := r.learner.Policy()
	if !finite.All(p.Network.Params) {
		return fmt.Errorf("%w: a weight is NaN or infinite; a lower learning rate may help", ErrDiverged)
	}
	outcomes, err := r.Sim.Run(p, r.validation.Episodes)
	if err != nil {
		return err
	}
	point := Point{Steps: r.Steps, Seconds: r.elapsed(), Loss: round.Loss, Validation: r.measure.Score(outcomes), Metrics: finiteMetrics(round.Metrics)}
	if len(r.Curve) == 0 || r.Config.Train.Keep == "last" || !r.measure.Better(r.kept(), point.Validation) {
		p.Info = policy.Info{Agent: r.Config.Agent.Name, Scenario: r.Sim.Scenario.Name(), Trace: r.Sim.Trace.Name, Synthetic: r.Sim.Trace.Synthetic}
		file := p.Encode()
		if err := r.write(experiment.PolicyFile, file); err != nil {
			return err
		}
		r.Best, r.policy, r.Rescored = len(r.Curve), file, nil
	}
	r.Curve = append(r.Curve, point)
	return r.record()
}

// stopped tells what is left of a run that ended early.
func (r *run) stopped(err error) error {
	if len(r.Curve) == 0 {
		return err
	}
	_ = r.drawCurve() // the first error is the one to report
	if errors.Is(err, context.Canceled) {
		return interruption{r.Steps, r.Dir}
	}
	return fmt.Errorf("at step %d: %w (the best policy so far, from step %d, is kept in %s)", r.Steps, err, r.Curve[r.Best].Steps, r.Dir)
}

type interruption struct {
	steps int64
	dir   string
}

func (interruption) Unwrap() error { return context.Canceled }

func (i interruption) Error() string {
	return fmt.Sprintf("interrupted and saved at step %d; continue with -resume -out %s", i.steps, i.dir)
}

func (r *run) elapsed() float64 { return float64(time.Since(r.began).Milliseconds()) / 1000 }

func short(steps int64) string { return chart.Short(float64(steps), 4) }
