package nn

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/vmsched/vmsched/policy/mlp"
)

// NewModel returns a network of your own, for [mlp.Register]. build describes it with gorgonia's
// operations and the Builder's, and returns a score for each row of the Builder's Features. It is
// called once for each shape of batch, and must declare the same parameters every time.
//
// The scores of a decision may depend on nothing but its own rows, and not on those that are padding.
// A network that breaks this, or that gorgonia cannot run or differentiate, is refused before it trains.
func NewModel(name string, build func(b *Builder) Node) mlp.Model { return &stockModel{name, build} }

// stockModel is a Model that runs on gorgonia's own machine.
//
// Its parameters are those that build declares, and then a scale and a shift for each feature. Those
// are not trained: they hold the standardisation, since there may be no first layer to fold it into.
type stockModel struct {
	name  string
	build func(b *Builder) Node
}

func (m *stockModel) Name() string { return m.name }

func (m *stockModel) Size(widths []int) (size int, err error) {
	defer func() {
		if problem := recover(); problem != nil { // which is how gorgonia.Must, and much of gorgonia, reports one
			err = fmt.Errorf("%v", problem)
		}
	}()
	size = m.describe(widths, batchShape{leastPadded, leastPadded}).size + 2*widths[0]
	return size, m.try(&mlp.Network{Widths: widths, Params: make([]float32, size), Model: m})
}

// try runs a network forward and backward on a few decisions, and on the first of them alone.
func (m *stockModel) try(n *mlp.Network) error {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n.Params {
		n.Params[i] = float32(rng.NormFloat64()) / 4
	}
	offsets := []int32{0, 3, 4, 2*leastPadded + 4}
	var x, together, alone Matrix
	x.Resize(n.Widths[0], int(offsets[3]))
	for i := range x.Data {
		x.Data[i] = float32(rng.NormFloat64())
	}
	var scratch mlp.Scratch
	n.Record(&together, &x, offsets, &scratch)
	n.Backward(make([]float32, len(n.Params)), nil, &x, &together, &scratch)
	x.Cols = int(offsets[1])
	n.Score(&alone, &x, offsets[:2], &scratch)
	for j, score := range alone.Row(0) {
		if gap := max(score-together.Data[j], together.Data[j]-score); !(gap <= 1e-3*max(1, score, -score)) {
			return errors.New("its scores are NaN, random, or depend on padding or on other decisions; multiply by Mask before pooling")
		}
	}
	return nil
}

func (m *stockModel) Init(n *mlp.Network, rng *rand.Rand) {
	for _, p := range m.describe(n.Widths, batchShape{leastPadded, leastPadded}).parameters {
		p.init(p.of(n.Params), rng)
	}
	scales, _ := standardization(n.Params, n.Widths[0])
	for i := range scales {
		scales[i] = 1
	}
}

func standardization(params []float32, features int) (scales, shifts []float32) {
	tail := params[len(params)-2*features:]
	return tail[:features], tail[features:]
}

func (m *stockModel) Standardize(n *mlp.Network, means, deviations []float64) {
	scales, shifts := standardization(n.Params, n.Widths[0])
	for i := range scales {
		scales[i] = float32(float64(scales[i]) / deviations[i])
		shifts[i] -= float32(float64(scales[i]) * means[i])
	}
}

func (m *stockModel) NewPass(widths []int) mlp.Pass {
	return &stockPass{model: m, widths: slices.Clone(widths), programs: map[programKey]*program{}}
}

// batchShape is the size of a padded batch. gorgonia's shapes are fixed, so each needs a graph of its own.
type batchShape struct{ decisions, candidates int }

// leastPadded is above 1 because gorgonia drops axes of that size.
const leastPadded = 2

// padded rounds n up to a power of two or one and a half times one, so that few shapes occur.
func padded(n int) int {
	step := 1 << max(bits.Len(uint(n))-2, 0)
	return max((n+step-1)/step*step, leastPadded)
}

type programKey struct {
	batchShape
	backward bool
}

type stockPass struct {
	model    *stockModel
	widths   []int
	programs map[programKey]*program

	// The arguments of Forward.
	params  []float32
	x       *Matrix
	offsets []int32
}

// load returns the program for the current batch, with its inputs set.
func (p *stockPass) load(backward bool) *program {
	longest := int32(0)
	for d, end := range p.offsets[1:] {
		longest = max(longest, end-p.offsets[d])
	}
	key := programKey{batchShape{padded(len(p.offsets) - 1), padded(int(longest))}, backward}
	if p.programs[key] == nil {
		p.programs[key] = p.model.compile(p.widths, key)
	}
	prog := p.programs[key]
	for _, parameter := range prog.parameters {
		copy(floats(parameter.node), parameter.of(p.params))
	}
	features, mask := floats(prog.Features), floats(prog.Mask)
	clear(features)
	clear(mask)
	scales, shifts := standardization(p.params, p.x.Rows)
	p.each(prog, func(column, row int) {
		mask[row] = 1
		for i, scale := range scales {
			features[row*len(scales)+i] = scale*p.x.Data[i*p.x.Stride+column] + shifts[i]
		}
	})
	return prog
}

// each visits the batch's columns, each with its row in the padded batch.
func (p *stockPass) each(prog *program, visit func(column, row int)) {
	for d, end := range p.offsets[1:] {
		first := int(p.offsets[d])
		for column := first; column < int(end); column++ {
			visit(column, d*prog.Candidates+column-first)
		}
	}
}

func (p *stockPass) Forward(dst *Matrix, params []float32, x *Matrix, offsets []int32) {
	p.params, p.x, p.offsets = params, x, offsets
	prog := p.load(false)
	scores := prog.run()[0]
	dst.Resize(1, x.Cols)
	p.each(prog, func(column, row int) { dst.Data[column] = scores[row] })
}

func (p *stockPass) Backward(dst []float32, inputGradient, outputGradient *Matrix) {
	prog := p.load(true)
	upstream := floats(prog.upstream)
	clear(upstream)
	p.each(prog, func(column, row int) { upstream[row] = outputGradient.Data[column] })
	gradients := prog.run()
	clear(dst)
	for i, parameter := range prog.parameters {
		copy(parameter.of(dst), gradients[i])
	}
	if inputGradient == nil {
		return
	}
	scales, _ := standardization(p.params, p.x.Rows)
	features := gradients[len(prog.parameters)]
	p.each(prog, func(column, row int) {
		for i, scale := range scales {
			inputGradient.Row(i)[column] = scale * features[row*len(scales)+i]
		}
	})
}
