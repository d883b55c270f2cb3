// Package mlp holds fully connected networks, with their forward and backward
// passes. It does not link gorgonia, so acting stays light.
package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Network has a ReLU between its layers and a linear output.
type Network struct {
	Widths []int     // of the input, the hidden layers and the output
	Params []float32 // each layer's weights and then its bias
}

// New returns a network with zero biases and He-initialised weights, those of
// the last layer multiplied by outputGain.
func New(widths []int, outputGain float32, rng *rand.Rand) *Network {
	n := &Network{slices.Clone(widths), make([]float32, Size(widths))}
	for i := range n.layers() {
		deviation := float32(math.Sqrt(2 / float64(widths[i])))
		if i == n.layers()-1 {
			deviation *= outputGain
		}
		weights, _ := n.Layer(i)
		for j := range weights {
			weights[j] = deviation * float32(rng.NormFloat64())
		}
	}
	return n
}

// Size returns the number of parameters of a network with these widths.
func Size(widths []int) int {
	size := 0
	for i := 1; i < len(widths); i++ {
		size += (widths[i-1] + 1) * widths[i]
	}
	return size
}

// Layer returns views of the parameters of layer i, counted from 0. The
// weights hold one row of inputs for each output.
func (n *Network) Layer(i int) (weights, bias []float32) {
	in, out := n.Widths[i], n.Widths[i+1]
	params := n.Params[Size(n.Widths[:i+1]):]
	return params[:out*in], params[out*in:][:out]
}

// Clone returns a copy that shares nothing with n.
func (n *Network) Clone() *Network {
	return &Network{slices.Clone(n.Widths), slices.Clone(n.Params)}
}

func (n *Network) layers() int { return len(n.Widths) - 1 }
