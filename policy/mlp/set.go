package mlp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
)

// Set is a network in which the candidates of a decision see each other, in no order and in any number.
//
// An encoder turns each candidate's features into a code. The codes are pooled by their maximum, and a
// head scores each candidate from its own code and the pooled one. With attention the head also reads a
// mean of the codes that each candidate weights for itself, by the softmax of query · code / √width.
// Candidates with equal features count as one.
type Set struct{ Attention bool }

func init() {
	Register(Set{})
	Register(Set{Attention: true})
}

// Name implements Model.
func (s Set) Name() string {
	if s.Attention {
		return "set-attention"
	}
	return "set"
}

// SetParts are the fully connected parts of a Set, in the order of their parameters.
type SetParts struct {
	Encoder Network // has the hidden widths; a ReLU follows it
	Head    Network // has one hidden layer, as wide as a code
	Query   Network // is one linear layer; only attention has it
}

// Parts returns views of params, or just the widths of the parts if params is nil.
func (s Set) Parts(widths []int, params []float32) SetParts {
	var parts SetParts
	code := widths[len(widths)-2]
	parts.Encoder.Widths, parts.Head.Widths = widths[:len(widths)-1], []int{2 * code, code, 1}
	if s.Attention {
		parts.Head.Widths[0], parts.Query.Widths = 3*code, []int{code, code}
	}
	parts.bind(params)
	return parts
}

// bind makes the parts views of params.
func (p *SetParts) bind(params []float32) {
	for _, part := range [...]*Network{&p.Encoder, &p.Head, &p.Query} {
		size := min(Size(part.Widths), len(params))
		part.Params, params = params[:size], params[size:]
	}
}

// Size implements Model.
func (s Set) Size(widths []int) (int, error) {
	if len(widths) < 3 {
		return 0, errors.New("it needs a hidden layer")
	}
	parts := s.Parts(widths, nil)
	return Size(parts.Encoder.Widths) + Size(parts.Head.Widths) + Size(parts.Query.Widths), nil
}

// Init implements Model. Scores start near zero, and attention near an even mean.
func (s Set) Init(n *Network, rng *rand.Rand) {
	const small = 0.01
	parts := s.Parts(n.Widths, n.Params)
	copy(parts.Encoder.Params, New(parts.Encoder.Widths, 1, rng).Params)
	copy(parts.Head.Params, New(parts.Head.Widths, small, rng).Params)
	copy(parts.Query.Params, New(parts.Query.Widths, small, rng).Params)
}

// Standardize implements Model.
func (s Set) Standardize(n *Network, means, deviations []float64) {
	parts := s.Parts(n.Widths, n.Params)
	parts.Encoder.Standardize(means, deviations)
}

// NewPass implements Model.
func (s Set) NewPass(widths []int) Pass {
	return &setPass{Set: s, parts: s.Parts(slices.Clone(widths), nil), width: widths[len(widths)-2]}
}

type setPass struct {
	Set
	parts   SetParts
	width   int // of a code
	x       *kernel.Matrix
	offsets []int32

	codes, queries kernel.Matrix
	joined         kernel.Matrix // what the head reads: the codes, then the pooled ones, then the attended ones
	winners        []int32       // by row of the codes and by decision: the column that has the maximum
	attention      attention

	encoder, head, query                                     Scratch
	joinedGradient, queriesGradient, codesGradientViaQueries kernel.Matrix
}

func (p *setPass) Forward(dst *kernel.Matrix, params []float32, x *kernel.Matrix, offsets []int32) {
	p.parts.bind(params)
	p.x, p.offsets = x, offsets
	p.parts.Encoder.Record(&p.codes, x, nil, &p.encoder)
	p.joined.Resize(p.parts.Head.Widths[0], x.Cols)
	codes := p.joined.RowRange(0, p.width)
	kernel.MapScalar(&codes, kernel.Max, &p.codes, 0)
	p.pool()
	if p.Attention {
		p.parts.Query.Record(&p.queries, &codes, nil, &p.query)
		p.attention.identify(x)
		attended := p.joined.RowRange(2*p.width, p.width)
		for d, end := range offsets[1:] {
			p.attention.forward(&attended, &codes, &p.queries, int(offsets[d]), int(end))
		}
	}
	p.parts.Head.Record(dst, &p.joined, nil, &p.head)
}

// pool gives every candidate the maximum of its decision's codes.
func (p *setPass) pool() {
	p.winners = p.winners[:0]
	for row := range p.width {
		codes, pooled := p.joined.Row(row), p.joined.Row(p.width+row)
		for d, end := range p.offsets[1:] {
			first := p.offsets[d]
			winner := first
			for column := first + 1; column < end; column++ {
				if codes[column] > codes[winner] {
					winner = column
				}
			}
			for column := first; column < end; column++ {
				pooled[column] = codes[winner]
			}
			p.winners = append(p.winners, winner)
		}
	}
}

func (p *setPass) Backward(dst []float32, inputGradient, outputGradient *kernel.Matrix) {
	gradients := p.parts
	gradients.bind(dst)
	p.parts.Head.Backward(gradients.Head.Params, &p.joinedGradient, &p.joined, outputGradient, &p.head)
	codes, codesGradient := p.joined.RowRange(0, p.width), p.joinedGradient.RowRange(0, p.width)
	p.unpool()
	if p.Attention {
		attendedGradient := p.joinedGradient.RowRange(2*p.width, p.width)
		p.queriesGradient.Resize(p.width, codes.Cols)
		for d, end := range p.offsets[1:] {
			from, to := int(p.offsets[d]), int(end)
			p.attention.weigh(&codes, &p.queries, from, to)
			p.attention.backward(&codesGradient, &p.queriesGradient, &attendedGradient, from, to)
		}
		p.parts.Query.Backward(gradients.Query.Params, &p.codesGradientViaQueries, &codes, &p.queriesGradient, &p.query)
		kernel.Map(&codesGradient, kernel.Add, &codesGradient, &p.codesGradientViaQueries)
	}
	kernel.Map(&codesGradient, kernel.Keep, &codesGradient, &codes) // the ReLU
	p.parts.Encoder.Backward(gradients.Encoder.Params, inputGradient, p.x, &codesGradient, &p.encoder)
}

// unpool adds the gradient of the pooled codes to that of the codes that won.
func (p *setPass) unpool() {
	decisions := len(p.offsets) - 1
	for row := range p.width {
		codes, pooled := p.joinedGradient.Row(row), p.joinedGradient.Row(p.width+row)
		for d, winner := range p.winners[row*decisions:][:decisions] {
			for _, slope := range pooled[p.offsets[d]:p.offsets[d+1]] {
				codes[winner] += slope
			}
		}
	}
}

// AttentionScale returns the factor of query · code, for codes of the given width.
func AttentionScale(width int) float32 { return float32(1 / math.Sqrt(float64(width))) }
