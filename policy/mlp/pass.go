package mlp

import (
	"fmt"

	"github.com/vmsched/vmsched/internal/kernel"
)

// tile is how many columns go through all layers together, so that their
// activations stay in cache.
const tile = 4 * kernel.Lanes

// Scratch is the working memory of a pass. The zero value is ready. It may
// serve any networks, one goroutine at a time.
type Scratch struct {
	hidden     []kernel.Matrix // activations, tile by tile and layer by layer
	transposed kernel.Matrix   // a layer's input
	padded     []kernel.Matrix // gradients of weights whose rows are not whole vectors

	weights       kernel.Matrix   // a view of one layer's
	pairedWeights []kernel.Matrix // in bfloat16: of each layer, for the pass in hand
	paired        kernel.Matrix   // in bfloat16: a tile's part of a product

	pass    Pass // of the last network that had a Model
	passFor Network
}

// Forward resizes dst and sets each column to the network's output for that
// column of x. It only reads n, which must have no Model.
func (n *Network) Forward(dst, x *kernel.Matrix, s *Scratch) { n.forward(dst, x, nil, s, false) }

// Score is Forward for any network. Decision d owns the columns from offsets[d] up to offsets[d+1],
// and a Model may let those see each other.
func (n *Network) Score(dst, x *kernel.Matrix, offsets []int32, s *Scratch) {
	n.forward(dst, x, offsets, s, false)
}

// Record is Score, and keeps in s what one call of Backward needs.
func (n *Network) Record(dst, x *kernel.Matrix, offsets []int32, s *Scratch) {
	n.forward(dst, x, offsets, s, true)
}

func (n *Network) forward(dst, x *kernel.Matrix, offsets []int32, s *Scratch, keep bool) {
	if x.Rows != n.Widths[0] {
		panic(fmt.Sprintf("mlp: %d features for a network of %d inputs", x.Rows, n.Widths[0]))
	}
	if n.Model != nil {
		s.passOf(n, offsets).Forward(dst, n.Params, x, offsets)
		return
	}
	last := n.layers() - 1
	dst.Resize(n.Widths[last+1], x.Cols)
	s.pairWeights(n, 0, kernel.PairColumns)
	for from, slot := 0, 0; from < x.Cols; from += tile {
		input, output := x.Columns(from, tile), dst.Columns(from, tile)
		hidden := window(&s.hidden, slot, last)
		in := &input
		for i := range hidden {
			hidden[i].Resize(n.Widths[i+1], in.Cols)
			s.affine(&hidden[i], n, i, in)
			in = &hidden[i]
		}
		s.affine(&output, n, last, in)
		if keep {
			slot += last
		}
	}
}

// Backward sets dst, laid out like Params, to the gradient of a loss, given
// its gradient with respect to the output that Record made from x and s.
// Unless inputGradient is nil, it also sets that to the gradient with respect to x.
func (n *Network) Backward(dst []float32, inputGradient, x, outputGradient *kernel.Matrix, s *Scratch) {
	if inputGradient != nil {
		inputGradient.Resize(x.Rows, x.Cols)
	}
	if x.Cols == 0 {
		clear(dst)
		return
	}
	if n.Model != nil {
		s.pass.Backward(dst, inputGradient, outputGradient)
		return
	}
	gradients := Network{Widths: n.Widths, Params: dst, BFloat16: n.BFloat16}
	last := n.layers() - 1
	padded := window(&s.padded, 0, last+1)
	s.pairWeights(n, 1, kernel.PairRows)
	for from := 0; from < x.Cols; from += tile {
		input, output := x.Columns(from, tile), outputGradient.Columns(from, tile)
		hidden := s.hidden[from/tile*last:]
		delta := &output
		for i := last; i >= 0; i-- {
			in := &input
			if i > 0 {
				in = &hidden[i-1]
			}
			gradients.accumulate(i, delta, in, &padded[i], s, from == 0, from+tile >= x.Cols)
			if i > 0 {
				s.backpropagate(in, n, i, delta)
				delta = in
			} else if inputGradient != nil {
				weights, _ := n.Layer(0)
				columns := inputGradient.Columns(from, tile)
				kernel.TransposedProduct(&columns, weights, delta)
			}
		}
	}
}

// accumulate adds one tile's part to layer i of n, which holds gradients. The
// first tile overwrites. Rows that would need padding are summed in padded
// until the last tile.
func (n *Network) accumulate(i int, delta, inputs, padded *kernel.Matrix, s *Scratch, first, last bool) {
	in, out := n.Widths[i], n.Widths[i+1]
	weights, bias := n.Layer(i)
	if first {
		clear(bias)
	}
	kernel.AddRowSums(bias, delta)
	if in%kernel.Lanes == 0 {
		s.outerProduct(&kernel.Matrix{Rows: out, Cols: in, Stride: in, Data: weights}, n, delta, inputs, !first)
		return
	}
	padded.Resize(out, in)
	s.outerProduct(padded, n, delta, inputs, !first)
	if last {
		for row := range out {
			copy(weights[row*in:], padded.Row(row))
		}
	}
}

// window returns n matrices of list, beginning with from, growing it as needed.
func window(list *[]kernel.Matrix, from, n int) []kernel.Matrix {
	for len(*list) < from+n {
		*list = append(*list, kernel.Matrix{})
	}
	return (*list)[from : from+n]
}

// Matrix is what a network reads and writes: a row for each feature, and a column for each candidate.
type Matrix = kernel.Matrix
