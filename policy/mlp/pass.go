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
	for from, slot := 0, 0; from < x.Cols; from += tile {
		input, output := x.Columns(from, tile), dst.Columns(from, tile)
		hidden := window(&s.hidden, slot, last)
		in := &input
		for i := range hidden {
			weights, bias := n.Layer(i)
			hidden[i].Resize(len(bias), in.Cols)
			kernel.Affine(&hidden[i], weights, bias, in, true)
			in = &hidden[i]
		}
		weights, bias := n.Layer(last)
		kernel.Affine(&output, weights, bias, in, false)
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
	gradients := Network{Widths: n.Widths, Params: dst}
	last := n.layers() - 1
	padded := window(&s.padded, 0, last+1)
	for from := 0; from < x.Cols; from += tile {
		input, output := x.Columns(from, tile), outputGradient.Columns(from, tile)
		hidden := s.hidden[from/tile*last:]
		delta := &output
		for i := last; i >= 0; i-- {
			in := &input
			if i > 0 {
				in = &hidden[i-1]
			}
			kernel.Transpose(&s.transposed, in)
			gradients.accumulate(i, delta, &s.transposed, &padded[i], from == 0, from+tile >= x.Cols)
			weights, _ := n.Layer(i)
			if i > 0 {
				kernel.Backpropagate(in, weights, delta)
				delta = in
			} else if inputGradient != nil {
				columns := inputGradient.Columns(from, tile)
				kernel.TransposedProduct(&columns, weights, delta)
			}
		}
	}
}

// accumulate adds one tile's part to layer i of n, which holds gradients. The
// first tile overwrites. Rows that would need padding are summed in padded
// until the last tile.
func (n *Network) accumulate(i int, delta, inputs, padded *kernel.Matrix, first, last bool) {
	in, out := n.Widths[i], n.Widths[i+1]
	weights, bias := n.Layer(i)
	if first {
		clear(bias)
	}
	kernel.AddRowSums(bias, delta)
	if in%kernel.Lanes == 0 {
		kernel.Product(&kernel.Matrix{Rows: out, Cols: in, Stride: in, Data: weights}, delta, inputs, !first)
		return
	}
	padded.Resize(out, in)
	kernel.Product(padded, delta, inputs, !first)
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
