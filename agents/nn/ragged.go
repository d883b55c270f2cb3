package nn

import "github.com/vmsched/vmsched/internal/kernel"

// Spread turns src, 1 x C, into dst, K x B. Sample b owns the columns from
// offsets[b] up to offsets[b+1], which become the first rows of column b. K is
// the longest run, and shorter ones are filled up with 0.
func Spread(dst, src *kernel.Matrix, offsets []int32) {
	mustBe(src, 1, src.Cols)
	longest := int32(0)
	for b, end := range offsets[1:] {
		longest = max(longest, end-offsets[b])
	}
	dst.Zero(int(longest), len(offsets)-1)
	scores, data, stride := src.Row(0), dst.Data, dst.Stride
	for b, end := range offsets[1:] {
		for k, score := range scores[offsets[b]:end] {
			data[k*stride+b] = score
		}
	}
}

// Spread is the function Spread, with offsets read at each step.
func (g *Graph) Spread(scores Node, offsets *[]int32) Node {
	return g.node("spread", []Node{scores},
		func(out matrix, in []matrix) { Spread(out, in[0], *offsets) },
		func(out, upstream matrix, in []matrix) {
			out.Zero(1, in[0].Cols)
			row, starts, data, stride := out.Row(0), *offsets, upstream.Data, upstream.Stride
			for b, end := range starts[1:] {
				run := row[starts[b]:end]
				for k := range run {
					run[k] = data[k*stride+b]
				}
			}
		})
}

// Pool sets dst, 1 x B, to the sums of values times weights, both 1 x C, over each sample's run.
func Pool(dst, values, weights *kernel.Matrix, offsets []int32) {
	mustBe(values, 1, weights.Cols)
	dst.Resize(1, len(offsets)-1)
	for b, end := range offsets[1:] {
		var total float32
		for c := offsets[b]; c < end; c++ {
			total += values.Data[c] * weights.Data[c]
		}
		dst.Data[b] = total
	}
}

// Pool is the function Pool, with offsets read at each step. The weights get no gradient.
func (g *Graph) Pool(values, weights Node, offsets *[]int32) Node {
	return g.node("pool", []Node{values, weights},
		func(out matrix, in []matrix) { Pool(out, in[0], in[1], *offsets) },
		func(out, upstream matrix, in []matrix) {
			out.Resize(1, in[0].Cols)
			row, weights, starts := out.Row(0), in[1].Row(0), *offsets
			for b, slope := range upstream.Row(0) {
				for c := starts[b]; c < starts[b+1]; c++ {
					row[c] = slope * weights[c]
				}
			}
		})
}
