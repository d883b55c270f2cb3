package main

// rowSums writes the routine that adds up each row of a matrix.
func (p *program) rowSums() string {
	const (
		dst reg = 1 + iota
		src
		rows
		end
		stride
		column
	)
	const total, term vec = 0, 1
	name := p.routine("rowSums", 0, "", "dst []float32", "src []float32", "cols int", "stride int")
	p.loadInt(dst, p.arg("dst_base"))
	p.loadInt(rows, p.arg("dst_len"))
	p.loadInt(src, p.arg("src_base"))
	p.loadBytes(end, "cols")
	p.loadBytes(stride, "stride")
	p.countDown(rows, func() {
		p.zero(total)
		p.sweep(column, 0, end, func() {
			p.load(term, sum(src, column))
			p.binary(fadd, total, total, term)
		})
		p.sumLanes(total, term)
		p.broadcast(term, at(dst, 0))
		p.binary(fadd, total, total, term)
		p.storeFirst(at(dst, 0), total)
		p.integer(add, dst, 4)
		p.integer(add, src, stride)
	})
	p.ret()
	return name
}

// average writes the routine that averages the rows of a matrix and returns
// the result's sum of squares.
func (p *program) average() string {
	const (
		dst reg = 1 + iota
		src
		end
		stride
		column
		rows
		cursor
	)
	const total, term, scale, squares vec = 0, 1, 2, 3
	name := p.routine("average", 0, "float32", "dst []float32", "src []float32", "rows int", "stride int", "scale float32")
	p.loadInt(dst, p.arg("dst_base"))
	p.loadBytes(end, "dst_len")
	p.loadInt(src, p.arg("src_base"))
	p.loadBytes(stride, "stride")
	p.broadcast(scale, p.arg("scale"))
	p.zero(squares)
	p.sweep(column, 0, end, func() {
		p.zero(total)
		p.address(cursor, sum(src, column))
		p.loadInt(rows, p.arg("rows"))
		p.countDown(rows, func() {
			p.load(term, at(cursor, 0))
			p.binary(fadd, total, total, term)
			p.integer(add, cursor, stride)
		})
		p.binary(fmul, total, total, scale)
		p.store(sum(dst, column), total)
		p.binary(fmla, squares, total, total)
	})
	p.sumLanes(squares, term)
	p.storeFirst(p.arg("ret"), squares)
	p.ret()
	return name
}

// adam writes the routine that updates parameters and their moments.
func (p *program) adam() string {
	const (
		params reg = 1 + iota
		means
		squares
		gradients
		end
		i
	)
	const (
		gradient vec = iota
		mean
		square
		t
		scale
		beta1
		beta2
		rate
		epsilon
		tiny
		zero
	)
	name := p.routine("adam", 0, "", "params []float32", "means []float32", "squares []float32", "gradients []float32",
		"scale float32", "beta1 float32", "beta2 float32", "rate float32", "epsilon float32", "tiny float32")
	p.loadInt(params, p.arg("params_base"))
	p.loadBytes(end, "params_len")
	p.loadInt(means, p.arg("means_base"))
	p.loadInt(squares, p.arg("squares_base"))
	p.loadInt(gradients, p.arg("gradients_base"))
	for k, argument := range []string{"scale", "beta1", "beta2", "rate", "epsilon", "tiny"} {
		p.broadcast(scale+vec(k), p.arg(argument))
	}
	p.zero(zero)
	// decay turns a new observation into its running average.
	decay := func(observed, beta vec, old mem) {
		p.load(t, old)
		p.binary(fsub, t, t, observed)
		p.binary(fmla, observed, t, beta)
	}
	p.sweep(i, 0, end, func() {
		p.load(gradient, sum(gradients, i))
		p.binary(fmul, mean, gradient, scale)
		p.binary(fmul, square, mean, mean)

		decay(mean, beta1, sum(means, i))
		p.binary(fsub, t, zero, mean)
		p.binary(fmax, t, t, mean)
		p.keepLess(mean, mean, tiny, t, t)
		p.store(sum(means, i), mean)

		decay(square, beta2, sum(squares, i))
		p.binary(fmax, square, tiny, square)
		p.store(sum(squares, i), square)

		p.unary(fsqrt, square, square)
		p.binary(fadd, square, square, epsilon)
		p.binary(fmul, mean, mean, rate)
		p.binary(fdiv, mean, mean, square)
		p.load(t, sum(params, i))
		p.binary(fsub, t, t, mean)
		p.store(sum(params, i), t)
	})
	p.ret()
	return name
}
