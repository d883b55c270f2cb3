package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// ErrUnknownNetwork is returned for a policy whose network this program has not registered with [mlp.Register].
var ErrUnknownNetwork = errors.New("only the program that trained the policy knows its network")

// A weightTensor is a part of a network's parameters as a file holds it.
type weightTensor struct {
	name   string
	values []float32
	shape  []int
}

// weightTensors returns views of a network's parameters: by layer if it is fully connected, else as one vector.
func weightTensors(n *mlp.Network) (tensors []weightTensor) {
	if n.Model != nil {
		return []weightTensor{{"parameters", n.Params, []int{len(n.Params)}}}
	}
	for i, outputs := range n.Widths[1:] {
		weights, bias := n.Layer(i)
		tensors = append(tensors,
			weightTensor{fmt.Sprintf("layers.%d.weight", i), weights, []int{outputs, n.Widths[i]}},
			weightTensor{fmt.Sprintf("layers.%d.bias", i), bias, []int{outputs}})
	}
	return tensors
}

// decodeNetwork reads the network that a file describes. model is "" for a fully connected one.
func decodeNetwork(file safetensors.File, fileSize int, schema *features.Schema, model string, widths []int) (*mlp.Network, error) {
	mismatch := errors.New("its layers do not match its features or its size")
	if len(widths) < 2 || widths[0] != schema.Inputs || widths[len(widths)-1] != schema.Outputs ||
		slices.Min(widths) < 1 || slices.Max(widths) > fileSize || model != "" && schema.Flat {
		return nil, mismatch
	}
	network := &mlp.Network{Widths: widths, Model: mlp.Lookup(model)}
	if model != "" && network.Model == nil {
		return nil, fmt.Errorf("%w, %.40q", ErrUnknownNetwork, model)
	}
	size, err := network.Size()
	if err != nil {
		return nil, fmt.Errorf("the network %s: %w", model, err)
	}
	if size > fileSize {
		return nil, mismatch
	}
	network.Params = make([]float32, size)
	for _, t := range weightTensors(network) {
		if err := file.Tensors[t.name].CopyFloats(t.values, t.shape...); err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
	}
	if !finite.All(network.Params) {
		return nil, errors.New("a weight is NaN or infinite")
	}
	return network, nil
}
