package agents

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/parallel"
)

// Team is a Core with samplers and a trainer. Sampler i feeds shard i of every update.
type Team struct {
	*Core
	Samplers []*Sampler
	Loss     float32 // of the last update

	settings Sampling
	trainer  *nn.Trainer
	errs     []error // by sampler
	work     func(sampler int) error
	runWork  func(sampler int)
}

// NewTeam returns a team for updates of batch samples, which remembers depth steps of each environment.
func NewTeam(task Task, s Sampling, afterstate bool, batch, depth int) (*Team, error) {
	core, err := NewCore(task, s.Common, afterstate)
	if err != nil {
		return nil, err
	}
	records := 1 // in a typical decision
	if core.Layout.Ragged() {
		const manyStates = 200
		records = min(max(len(task.Sim.Scenario.Machines), task.MaxPMs), manyStates) * task.Sim.Scenario.Nodes
	}
	if bytes := 4 * float64(s.Envs) * float64(depth) * float64(records*core.Layout.Width); bytes > maxMemory {
		return nil, fmt.Errorf("the stored steps could take %.0f GiB and the limit is %d GiB: keep fewer", bytes/(1<<30), maxMemory>>30)
	}
	samplers := s.Samplers
	if samplers == 0 {
		for samplers = nn.Shards(batch, 6*records*len(core.Actor.Params)); s.Envs%samplers != 0; {
			samplers /= 2
		}
	}
	if s.Envs%samplers != 0 || batch%samplers != 0 {
		return nil, fmt.Errorf("%d samplers cannot share %d envs and batches of %d evenly", samplers, s.Envs, batch)
	}
	t := &Team{Core: core, Samplers: make([]*Sampler, samplers), settings: s, errs: make([]error, samplers)}
	t.runWork = func(i int) { t.errs[i] = t.work(i) }
	return t, t.Each(func(i int) (err error) {
		t.Samplers[i], err = newSampler(core, i, s.Envs/samplers, depth, maxMemory/int64(samplers))
		return err
	})
}

// Each calls work for every sampler, on all cores, and returns the first error.
func (t *Team) Each(work func(sampler int) error) error {
	t.work = work
	parallel.For(len(t.Samplers), t.runWork)
	for _, err := range t.errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Sample is Each for work that takes the given number of steps in every environment.
func (t *Team) Sample(steps int, work func(sampler int) error) error {
	err := t.Each(work)
	t.Steps += int64(steps * t.settings.Envs)
	return err
}

// Minimize declares the losses of each shard.
func (t *Team) Minimize(losses func(shard int, g *nn.Graph) []nn.Node) (err error) {
	t.trainer, err = nn.NewTrainer(len(t.Samplers), nn.Optimizer{MaxGradNorm: t.settings.MaxGradNorm}, losses)
	return err
}

// Update takes one gradient step, once fill has set the inputs of each shard.
func (t *Team) Update(fill func(shard int)) (err error) {
	t.trainer.LearningRate = t.LearningRate()
	if t.Loss, err = t.trainer.Step(fill); errors.Is(err, nn.ErrNotFinite) {
		return fmt.Errorf("%w; try a lower learning_rate or a smaller reward", err)
	}
	return err
}

// Progress returns what a Learner reports.
func (t *Team) Progress() Progress { return Progress{t.Steps, float64(t.Loss)} }

// Sync lists the core, the optimiser and the samplers.
func (t *Team) Sync(a Archive) {
	t.Core.Sync(a)
	moments, updates := t.trainer.State()
	SyncFixed(a, "adam.moments", moments)
	a.Sync("adam.updates", updates)
	for i, s := range t.Samplers {
		s.sync(a, fmt.Sprintf("sampler%d.", i))
	}
}

// Updates returns the number of gradient steps so far.
func (t *Team) Updates() int64 {
	_, updates := t.trainer.State()
	return *updates
}
