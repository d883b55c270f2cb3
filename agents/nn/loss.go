package nn

import "github.com/vmsched/vmsched/internal/kernel"

// meanLoss adds the mean of the terms that compute returns. Its slopes are the
// derivatives of their sum by the first input, the only one with a gradient.
func (g *Graph) meanLoss(name string, inputs []Node, compute func(w *workspace, in []matrix) (terms, slopes matrix)) Node {
	var (
		w             workspace
		terms, slopes matrix
	)
	count := func() float32 { return float32(terms.Rows * terms.Cols) }
	return g.node(name, inputs,
		func(out matrix, in []matrix) {
			w.reset()
			terms, slopes = compute(&w, in)
			out.Zero(1, 1)
			kernel.AddRowSums(out.Data, w.fold(kernel.Add, terms))
			out.Data[0] /= count()
		},
		func(out, upstream matrix, _ []matrix) {
			kernel.MapScalar(out, kernel.Mul, slopes, upstream.Data[0]/count())
		})
}

// SquaredError is the mean of (x - target)² over all entries.
func (g *Graph) SquaredError(x, target Node) Node {
	return g.meanLoss("squaredError", []Node{x, target}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		miss := w.difference(in[0], in[1])
		return w.of(kernel.Mul, miss, miss), w.of(kernel.Add, miss, miss)
	})
}

// Huber is the mean over all entries of d²/2 where d = |x - target| is below 1,
// and of d - 1/2 elsewhere.
func (g *Graph) Huber(x, target Node) Node {
	return g.meanLoss("huber", []Node{x, target}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		miss := w.difference(in[0], in[1])
		slopes = w.clamp(miss, -1, 1)
		return w.of(kernel.Mul, slopes, w.of(kernel.Sub, miss, w.scalar(kernel.Mul, slopes, 0.5))), slopes
	})
}

func (w *workspace) difference(x, target matrix) matrix {
	mustBe(target, x.Rows, x.Cols)
	return w.of(kernel.Sub, x, target)
}

// PolicyGradient is the mean of -advantage * logProb. Both are 1 x B.
func (g *Graph) PolicyGradient(logProb, advantage Node) Node {
	return g.meanLoss("policyGradient", []Node{logProb, advantage}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		slopes = w.scalar(kernel.Mul, in[1], -1)
		return w.of(kernel.Mul, in[0], slopes), slopes
	})
}

// ClippedSurrogate is PPO's policy loss. With ratio = exp(logProb - oldLogProb), it is the mean of
// max(-advantage * ratio, -advantage * clamp(ratio, 1-clip, 1+clip)). All three are 1 x B.
func (g *Graph) ClippedSurrogate(logProb, oldLogProb, advantage Node, clip float32) Node {
	return g.meanLoss("clippedSurrogate", []Node{logProb, oldLogProb, advantage}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		ratio := w.scalar(kernel.Exp, w.difference(in[0], in[1]), 0)
		cost := w.scalar(kernel.Mul, in[2], -1)
		free := w.of(kernel.Mul, ratio, cost)
		clipped := w.of(kernel.Mul, w.clamp(ratio, 1-clip, 1+clip), cost)
		isClipped := w.of(kernel.Less, free, clipped)
		isFree := w.scalar(kernel.Less, isClipped, 1)
		return w.of(kernel.Max, free, clipped), w.of(kernel.Keep, free, isFree)
	})
}

// Entropy is the mean entropy of the distributions that LogSoftmax gave for mask.
func (g *Graph) Entropy(logProbs, mask Node) Node {
	return g.meanLoss("entropy", []Node{logProbs, mask}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		negated := w.next()
		exponentiate(negated, in[0], in[1])
		kernel.MapScalar(negated, kernel.Mul, negated, -1)
		parts := w.of(kernel.Mul, negated, in[0])
		return w.fold(kernel.Add, parts), w.of(kernel.Add, parts, negated)
	})
}

// Expectation is the mean over the samples of Σ p(a) * values(a), for the distributions that
// LogSoftmax gave for mask. The values, K x B, get no gradient.
func (g *Graph) Expectation(logProbs, mask, values Node) Node {
	return g.meanLoss("expectation", []Node{logProbs, mask, values}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		slopes = w.next()
		exponentiate(slopes, in[0], in[1])
		kernel.Map(slopes, kernel.Mul, slopes, in[2])
		return w.fold(kernel.Add, slopes), slopes
	})
}
