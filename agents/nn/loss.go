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
			zeros(out, 1, 1)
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

// PolicyGradient is A2C's loss: the mean of -advantage * log p(action), less
// entropyCoef times the mean entropy, where p is the masked softmax of logits.
func (g *Graph) PolicyGradient(logits, mask, action, advantage Node, entropyCoef *float32) Node {
	return g.policyLoss("policyGradient", []Node{logits, mask, action, advantage}, entropyCoef,
		func(w *workspace, logProb matrix, in []matrix) (gain, slope matrix) {
			return w.of(kernel.Mul, logProb, in[0]), in[0]
		})
}

// ClippedPolicyGradient is PPO's loss. With r = p(action) / exp(oldLogProb), it
// is the mean of -min(r * advantage, clamp(r, 1-clip, 1+clip) * advantage),
// less entropyCoef times the mean entropy.
func (g *Graph) ClippedPolicyGradient(logits, mask, action, advantage, oldLogProb Node, clip float32, entropyCoef *float32) Node {
	return g.policyLoss("clippedPolicyGradient", []Node{logits, mask, action, advantage, oldLogProb}, entropyCoef,
		func(w *workspace, logProb matrix, in []matrix) (gain, slope matrix) {
			ratio := w.scalar(kernel.Exp, w.of(kernel.Sub, logProb, in[1]), 0)
			free := w.of(kernel.Mul, ratio, in[0])
			clipped := w.of(kernel.Mul, w.clamp(ratio, 1-clip, 1+clip), in[0])
			isFree := w.scalar(kernel.Less, w.of(kernel.Less, clipped, free), 1)
			return w.of(kernel.Min, free, clipped), w.of(kernel.Keep, free, isFree)
		})
}

// policyLoss rewards entropy and a gain that depends on the action's
// log-probability, with slope as its derivative. The inputs are the logits, the
// mask, the action, and then those that surrogate is given.
func (g *Graph) policyLoss(name string, inputs []Node, entropyCoef *float32,
	surrogate func(w *workspace, logProb matrix, in []matrix) (gain, slope matrix),
) Node {
	return g.meanLoss(name, inputs, func(w *workspace, in []matrix) (terms, slopes matrix) {
		probs, logProbs, logProb, action := w.next(), w.next(), w.next(), in[2]
		w.softmax(probs, logProbs, in[0], in[1])
		pick(logProb, logProbs, action)
		gain, slope := surrogate(w, logProb, in[3:])

		kernel.MapScalar(logProbs, kernel.Mul, logProbs, *entropyCoef)
		penalty := w.dot(probs, logProbs)
		slopes = logProbs
		kernel.Map(slopes, kernel.Add, logProbs, w.of(kernel.Sub, slope, penalty))
		kernel.Map(slopes, kernel.Mul, slopes, probs)
		addPicked(slopes, w.scalar(kernel.Mul, slope, -1), action)
		return w.of(kernel.Sub, penalty, gain), slopes
	})
}

// SoftPolicy is the loss of discrete SAC's actor: the mean over samples of
// Σ p(a) * (alpha * log p(a) - q(a)), where q is K x B.
func (g *Graph) SoftPolicy(logits, mask, q Node, alpha *float32) Node {
	return g.meanLoss("softPolicy", []Node{logits, mask, q}, func(w *workspace, in []matrix) (terms, slopes matrix) {
		probs, logProbs := w.next(), w.next()
		w.softmax(probs, logProbs, in[0], in[1])
		costs := w.difference(w.scalar(kernel.Mul, logProbs, *alpha), in[2])
		terms = w.dot(probs, costs)
		return terms, w.of(kernel.Mul, probs, w.of(kernel.Sub, costs, terms))
	})
}
