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

// Changes sets dst, 1 x C, to each value less that of the column that bases names for it.
func Changes(dst, values *kernel.Matrix, bases []int32) {
	mustBe(values, 1, len(bases))
	dst.Resize(1, len(bases))
	changes, row := dst.Row(0), values.Row(0)
	for c, base := range bases {
		changes[c] = row[c] - row[base]
	}
}

// Changes is the function Changes, with bases read at each step.
func (g *Graph) Changes(values Node, bases *[]int32) Node {
	return g.node("changes", []Node{values},
		func(out matrix, in []matrix) { Changes(out, in[0], *bases) },
		func(out, upstream matrix, _ []matrix) {
			kernel.MapScalar(out, kernel.Mul, upstream, 1)
			row := out.Row(0)
			for c, slope := range upstream.Row(0) {
				row[(*bases)[c]] -= slope
			}
		})
}
