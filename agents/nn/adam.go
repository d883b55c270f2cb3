package nn

import (
	"fmt"
	"math"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Adam holds the settings of the optimiser.
type Adam struct {
	LearningRate float32
	MaxGradNorm  float32 // limits the norm of each network's gradient; 0 is no limit
}

const (
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8
)

// adamState averages the gradients of all shards and updates the networks.
type adamState struct {
	networks []*mlp.Network
	pieces   [][]part // a core takes a piece, which has a part of every network
	norm     float64  // of the last gradient of all networks together, before clipping

	factors         []kernel.AdamStep // for each network
	average, update func(piece int)
}

// A part is a range of one network's parameters.
type part struct {
	from           int
	shards         kernel.Matrix // a row of gradients for each
	gradients      []float32     // their average
	means, squares []float32
	norm           float32 // squared
}

// newStates returns the moments of all networks, and for each a view whose rows are its means, its
// squares and its average gradients.
func newStates(networks []*mlp.Network) (moments []float32, states []kernel.Matrix) {
	size := 0
	for _, net := range networks {
		size += kernel.Stride(len(net.Params))
	}
	var all kernel.Matrix
	all.Resize(3, size)
	from := 0
	for _, net := range networks {
		states = append(states, all.Columns(from, len(net.Params)))
		from += kernel.Stride(len(net.Params))
	}
	return all.Data[:2*all.Stride], states
}

// newAdam makes the graphs write their gradients into the rows of one matrix
// for each network. states begins with those of the graphs' networks.
func newAdam(graphs []*Graph, states []kernel.Matrix) *adamState {
	networks := graphs[0].networks
	a := &adamState{networks: networks, factors: make([]kernel.AdamStep, len(networks))}
	a.average, a.update = a.averagePiece, a.updatePiece

	all := make([]kernel.Matrix, len(networks))
	size := 0
	for i, net := range networks {
		all[i].Resize(len(graphs), len(net.Params))
		for shard, g := range graphs {
			*g.gradients[i] = all[i].RowRange(shard, 1)
		}
		size += all[i].Stride
	}

	a.pieces = make([][]part, pieces(len(graphs), size))
	for i := range all {
		vectors := (all[i].Cols + kernel.Lanes - 1) / kernel.Lanes
		start := func(piece int) int { return piece * vectors / len(a.pieces) * kernel.Lanes }
		for piece := range a.pieces {
			from, state := start(piece), &states[i]
			a.pieces[piece] = append(a.pieces[piece], part{
				from: from, shards: all[i].Columns(from, start(piece+1)-start(piece)),
				means: state.Row(0)[from:], squares: state.Row(1)[from:], gradients: state.Row(2)[from:],
			})
		}
	}
	return a
}

// pieces returns among how many cores to share size parameters. Few and equal
// pieces stay where they are: moving one to another core's cache takes longer
// than updating it.
func pieces(shards, size int) int {
	const least, most = 1 << 10, 1 << 15
	n := 1
	for size/n >= 2*least && (n < shards || size/n > most) {
		n *= 2
	}
	return n
}

// step takes the step that follows so many earlier ones.
func (a *adamState) step(opt Adam, earlier int64) error {
	parallel.For(len(a.pieces), a.average)
	steps := float64(earlier + 1)
	correction := math.Sqrt(1 - math.Pow(beta2, steps))
	rate := float64(opt.LearningRate) * correction / (1 - math.Pow(beta1, steps))
	a.norm = 0
	for i := range a.networks {
		var squared float64
		for _, piece := range a.pieces {
			squared += float64(piece[i].norm)
		}
		if !finite.Is(squared) {
			return fmt.Errorf("a gradient is %w", ErrNotFinite)
		}
		a.norm = math.Sqrt(a.norm*a.norm + squared)
		a.factors[i] = kernel.AdamStep{Scale: 1, Beta1: beta1, Beta2: beta2, Rate: float32(rate), Epsilon: float32(epsilon * correction)}
		if norm := float32(math.Sqrt(squared)); opt.MaxGradNorm > 0 && norm > opt.MaxGradNorm {
			a.factors[i].Scale = opt.MaxGradNorm / norm
		}
	}
	parallel.For(len(a.pieces), a.update)
	return nil
}

func (a *adamState) averagePiece(piece int) {
	for i := range a.networks {
		p := &a.pieces[piece][i]
		p.norm = kernel.Average(p.gradients, &p.shards)
	}
}

func (a *adamState) updatePiece(piece int) {
	for i, net := range a.networks {
		p := &a.pieces[piece][i]
		a.factors[i].Apply(net.Params[p.from:][:p.shards.Cols], p.means, p.squares, p.gradients)
	}
}
