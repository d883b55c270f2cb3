package nn

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/vmsched/vmsched/internal/kernel"
)

// A Matrix holds float32 values, with a column for each sample.
type Matrix = kernel.Matrix

type matrix = *Matrix

// A forward function resizes out and computes it from the inputs.
type forward func(out matrix, in []matrix)

// A backward function resizes out and sets it to the objective's gradient with
// respect to one input, given upstream, that with respect to the output. It
// runs after the forward function and may use what that left behind.
type backward func(out, upstream matrix, in []matrix)

// node adds a fused operation. The first inputs get gradients, one for each
// backward function; the others count as constants.
func (g *Graph) node(name string, inputs []Node, f forward, b ...backward) Node {
	g.serial++
	o := &op{identity: identity{name, g.serial, len(inputs)}, graph: g, forward: f, backward: b}
	return gorgonia.Must(gorgonia.ApplyOp(o, inputs...))
}

// Value returns what a Graph's operation computed in the last step.
func Value(node Node) *Matrix {
	o, _ := node.Op().(*op)
	return &o.out
}

// An op is a symbolically differentiable gorgonia operation that keeps its buffer.
type op struct {
	identity
	graph    *Graph
	forward  forward
	backward []backward
	out      kernel.Matrix
}

var _ gorgonia.SDOp = (*op)(nil)

func (o *op) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	in := make([]matrix, len(values))
	for i, v := range values {
		switch v := v.(type) {
		case value:
			in[i] = v.matrix
		case *gorgonia.F32: // the seed of backpropagation
			in[i] = &kernel.Matrix{}
			in[i].Resize(1, 1)
			in[i].Data[0] = float32(*v)
		default:
			return nil, fmt.Errorf("%s: input %d is a %T", o.name, i, v)
		}
	}
	call := func() { o.forward(&o.out, in) }
	o.graph.recording = append(o.graph.recording, call)
	call()
	return value{&o.out}, nil
}

func (o *op) DiffWRT(inputs int) []bool {
	differentiable := make([]bool, inputs)
	for i := range o.backward {
		differentiable[i] = true
	}
	return differentiable
}

func (o *op) SymDiff(inputs gorgonia.Nodes, output, upstream Node) (gorgonia.Nodes, error) {
	// The output is among the operands so that the forward function runs first.
	operands := slices.Concat(gorgonia.Nodes{o.graph.fused(upstream), output}, inputs)
	gradients := make(gorgonia.Nodes, len(inputs))
	for i, b := range o.backward {
		gradients[i] = o.graph.node("∂"+o.name, operands, func(out matrix, in []matrix) { b(out, in[0], in[2:]) })
	}
	return gradients, nil
}

func (o *op) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{tensor.Float32}, o.arity+1)...)
}

func (*op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return tensor.ScalarShape(), nil }

// A value carries a matrix through gorgonia. It is declared as one opaque
// element, because gorgonia's shapes are fixed and those of batches are not.
type value struct{ matrix matrix }

func (value) Shape() tensor.Shape { return tensor.ScalarShape() }
func (value) Size() int           { return 1 }
func (value) Dtype() tensor.Dtype { return tensor.Float32 }
func (value) Type() hm.Type       { return tensor.Float32 }
func (v value) Data() any         { return v.matrix }
func (v value) Uintptr() uintptr  { return uintptr(unsafe.Pointer(v.matrix)) }
func (v value) MemSize() uintptr  { return unsafe.Sizeof(*v.matrix) }

func (v value) Format(s fmt.State, _ rune) {
	_, _ = fmt.Fprintf(s, "%dx%d matrix", v.matrix.Rows, v.matrix.Cols)
}
