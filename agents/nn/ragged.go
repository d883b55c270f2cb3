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
	zeros(dst, int(longest), len(offsets)-1)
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
			zeros(out, 1, in[0].Cols)
			row, starts, data, stride := out.Row(0), *offsets, upstream.Data, upstream.Stride
			for b, end := range starts[1:] {
				run := row[starts[b]:end]
				for k := range run {
					run[k] = data[k*stride+b]
				}
			}
		})
}

// Pool is the 1 x B sums of values times weights, both 1 x C, over each
// sample's run. The weights get no gradient.
func (g *Graph) Pool(values, weights Node, offsets *[]int32) Node {
	var products kernel.Matrix
	return g.node("pool", []Node{values, weights},
		func(out matrix, in []matrix) {
			mustBe(in[0], 1, in[1].Cols)
			kernel.Map(&products, kernel.Mul, in[0], in[1])
			row, starts := products.Row(0), *offsets
			out.Resize(1, len(starts)-1)
			for b, end := range starts[1:] {
				var total float32
				for _, x := range row[starts[b]:end] {
					total += x
				}
				out.Data[b] = total
			}
		},
		func(out, upstream matrix, in []matrix) {
			zeros(out, 1, in[0].Cols)
			row, weights, starts := out.Row(0), in[1].Row(0), *offsets
			for b, slope := range upstream.Row(0) {
				for c := starts[b]; c < starts[b+1]; c++ {
					row[c] = slope * weights[c]
				}
			}
		})
}
