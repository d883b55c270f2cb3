package agents

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/agents/nn"
)

// Optimizer is Adam on a learner's losses, with the core's schedule for the step size.
type Optimizer struct {
	core    *Core
	trainer *nn.Trainer
	loss    float32 // of the last step
	stepped bool    // in this process
}

// NewOptimizer returns an optimiser of one or more objectives, whose losses it has declared once for each shard.
func (c *Core) NewOptimizer(s Sampling, shards int, objectives ...nn.Losses) (*Optimizer, error) {
	trainer, err := nn.NewTrainer(shards, nn.Adam{MaxGradNorm: s.MaxGradNorm}, objectives...)
	return &Optimizer{core: c, trainer: trainer}, err
}

// Step updates the networks once. It first calls fill for each shard, on all cores, to set its inputs.
func (o *Optimizer) Step(fill func(shard int)) error {
	o.trainer.LearningRate = o.core.LearningRate()
	return o.note(o.trainer.Step(fill))
}

// Steps takes count steps on each objective, side by side, as [nn.Trainer.Steps] does.
func (o *Optimizer) Steps(count int, fill func(objective, step, shard int)) error {
	o.trainer.LearningRate = o.core.LearningRate()
	return o.note(o.trainer.Steps(count, fill))
}

func (o *Optimizer) note(loss float32, err error) error {
	o.loss = loss
	o.stepped = err == nil
	if errors.Is(err, nn.ErrNotFinite) {
		return fmt.Errorf("%w; try a lower learning_rate or a smaller reward", err)
	}
	return err
}

// Updates returns the number of steps so far.
func (o *Optimizer) Updates() int64 {
	_, updates := o.trainer.State()
	return *updates
}

// Progress ends a round, as Core.Progress does, with the loss and the metrics of the last step.
func (o *Optimizer) Progress() Progress {
	if !o.stepped {
		return o.core.Progress(0)
	}
	return o.core.Progress(float64(o.loss), o.trainer.Metrics()...)
}

// Sync lists Adam's state.
func (o *Optimizer) Sync(a Archive) {
	moments, updates := o.trainer.State()
	SyncFixed(a, "adam.moments", moments)
	a.Sync("adam.updates", updates)
}
