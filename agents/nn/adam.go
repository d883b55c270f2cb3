package nn

import (
	"fmt"
	"math"

	"github.com/vmsched/vmsched/agents/nn/kernel"
	"github.com/vmsched/vmsched/agents/nn/mlp"
	"github.com/vmsched/vmsched/internal/parallel"
)

// An Optimizer holds the settings of Adam.
type Optimizer struct {
	LearningRate float32
	MaxGradNorm  float32 // limits the norm of each network's gradient; 0 is no limit
}

const (
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8

	// partSize is how many parameters a core takes at a time.
	partSize = 128 * kernel.Lanes
)

// adam averages the gradients of all shards and updates the networks.
type adam struct {
	networks []*mlp.Network
	parts    []part
	moments  []float32
	steps    int64

	norms           []float64         // squared, of each network's gradient
	factors         []kernel.AdamStep // for each network
	average, update func(part int)
}

// A part is a range of one network's parameters.
type part struct {
	network, from  int
	shards         kernel.Matrix // a row of gradients for each
	gradients      []float32     // their average
	means, squares []float32
	norm           float32 // squared
}

// newAdam makes the graphs write their gradients into the rows of one matrix
// for each network.
func newAdam(graphs []*Graph) *adam {
	networks := graphs[0].networks
	a := &adam{networks: networks, norms: make([]float64, len(networks)), factors: make([]kernel.AdamStep, len(networks))}
	a.average, a.update = a.averagePart, a.updatePart

	all := make([]kernel.Matrix, len(networks))
	size := 0
	for i, net := range networks {
		all[i].Resize(len(graphs), len(net.Params))
		for shard, g := range graphs {
			*g.gradients[i] = kernel.Matrix{Rows: 1, Cols: all[i].Cols, Stride: all[i].Stride, Data: all[i].Data[shard*all[i].Stride:]}
		}
		size += all[i].Stride
	}

	var state kernel.Matrix // aligned rows of means, squares and average gradients
	state.Resize(3, size)
	a.moments = state.Data[:2*state.Stride]
	offset := 0
	for i := range all {
		for from := 0; from < all[i].Cols; from += partSize {
			a.parts = append(a.parts, part{
				network: i, from: from, shards: all[i].Columns(from, partSize),
				means: state.Row(0)[offset+from:], squares: state.Row(1)[offset+from:], gradients: state.Row(2)[offset+from:],
			})
		}
		offset += all[i].Stride
	}
	return a
}

func (a *adam) step(opt Optimizer) error {
	parallel.For(len(a.parts), a.average)
	clear(a.norms)
	for i := range a.parts {
		a.norms[a.parts[i].network] += float64(a.parts[i].norm)
	}
	steps := float64(a.steps + 1)
	correction := math.Sqrt(1 - math.Pow(beta2, steps))
	rate := float64(opt.LearningRate) * correction / (1 - math.Pow(beta1, steps))
	for i, squared := range a.norms {
		if !finite(squared) {
			return fmt.Errorf("a gradient is %w", ErrNotFinite)
		}
		a.factors[i] = kernel.AdamStep{Scale: 1, Beta1: beta1, Beta2: beta2, Rate: float32(rate), Epsilon: float32(epsilon * correction)}
		if norm := float32(math.Sqrt(squared)); opt.MaxGradNorm > 0 && norm > opt.MaxGradNorm {
			a.factors[i].Scale = opt.MaxGradNorm / norm
		}
	}
	a.steps++
	parallel.For(len(a.parts), a.update)
	return nil
}

func (a *adam) averagePart(i int) {
	p := &a.parts[i]
	p.norm = kernel.Average(p.gradients, &p.shards)
}

func (a *adam) updatePart(i int) {
	p := &a.parts[i]
	a.factors[p.network].Apply(a.networks[p.network].Params[p.from:][:p.shards.Cols], p.means, p.squares, p.gradients)
}
