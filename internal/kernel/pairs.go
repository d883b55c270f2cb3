package kernel

// FastPairs reports whether the instruction set in use multiplies pairs of bfloat16, which is up to
// twice as fast as float32. If not, the functions for pairs run in plain Go.
func FastPairs() bool { return active.pairs != nil }

// PairRows resizes dst to half of src's rows, rounded up, and folds the lower half of src onto the upper:
// each entry of dst holds two of src, rounded to bfloat16. A row without a partner is paired with zeros.
// src may have any stride and needs no padding. The result may be transposed, or be a factor of a product.
func PairRows(dst, src *Matrix) {
	half, whole := (src.Rows+1)/2, src.Rows/2
	dst.Resize(half, src.Cols)
	if dst.empty() {
		return
	}
	out, in := dst.span(), src.entries()
	pair := activePairs().pair
	// Rows without gaps between them are one long strip.
	gapless := whole > 0 && src.Stride == src.Cols && dst.Stride == src.Cols
	if gapless {
		pair(out, in, in[half*src.Stride:], whole*src.Cols/Lanes, Lanes, Lanes, laneMask(Lanes), laneMask(Lanes))
	}
	for j := 0; j < src.Cols; j += Lanes {
		mask := laneMask(src.Cols - j)
		if whole > 0 && !gapless {
			pair(out[j:], in[j:], in[half*src.Stride+j:], whole, dst.Stride, src.Stride, mask, mask)
		}
		if whole < half {
			lone := in[whole*src.Stride+j:]
			pair(out[whole*dst.Stride+j:], lone, lone, 1, 0, 0, mask, 0)
		}
	}
}

// PairColumns is PairRows for the columns: it folds the right half of src onto the left.
func PairColumns(dst, src *Matrix) {
	half, whole := (src.Cols+1)/2, src.Cols/2
	dst.Resize(src.Rows, half)
	if dst.empty() {
		return
	}
	out, in := dst.span(), src.entries()
	for j := 0; j < half; j += Lanes {
		activePairs().pair(out[j:], in[j:], in[half+j:], src.Rows, dst.Stride, src.Stride, laneMask(half-j), laneMask(whole-j))
	}
}

// entries is span for a matrix that may lack padding.
func (m *Matrix) entries() []float32 { return m.Data[:(m.Rows-1)*m.Stride+m.Cols] }

// laneMask has a bit set for each of the first n lanes.
func laneMask(n int) int { return 1<<min(n, Lanes) - 1 }

// AffinePairs is Affine for weights from PairColumns and an x from PairRows.
func AffinePairs(dst, weights *Matrix, bias []float32, x *Matrix, relu bool) {
	weights.mustBe(dst.Rows, x.Rows)
	product(activePairs().products, dst, weights.Data, weights.Stride, 1, x, bias[:dst.Rows], modeIf(relu, rectify))
}

// BackpropagatePairs is Backpropagate for weights and a gradient from PairRows.
func BackpropagatePairs(x, weights, gradient *Matrix) {
	weights.mustBe(gradient.Rows, x.Rows)
	product(activePairs().products, x, weights.Data, 1, weights.Stride, gradient, nil, gate)
}

// ProductPairs is Product for an a from PairColumns and a b from PairRows.
func ProductPairs(dst, a, b *Matrix, add bool) {
	a.mustBe(dst.Rows, b.Rows)
	product(activePairs().products, dst, a.Data, a.Stride, 1, b, nil, modeIf(add, accumulate))
}
