package mlp

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
)

// attention works on one decision at a time, whose K candidates it copies out of the batch so that they
// begin at a vector. The codes serve as keys and as values.
type attention struct {
	hashes []uint64 // by column of the batch: of its features

	codes, queries kernel.Matrix // width x K; the queries are scaled
	keys           kernel.Matrix // K x width: the codes, transposed
	weights        kernel.Matrix // K x K: column j is what candidate j gives to each code

	row, result, upstream, slopes, transposed kernel.Matrix
}

// identify begins a batch. Candidates with equal features count once, so that it makes no difference
// which of the PMs that are alike the encoder has left out.
func (a *attention) identify(x *kernel.Matrix) {
	a.hashes = append(a.hashes[:0], make([]uint64, x.Cols)...)
	for i := range x.Rows {
		for j, feature := range x.Row(i) {
			const odd = 0x9e3779b97f4a7c15
			hash := (a.hashes[j] + uint64(math.Float32bits(feature+0))) * odd // adding 0 turns -0 into 0
			a.hashes[j] = hash ^ (hash >> 32)
		}
	}
}

// weigh loads the columns from up to to, and works out their weights.
func (a *attention) weigh(codes, queries *kernel.Matrix, from, to int) {
	copyOut(&a.codes, codes, from, to)
	copyOut(&a.queries, queries, from, to)
	kernel.MapScalar(&a.queries, kernel.Mul, &a.queries, AttentionScale(codes.Rows))
	kernel.Transpose(&a.keys, &a.codes)
	w := &a.weights
	multiply(w, &a.keys, &a.queries)

	const leastExponent = -40 // keeps clear of the slow denormal numbers
	kernel.Fold(&a.row, kernel.Max, w)
	kernel.Map(w, kernel.Sub, w, &a.row)
	kernel.MapScalar(w, kernel.Max, w, leastExponent)
	kernel.MapScalar(w, kernel.Exp, w, 0)
	for k, hash := range a.hashes[from:to] {
		if slices.Contains(a.hashes[from:from+k], hash) {
			clear(w.Row(k))
		}
	}
	kernel.Fold(&a.row, kernel.Add, w)
	kernel.Map(w, kernel.Div, w, &a.row)
}

// forward sets a decision's columns of attended.
func (a *attention) forward(attended, codes, queries *kernel.Matrix, from, to int) {
	a.weigh(codes, queries, from, to)
	multiply(&a.result, &a.codes, &a.weights)
	for i := range attended.Rows {
		copy(attended.Row(i)[from:to], a.result.Row(i))
	}
}

// backward follows weigh. It adds to a decision's columns of codesGradient, and sets those of queriesGradient.
func (a *attention) backward(codesGradient, queriesGradient, attendedGradient *kernel.Matrix, from, to int) {
	copyOut(&a.upstream, attendedGradient, from, to)

	// Through the softmax: each slope, less the weighted mean of its column, times its weight.
	multiply(&a.slopes, &a.keys, &a.upstream)
	kernel.Map(&a.result, kernel.Mul, &a.slopes, &a.weights)
	kernel.Fold(&a.row, kernel.Add, &a.result)
	kernel.Map(&a.slopes, kernel.Sub, &a.slopes, &a.row)
	kernel.Map(&a.slopes, kernel.Mul, &a.slopes, &a.weights)

	multiply(&a.result, &a.codes, &a.slopes)
	kernel.MapScalar(&a.result, kernel.Mul, &a.result, AttentionScale(a.codes.Rows))
	for i := range queriesGradient.Rows {
		copy(queriesGradient.Row(i)[from:to], a.result.Row(i))
	}

	// The codes as values, and then as keys.
	kernel.Transpose(&a.transposed, &a.weights)
	multiply(&a.result, &a.upstream, &a.transposed)
	kernel.Transpose(&a.transposed, &a.slopes)
	kernel.Product(&a.result, &a.queries, &a.transposed, true)
	for i := range codesGradient.Rows {
		sums := codesGradient.Row(i)[from:to]
		for j, slope := range a.result.Row(i) {
			sums[j] += slope
		}
	}
}

func multiply(dst, a, b *kernel.Matrix) {
	dst.Resize(a.Rows, b.Cols)
	kernel.Product(dst, a, b, false)
}

func copyOut(dst, src *kernel.Matrix, from, to int) {
	dst.Resize(src.Rows, to-from)
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i)[from:to])
	}
}
