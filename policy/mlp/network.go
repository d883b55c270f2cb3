// Package mlp holds the networks that policies act by, with their forward and backward passes: the
// fully connected one, the set network that is built from it, and the [Model] interface for any other.
// It does not link gorgonia, so acting stays light.
package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Network is a model and its parameters. Without a Model it is fully connected, with a ReLU between
// its layers and a linear output, and its parameters are each layer's weights and then its bias.
type Network struct {
	Widths []int // of the input, the hidden layers and the output
	Params []float32
	Model  Model
	// BFloat16 makes a fully connected network round the factors of its products to 16 bits. Parameters
	// and sums stay float32. It is for training, and pays only where kernel.FastPairs says so.
	BFloat16 bool
}

// New returns a fully connected network with zero biases and He-initialised weights, those of
// the last layer multiplied by outputGain.
func New(widths []int, outputGain float32, rng *rand.Rand) *Network {
	n := &Network{Widths: slices.Clone(widths), Params: make([]float32, Size(widths))}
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

// Size returns the number of parameters of a fully connected network with these widths.
func Size(widths []int) int {
	size := 0
	for i := 1; i < len(widths); i++ {
		size += (widths[i-1] + 1) * widths[i]
	}
	return size
}

// Size returns the number of parameters that n's widths and model call for, or why they cannot go together.
func (n *Network) Size() (int, error) {
	if n.Model != nil {
		return n.Model.Size(n.Widths)
	}
	return Size(n.Widths), nil
}

// ModelName returns the name of n's Model, or "" if it has none.
func (n *Network) ModelName() string {
	if n.Model == nil {
		return ""
	}
	return n.Model.Name()
}

// Layer returns views of the parameters of layer i, counted from 0. The
// weights hold one row of inputs for each output.
func (n *Network) Layer(i int) (weights, bias []float32) {
	in, out := n.Widths[i], n.Widths[i+1]
	params := n.Params[Size(n.Widths[:i+1]):]
	return params[:out*in], params[out*in:][:out]
}

// Clone returns a copy that shares no memory with n.
func (n *Network) Clone() *Network {
	return &Network{slices.Clone(n.Widths), slices.Clone(n.Params), n.Model, n.BFloat16}
}

// Standardize changes n so that it gives for x what it gave for (x - means) / deviations.
func (n *Network) Standardize(means, deviations []float64) {
	if n.Model != nil {
		n.Model.Standardize(n, means, deviations)
		return
	}
	weights, biases := n.Layer(0)
	for unit := range biases {
		row, bias := weights[unit*len(means):][:len(means)], float64(biases[unit])
		for i, w := range row {
			row[i] = float32(float64(w) / deviations[i])
			bias -= float64(row[i]) * means[i]
		}
		biases[unit] = float32(bias)
	}
}

func (n *Network) layers() int { return len(n.Widths) - 1 }
