package nn

import (
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// A tensorOp is a fused operation among gorgonia's own: it takes and gives matrices of real shapes,
// with a row for each sample.
type tensorOp struct {
	identity
	shape     tensor.Shape
	compute   func(out []float32, in [][]float32)
	gradients func(inputs gorgonia.Nodes, output, upstream Node) gorgonia.Nodes // nil if it has none
}

func (b *Builder) apply(name string, o *tensorOp, inputs ...Node) Node {
	b.fused++
	o.identity = identity{name, b.fused, len(inputs)}
	return gorgonia.Must(gorgonia.ApplyOp(o, inputs...))
}

// newMLP adds a fully connected network, whose parameters are one row.
func (b *Builder) newMLP(widths []int, params, x Node) Node {
	var (
		net                                  = mlp.Network{Widths: widths, Params: make([]float32, mlp.Size(widths))}
		scratch                              mlp.Scratch
		input, output, slopes, inputGradient Matrix
		paramsGradient                       = make([]float32, len(net.Params))
		known                                bool // one backward pass gives both gradients
	)
	rows := make([]int32, x.Shape()[0])
	for i := range rows {
		rows[i] = int32(i)
	}
	backward := func(upstream []float32) {
		if !known {
			kernel.Gather(&slopes, upstream, output.Rows, rows)
			net.Backward(paramsGradient, &inputGradient, &input, &slopes, &scratch)
			known = true
		}
	}
	forward := &tensorOp{shape: tensor.Shape{len(rows), widths[len(widths)-1]}}
	forward.compute = func(out []float32, in [][]float32) {
		copy(net.Params, in[0])
		kernel.Gather(&input, in[1], widths[0], rows)
		net.Record(&output, &input, nil, &scratch)
		kernel.Records(out, &output)
		known = false
	}
	forward.gradients = func(_ gorgonia.Nodes, result, upstream Node) gorgonia.Nodes {
		// The result is an operand so that the forward pass runs first.
		return gorgonia.Nodes{
			b.apply("∂mlp", &tensorOp{shape: params.Shape().Clone(), compute: func(out []float32, in [][]float32) {
				backward(in[0])
				copy(out, paramsGradient)
			}}, upstream, result),
			b.apply("∂mlp", &tensorOp{shape: x.Shape().Clone(), compute: func(out []float32, in [][]float32) {
				backward(in[0])
				kernel.Records(out, &inputGradient)
			}}, upstream, result),
		}
	}
	return b.apply("mlp", forward, params, x)
}

func (o *tensorOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	in := make([][]float32, len(values))
	for i, v := range values {
		in[i] = contiguous(v)
	}
	out := make([]float32, o.shape.TotalSize())
	o.compute(out, in)
	return tensor.New(tensor.WithShape(o.shape...), tensor.WithBacking(out)), nil
}

func (o *tensorOp) DiffWRT(inputs int) []bool {
	return slices.Repeat([]bool{o.gradients != nil}, inputs)
}

func (o *tensorOp) SymDiff(inputs gorgonia.Nodes, output, upstream Node) (gorgonia.Nodes, error) {
	return o.gradients(inputs, output, upstream), nil
}

func (o *tensorOp) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{gorgonia.TensorType{Dims: 2, Of: tensor.Float32}}, o.arity+1)...)
}

func (o *tensorOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return o.shape.Clone(), nil
}

// identity is the part of gorgonia.Op that all fused operations have in common. The serial number tells
// them apart, since gorgonia merges those that look alike.
type identity struct {
	name          string
	serial, arity int
}

func (id identity) Arity() int            { return id.arity }
func (identity) ReturnsPtr() bool         { return false }
func (identity) CallsExtern() bool        { return false }
func (identity) OverwritesInput() int     { return -1 }
func (id identity) WriteHash(h hash.Hash) { _, _ = h.Write([]byte(id.String())) }
func (id identity) Hashcode() uint32      { return uint32(id.serial) }
func (id identity) String() string        { return fmt.Sprint(id.name, id.serial) }
