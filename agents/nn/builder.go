package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/vmsched/vmsched/policy/mlp"
)

// A Builder holds the inputs of a network of your own, and declares its parameters. Its nodes are
// ordinary float32 gorgonia nodes with real shapes.
//
// A batch is Decisions x Candidates rows: candidate k of decision d is row d*Candidates + k. A candidate is
// a distinct legal action or, for SchedQ, also a PM as it stands. Rows that no candidate fills are padding.
type Builder struct {
	Graph                 *gorgonia.ExprGraph
	Decisions, Candidates int
	Features              Node  // rows x features, standardised, and 0 in padding
	Mask                  Node  // rows x 1: 1 for a candidate, 0 for padding
	Hidden                []int // the config's agent.hidden

	parameters []parameter
	size       int // of them all
	fused      int // operations so far
}

// A parameter is a trained tensor, and its place among the network's parameters.
type parameter struct {
	node Node
	from int
	init func(values []float32, rng *rand.Rand)
}

func (p parameter) of(params []float32) []float32 {
	return params[p.from:][:p.node.Shape().TotalSize()]
}

// floats returns the memory of an input.
func floats(input Node) []float32 { return input.Value().(*tensor.Dense).Float32s() }

func (b *Builder) input(name string, shape ...int) Node {
	value := tensor.New(tensor.WithShape(shape...), tensor.Of(tensor.Float32))
	return gorgonia.NewTensor(b.Graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name), gorgonia.WithValue(value))
}

func (b *Builder) parameter(init func(values []float32, rng *rand.Rand), shape ...int) Node {
	node := b.input(fmt.Sprint("parameter", len(b.parameters)), shape...)
	b.parameters = append(b.parameters, parameter{node, b.size, init})
	b.size += node.Shape().TotalSize()
	return node
}

// Weights returns a new trained matrix. Its entries start normal, with the deviation gain / √rows.
func (b *Builder) Weights(rows, cols int, gain float64) Node {
	return b.parameter(func(values []float32, rng *rand.Rand) {
		for i := range values {
			values[i] = float32(rng.NormFloat64() * gain / math.Sqrt(float64(rows)))
		}
	}, rows, cols)
}

// MLP applies a new fully connected network to each row of the matrix x, as one fused operation on the
// vector kernels. It has layers of the given widths with biases, a ReLU between them and a linear
// output, whose weights start multiplied by outputGain.
func (b *Builder) MLP(x Node, outputGain float32, widths ...int) Node {
	if x.Dims() != 2 || len(widths) == 0 || slices.Min(widths) < 1 {
		panic(fmt.Sprintf("MLP takes a matrix and positive widths, not the shape %v and %v", x.Shape(), widths))
	}
	widths = slices.Concat([]int{x.Shape()[1]}, widths)
	params := b.parameter(func(values []float32, rng *rand.Rand) {
		copy(values, mlp.New(widths, outputGain, rng).Params)
	}, 1, mlp.Size(widths))
	return b.newMLP(widths, params, x)
}

// describe builds the model's graph for one shape of batch.
func (m *stockModel) describe(widths []int, shape batchShape) *program {
	building.Lock()
	defer building.Unlock()
	b := &Builder{Graph: gorgonia.NewGraph(), Decisions: shape.decisions, Candidates: shape.candidates, Hidden: slices.Clone(widths[1 : len(widths)-1])}
	rows := b.Decisions * b.Candidates
	b.Features, b.Mask = b.input("features", rows, widths[0]), b.input("mask", rows, 1)
	scores := m.build(b)
	if scores == nil || scores.Shape().TotalSize() != rows || scores.Dtype() != tensor.Float32 {
		panic(fmt.Sprintf("it must give one float32 score for each of its %d rows, and gives %v", rows, scores))
	}
	for _, node := range b.Graph.Inputs() {
		isParameter := slices.ContainsFunc(b.parameters, func(p parameter) bool { return p.node == node })
		if node.Op() == nil && !isParameter && node != b.Features && node != b.Mask {
			panic(fmt.Sprintf("its variable %q would be neither trained nor saved: make it with Weights, or with gorgonia.NewConstant", node.Name()))
		}
	}
	return &program{Builder: b, scores: scores}
}

// A program is a model's graph for one shape of batch, ready to run.
type program struct {
	*Builder
	scores   Node
	upstream Node // the loss's gradient with respect to the scores
	machine  gorgonia.VM
	results  []gorgonia.Value
}

// compile returns the program whose results are the scores or, backward, the gradients for each
// parameter and then for the features.
func (m *stockModel) compile(widths []int, key programKey) *program {
	p := m.describe(widths, key.batchShape)
	building.Lock()
	defer building.Unlock()
	outputs := gorgonia.Nodes{p.scores}
	if key.backward {
		p.upstream = p.input("upstream", p.scores.Shape()...)
		var inputs gorgonia.Nodes
		for _, parameter := range p.parameters {
			inputs = append(inputs, parameter.node)
		}
		var err error
		outputs, err = gorgonia.Backpropagate(outputs, gorgonia.Nodes{p.upstream}, append(inputs, p.Features))
		if err != nil {
			panic(fmt.Errorf("gorgonia cannot differentiate it: %w", err))
		}
	}
	p.results = make([]gorgonia.Value, len(outputs))
	for i, output := range outputs {
		gorgonia.Read(output, &p.results[i])
	}
	p.machine = gorgonia.NewTapeMachine(p.Graph)
	return p
}

// run returns the results. Since Size has tried the model, a failure here is a fault in the program.
func (p *program) run() (results [][]float32) {
	p.machine.Reset()
	if err := p.machine.RunAll(); err != nil {
		panic(fmt.Errorf("gorgonia cannot run it: %w", err))
	}
	for _, result := range p.results {
		results = append(results, contiguous(result))
	}
	return results
}

// contiguous returns a tensor's entries, row by row.
func contiguous(v gorgonia.Value) []float32 {
	return tensor.Materialize(v.(tensor.Tensor)).(*tensor.Dense).Float32s()
}
