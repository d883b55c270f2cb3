package nn

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/parallel"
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

// A Trainer updates networks from batches that are cut into shards. Its
// results do not depend on the number of cores.
type Trainer struct {
	Adam // may be changed between steps

	graphs   []*Graph
	errs     []error // of each graph's last run
	adam     *adamState
	fill     func(shard int)
	runShard func(shard int)
}

// building guards the global state that gorgonia has for making graphs.
var building sync.Mutex

// NewTrainer calls build once for each shard. The objective is the sum of the
// losses that it returns, averaged over the shards. Every network that it
// applies is trained; all shards must apply the same ones in the same order.
func NewTrainer(shards int, opt Adam, build func(shard int, g *Graph) []Node) (*Trainer, error) {
	if shards < 1 {
		return nil, fmt.Errorf("a batch needs at least one shard, not %d", shards)
	}
	building.Lock()
	defer building.Unlock()
	t := &Trainer{Adam: opt, errs: make([]error, shards)}
	for shard := range shards {
		g := &Graph{expr: gorgonia.NewGraph()}
		if err := g.compile(build(shard, g)); err != nil {
			return nil, err
		}
		t.graphs = append(t.graphs, g)
		if !slices.Equal(g.networks, t.graphs[0].networks) {
			return nil, fmt.Errorf("shard %d applies other networks than shard 0", shard)
		}
	}
	t.adam = newAdam(t.graphs)
	t.runShard = func(shard int) {
		t.fill(shard)
		t.errs[shard] = t.graphs[shard].run()
	}
	return t, nil
}

// Step updates the networks once and returns the objective from before. It
// calls fill for each shard, concurrently, to set that shard's inputs. If the
// loss or a gradient is not finite, nothing changes and the error wraps
// ErrNotFinite.
func (t *Trainer) Step(fill func(shard int)) (loss float32, err error) {
	t.fill = fill
	parallel.For(len(t.graphs), t.runShard)
	if err := errors.Join(t.errs...); err != nil {
		return 0, err
	}
	for _, g := range t.graphs {
		loss += g.loss.Data[0] / float32(len(t.graphs))
	}
	if !finite.Is(loss) {
		return loss, fmt.Errorf("the loss is %w", ErrNotFinite)
	}
	return loss, t.adam.step(t.Adam)
}

// State returns views of Adam's moments and step count. Restoring them and the
// networks' parameters resumes training exactly.
func (t *Trainer) State() (moments []float32, steps *int64) { return t.adam.moments, &t.adam.steps }
