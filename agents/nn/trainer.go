package nn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// ErrNotFinite reports that training has diverged.
var ErrNotFinite = errors.New("NaN or infinite")

// Shards returns into how many equal parts to cut a batch; it divides batch.
// A sample costs about 6 flops per parameter and column. The answer ignores
// the number of cores, so that results do too.
func Shards(batch, flopsPerSample int) int {
	if batch%2 != 0 || batch*flopsPerSample < 2e6 {
		return 1
	}
	// Each further shard has a whole gradient to write and add up.
	const leastSamples, leastFlops, most = 128, 8e6, 64
	shards := 2
	for shards < most && batch%(2*shards) == 0 {
		if samples := batch / (2 * shards); samples < leastSamples || samples*flopsPerSample < leastFlops {
			break
		}
		shards *= 2
	}
	return shards
}

// Losses declares one shard's losses in g. The objective is their sum, averaged over the shards. Every
// network that they apply is trained; all shards must apply the same ones in the same order.
type Losses func(shard int, g *Graph) []Node

// A Trainer updates networks from batches that are cut into shards. Its
// results do not depend on the number of cores.
type Trainer struct {
	Adam // may be changed between steps

	objectives []*objective
	moments    []float32
	steps      int64

	// Of the call of Steps in progress:
	count     int
	fill      func(objective, step, shard int)
	fillShard func(shard int) // if Step made the call

	// These are made once, so that a step allocates nothing.
	runObjective func(objective int)
	fillOnly     func(objective, step, shard int)
}

// An objective trains some of a Trainer's networks, without a look at the others.
type objective struct {
	graphs   []*Graph
	errs     []error // of each graph's last run
	adam     *adamState
	runShard func(shard int)

	step int // within a call of Steps
	loss float32
	err  error
}

// building guards the global state that gorgonia has for making graphs.
var building sync.Mutex

// NewTrainer returns a trainer of one or more objectives, which must not share a network.
func NewTrainer(shards int, opt Adam, objectives ...Losses) (*Trainer, error) {
	if shards < 1 {
		return nil, fmt.Errorf("a batch needs at least one shard, not %d", shards)
	}
	if len(objectives) == 0 {
		return nil, errNothingToTrain
	}
	t := &Trainer{Adam: opt}
	var networks []*mlp.Network
	for i, losses := range objectives {
		graphs, err := buildGraphs(shards, losses)
		if err != nil {
			return nil, err
		}
		for _, net := range graphs[0].networks {
			if slices.Contains(networks, net) {
				return nil, fmt.Errorf("objective %d applies a network that an earlier one trains", i)
			}
			networks = append(networks, net)
		}
		o := &objective{graphs: graphs, errs: make([]error, shards)}
		o.runShard = func(shard int) {
			t.fill(i, o.step, shard)
			o.errs[shard] = o.graphs[shard].run()
		}
		t.objectives = append(t.objectives, o)
	}
	var states []kernel.Matrix
	t.moments, states = newStates(networks)
	for _, o := range t.objectives {
		o.adam = newAdam(o.graphs, states)
		states = states[len(o.adam.networks):]
	}
	t.runObjective = t.run
	t.fillOnly = func(_, _, shard int) { t.fillShard(shard) }
	return t, nil
}

func buildGraphs(shards int, losses Losses) (graphs []*Graph, err error) {
	building.Lock()
	defer building.Unlock()
	for shard := range shards {
		g := &Graph{expr: gorgonia.NewGraph()}
		if err := g.compile(losses(shard, g)); err != nil {
			return nil, err
		}
		graphs = append(graphs, g)
		if !slices.Equal(g.networks, graphs[0].networks) {
			return nil, fmt.Errorf("shard %d applies other networks than shard 0", shard)
		}
	}
	return graphs, nil
}

// Step updates the networks once and returns the objective from before. It
// calls fill for each shard, concurrently, to set that shard's inputs. If the
// loss or a gradient is not finite, nothing changes and the error wraps
// ErrNotFinite. It is for a trainer of one objective.
func (t *Trainer) Step(fill func(shard int)) (loss float32, err error) {
	if len(t.objectives) > 1 {
		return 0, errors.New("a trainer of several objectives takes Steps, not Step")
	}
	t.fillShard = fill
	return t.Steps(1, t.fillOnly)
}

// Steps takes count steps on each objective, and returns the sum of the objectives before their last.
// The objectives go side by side, each at its own pace, so that cores need not wait for each other or
// exchange gradients. Put the costliest first: cores that finish early help with that one.
// An objective that fails as Step describes stops there, while the others go on.
func (t *Trainer) Steps(count int, fill func(objective, step, shard int)) (loss float32, err error) {
	t.count, t.fill = count, fill
	parallel.For(len(t.objectives), t.runObjective)
	for _, o := range t.objectives {
		loss += o.loss
		err = cmp.Or(err, o.err)
	}
	if err == nil {
		t.steps += int64(count)
	}
	return loss, err
}

// run takes one objective's part of Steps.
func (t *Trainer) run(objective int) {
	o := t.objectives[objective]
	o.err = nil
	for o.step = 0; o.step < t.count && o.err == nil; o.step++ {
		o.err = o.update(t.Adam, t.steps+int64(o.step))
	}
}

// update takes the step that follows so many earlier ones.
func (o *objective) update(opt Adam, earlier int64) error {
	o.loss = 0
	parallel.For(len(o.graphs), o.runShard)
	if err := errors.Join(o.errs...); err != nil {
		return err
	}
	for _, g := range o.graphs {
		o.loss += g.loss.Data[0] / float32(len(o.graphs))
	}
	if !finite.Is(o.loss) {
		return fmt.Errorf("the loss is %w", ErrNotFinite)
	}
	return o.adam.step(opt, earlier)
}

// State returns views of Adam's moments and step count. Restoring them and the
// networks' parameters resumes training exactly.
func (t *Trainer) State() (moments []float32, steps *int64) { return t.moments, &t.steps }
