package kernel

// The modes of a product c = a·b.
const (
	plain      = iota
	accumulate // add it to c
	rectify    // raise it to at least 0
	gate       // zero it where c was not above 0
)

func modeIf(wanted bool, mode int) int {
	if wanted {
		return mode
	}
	return plain
}

// Affine sets dst, which must have its shape already, to weights·x + bias, and
// then to at least 0 if relu is set. weights is dst.Rows x x.Rows, row by row.
func Affine(dst *Matrix, weights, bias []float32, x *Matrix, relu bool) {
	product(active.products, dst, weights, x.Rows, 1, x, bias[:dst.Rows], modeIf(relu, rectify))
}

// Backpropagate carries the gradient of an affine layer's output back through
// the layer and the ReLU before it. It replaces x, the ReLU's output, with
// weightsᵀ·gradient where x is above 0, and with 0 elsewhere.
func Backpropagate(x *Matrix, weights []float32, gradient *Matrix) {
	product(active.products, x, weights, 1, x.Rows, gradient, nil, gate)
}

// TransposedProduct is Backpropagate without the ReLU: it sets dst, which must have its shape already,
// to weightsᵀ·gradient.
func TransposedProduct(dst *Matrix, weights []float32, gradient *Matrix) {
	product(active.products, dst, weights, 1, dst.Rows, gradient, nil, plain)
}

// Product sets dst, which must have its shape already, to a·b, or adds that
// to it if add is set.
func Product(dst, a, b *Matrix, add bool) {
	a.mustBe(dst.Rows, b.Rows)
	product(active.products, dst, a.Data, a.Stride, 1, b, nil, modeIf(add, accumulate))
}

// product cuts c into strips as wide as the registers allow. Entry (i, k) of
// its left factor is a[i*aRowStep+k*aColStep].
func product(strips []productRoutine, c *Matrix, a []float32, aRowStep, aColStep int, b *Matrix, bias []float32, mode int) {
	b.mustBe(max(b.Rows, 1), c.Cols)
	if c.empty() {
		return
	}
	_ = a[(c.Rows-1)*aRowStep+(b.Rows-1)*aColStep]
	cData, bData := c.span(), b.span()
	for j := 0; j < c.Cols; {
		blocks := min(padded(c.Cols-j)/Lanes, len(strips))
		strips[blocks-1](cData[j:], a, bData[j:], bias, c.Rows, b.Rows, c.Stride, aRowStep, aColStep, b.Stride, mode)
		j += blocks * Lanes
	}
}
