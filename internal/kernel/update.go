package kernel

// AddRowSums adds the sum of row i of m to dst[i]. It overwrites m's padding.
func AddRowSums(dst []float32, m *Matrix) {
	if m.empty() {
		return
	}
	data := m.span()
	if end := padded(m.Cols); end > m.Cols {
		for i := range m.Rows {
			clear(data[i*m.Stride:][m.Cols:end])
		}
	}
	active.rowSums(dst[:m.Rows], data, m.Cols, m.Stride)
}

// Average sets dst[:m.Cols] to the mean of m's rows, added from the top down,
// and returns the sum of its squares.
func Average(dst []float32, m *Matrix) (squares float32) {
	scale, whole, data := 1/float32(m.Rows), m.Cols&^(Lanes-1), m.span()
	if whole > 0 {
		squares = active.average(dst[:whole], data, m.Rows, m.Stride, scale)
	}
	return squares + averageGo(dst[whole:m.Cols], data[whole:], m.Rows, m.Stride, scale)
}

// An AdamStep holds the factors of one step of Adam.
type AdamStep struct {
	Scale         float32 // multiplies the gradients first
	Beta1, Beta2  float32
	Rate, Epsilon float32 // with the bias correction folded in
}

// Apply updates the running means and mean squares of the gradients and
// subtracts Rate * mean / (√square + Epsilon) from params.
func (s AdamStep) Apply(params, means, squares, gradients []float32) {
	// The moments of a dead unit decay for ever, and denormal numbers are
	// up to a hundred times slower.
	const tiny = 1e-24
	n := len(params)
	whole := n &^ (Lanes - 1)
	means, squares, gradients = means[:n], squares[:n], gradients[:n]
	if whole > 0 {
		active.adam(params[:whole], means, squares, gradients, s.Scale, s.Beta1, s.Beta2, s.Rate, s.Epsilon, tiny)
	}
	adamGo(params[whole:], means[whole:], squares[whole:], gradients[whole:], s.Scale, s.Beta1, s.Beta2, s.Rate, s.Epsilon, tiny)
}
