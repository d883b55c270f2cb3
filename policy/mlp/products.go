package mlp

import "github.com/vmsched/vmsched/internal/kernel"

// pairWeights readies the weights of n's layers, from the first on, for a pass in bfloat16.
func (s *Scratch) pairWeights(n *Network, first int, pair func(dst, src *kernel.Matrix)) {
	if !n.BFloat16 {
		return
	}
	paired := window(&s.pairedWeights, 0, n.layers())
	for i := first; i < n.layers(); i++ {
		weights, bias := n.Layer(i)
		s.weights = kernel.Matrix{Rows: len(bias), Cols: n.Widths[i], Stride: n.Widths[i], Data: weights}
		pair(&paired[i], &s.weights)
	}
}

// affine sets dst to the output of n's layer i for x.
func (s *Scratch) affine(dst *kernel.Matrix, n *Network, i int, x *kernel.Matrix) {
	weights, bias := n.Layer(i)
	relu := i < n.layers()-1
	if !n.BFloat16 {
		kernel.Affine(dst, weights, bias, x, relu)
		return
	}
	kernel.PairRows(&s.paired, x)
	kernel.AffinePairs(dst, &s.pairedWeights[i], bias, &s.paired, relu)
}

// backpropagate replaces x, the input of n's layer i, with its gradient, given delta, that of the output.
func (s *Scratch) backpropagate(x *kernel.Matrix, n *Network, i int, delta *kernel.Matrix) {
	if !n.BFloat16 {
		weights, _ := n.Layer(i)
		kernel.Backpropagate(x, weights, delta)
		return
	}
	kernel.PairRows(&s.paired, delta)
	kernel.BackpropagatePairs(x, &s.pairedWeights[i], &s.paired)
}

// outerProduct sets dst to delta·xᵀ in n's precision, or adds that to it.
func (s *Scratch) outerProduct(dst *kernel.Matrix, n *Network, delta, x *kernel.Matrix, add bool) {
	if !n.BFloat16 {
		kernel.Transpose(&s.transposed, x)
		kernel.Product(dst, delta, &s.transposed, add)
		return
	}
	kernel.PairColumns(&s.paired, x)
	kernel.Transpose(&s.transposed, &s.paired)
	kernel.PairColumns(&s.paired, delta)
	kernel.ProductPairs(dst, &s.paired, &s.transposed, add)
}
