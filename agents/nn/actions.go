package nn

import (
	"math"

	"github.com/vmsched/vmsched/internal/kernel"
)

// Softmax sets probs and logProbs, K x B, to the distribution that each column
// of logits gives over its legal actions. Both are 0 where masked.
func Softmax(probs, logProbs, logits, mask *kernel.Matrix) {
	withWorkspace(func(w *workspace) { w.softmax(probs, logProbs, logits, mask) })
}

// leastLogProb bounds probabilities from below, at 4e-18, so that they and
// their gradients stay clear of the slow denormal numbers.
const leastLogProb = -40

func (w *workspace) softmax(probs, logProbs, logits, mask matrix) {
	mustBe(mask, logits.Rows, logits.Cols)
	ceiling := w.scalar(kernel.Sub, mask, 0.5)
	kernel.MapScalar(ceiling, kernel.Mul, ceiling, float32(math.Inf(1)))
	kernel.Map(logProbs, kernel.Min, logits, ceiling) // -Inf where masked
	kernel.Map(logProbs, kernel.Sub, logProbs, w.fold(kernel.Max, logProbs))

	exponentiate(probs, logProbs, mask)
	total := w.fold(kernel.Add, probs)
	kernel.Map(probs, kernel.Div, probs, total)

	kernel.Map(logProbs, kernel.Sub, logProbs, w.scalar(kernel.Log, total, 0))
	kernel.Map(logProbs, kernel.Keep, logProbs, mask)
}

// exponentiate sets probs to exp(logProbs), and to 0 where masked.
func exponentiate(probs, logProbs, mask matrix) {
	kernel.MapScalar(probs, kernel.Max, logProbs, leastLogProb)
	kernel.MapScalar(probs, kernel.Exp, probs, 0)
	kernel.Map(probs, kernel.Keep, probs, mask)
}

// LogSoftmax is the logProbs of the function Softmax.
func (g *Graph) LogSoftmax(logits, mask Node) Node {
	var w workspace
	var probs Matrix
	return g.node("logSoftmax", []Node{logits, mask},
		func(out matrix, in []matrix) {
			w.reset()
			w.softmax(&probs, out, in[0], in[1])
		},
		func(out, upstream matrix, in []matrix) {
			kernel.Map(out, kernel.Keep, upstream, in[1])
			kernel.Map(out, kernel.Sub, out, w.of(kernel.Mul, &probs, w.fold(kernel.Add, out)))
		})
}

// Dueling sets dst, K x B, to value, 1 x B, plus advantages less their weighted mean. The weights are
// 0 for an illegal action, and need not add up to 1: a mask gives the plain mean.
func Dueling(dst, value, advantages, weights *kernel.Matrix) {
	mustBe(weights, advantages.Rows, advantages.Cols)
	withWorkspace(func(w *workspace) {
		mean := w.of(kernel.Div, w.dot(advantages, weights), w.fold(kernel.Add, weights))
		kernel.Map(dst, kernel.Add, advantages, w.of(kernel.Sub, value, mean))
	})
}

// Dueling is the function Dueling, with gradients for value and advantages.
func (g *Graph) Dueling(value, advantages, weights Node) Node {
	var w workspace
	return g.node("dueling", []Node{value, advantages, weights},
		func(out matrix, in []matrix) { Dueling(out, in[0], in[1], in[2]) },
		func(out, upstream matrix, _ []matrix) { kernel.Fold(out, kernel.Add, upstream) },
		func(out, upstream matrix, in []matrix) {
			w.reset()
			share := w.of(kernel.Div, w.fold(kernel.Add, upstream), w.fold(kernel.Add, in[2]))
			kernel.Map(out, kernel.Sub, upstream, w.of(kernel.Mul, in[2], share))
		})
}

// Pick is 1 x B: the entry of each column of x that action names.
func (g *Graph) Pick(x, action Node) Node {
	return g.node("pick", []Node{x, action},
		func(out matrix, in []matrix) { pick(out, in[0], in[1]) },
		func(out, upstream matrix, in []matrix) {
			out.Zero(in[0].Rows, in[0].Cols)
			addPicked(out, upstream, in[1])
		})
}

func pick(dst, x, action matrix) {
	mustBe(action, 1, x.Cols)
	dst.Resize(1, x.Cols)
	picked, data, stride := dst.Row(0), x.Data, x.Stride
	for b, a := range action.Row(0) {
		picked[b] = data[int(a)*stride+b]
	}
}

// addPicked adds amounts to the entries of dst that action names.
func addPicked(dst, amounts, action matrix) {
	amount, data, stride := amounts.Row(0), dst.Data, dst.Stride
	for b, a := range action.Row(0) {
		data[int(a)*stride+b] += amount[b]
	}
}
