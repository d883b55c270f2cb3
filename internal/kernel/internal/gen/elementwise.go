package main

import "math"

// An elementwise operation replaces the vector x, given y if it is binary.
type elementwise struct {
	binary bool
	emit   func(p *program)
}

// The vector registers of element-wise operations.
const (
	x vec = iota
	y
	t0
	t1
	t2
	t3
)

// operations lists the values of kernel.Op in order.
var operations = []elementwise{
	{true, func(p *program) { p.binary(fadd, x, x, y) }},
	{true, func(p *program) { p.binary(fsub, x, x, y) }},
	{true, func(p *program) { p.binary(fmul, x, x, y) }},
	{true, func(p *program) { p.binary(fdiv, x, x, y) }},
	{true, func(p *program) { p.binary(fmin, x, y, x) }},
	{true, func(p *program) { p.binary(fmax, x, y, x) }},
	{true, func(p *program) { p.keepLess(x, p.constant(t0, 1), x, y, y) }},
	{true, func(p *program) { p.zero(t0); p.keepLess(x, x, t0, y, y) }},
	{false, func(p *program) { p.unary(floor, x, x) }},
	{false, (*program).exp},
	{false, (*program).log},
}

// exp splits x into n ln 2 + r and multiplies a series in r by 2^n.
func (p *program) exp() {
	const (
		rounder = 3<<22 + 127 // adding it leaves a biased exponent in the low bits
		ln2High = 0.693359375 // exact when multiplied by n
	)
	p.binary(fmax, x, p.constant(t0, -88), x)
	p.binary(fmin, x, p.constant(t0, 89), x)
	p.binary(fmla, p.constant(y, rounder), x, p.constant(t0, math.Log2E))
	p.binary(fsub, t1, y, p.constant(t0, rounder))
	p.binary(fmla, x, t1, p.constant(t0, -ln2High))
	p.binary(fmla, x, t1, p.constant(t0, ln2High-math.Ln2))
	p.unary(toExponent, y, y)
	p.binary(fmul, x, y, p.polynomial(x, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1))
}

// log splits x into 2^n m with m near 1, and ln m is 2 atanh((m-1)/(m+1)).
func (p *program) log() {
	p.binary(isub, y, x, p.constant(t0, math.Sqrt2/2))
	p.unary(fromExponent, y, y)
	p.unary(toExponent, t0, y)
	p.binary(isub, x, x, t0)
	p.binary(fadd, t1, x, p.constant(t0, 1))
	p.binary(fsub, x, x, t0)
	p.binary(fdiv, x, x, t1)
	p.binary(fmul, t1, x, x)
	p.binary(fmul, x, x, p.polynomial(t1, 2./9, 2./7, 2./5, 2./3, 2))
	p.unary(toFloat, y, y)
	p.binary(fmla, x, y, p.constant(t0, math.Ln2))
}

// polynomial evaluates coefficients, highest first, into t2 or t3 and says which.
func (p *program) polynomial(of vec, coefficients ...float32) vec {
	value, next := p.constant(t2, coefficients[0]), t3
	for _, c := range coefficients[1:] {
		p.binary(fmla, p.constant(next, c), value, of)
		value, next = next, value
	}
	return value
}

// apply computes one vector of results.
func (p *program) apply(e elementwise, dst, a, b mem) {
	p.load(x, a)
	if e.binary {
		p.load(y, b)
	}
	e.emit(p)
	p.store(dst, x)
}

// dispatch searches operations[from:to] for op. No case may fall through.
func (p *program) dispatch(op reg, from, to int, handle func(elementwise)) {
	if to-from == 1 {
		handle(operations[from])
		return
	}
	middle := (from + to) / 2
	p.unless(op, atLeast, middle, func() { p.dispatch(op, from, middle, handle) })
	p.dispatch(op, middle, to, handle)
}

// run writes the interpreter, which stops at an invalid instruction and
// returns how many it left undone.
func (p *program) run() string {
	const (
		pc reg = 1 + iota
		left
		start
		end
		rows
		stride
		op
		dst
		a
		b
		column
	)
	name := p.routine("run", 0, "int", "program []Instruction", "data []float32", "rows int", "cols int", "stride int")
	p.loadInt(pc, p.arg("program_base"))
	p.loadInt(left, p.arg("program_len"))
	p.loadInt(start, p.arg("data_base"))
	p.loadBytes(end, "cols")
	p.integer(add, end, start)
	p.loadInt(rows, p.arg("rows"))
	p.loadBytes(stride, "stride")

	next, stop := p.newLabel(), p.newLabel()
	decodeRow := func(r reg, offset int) {
		p.loadInt32(r, at(pc, offset))
		p.jumpIf(r, outOfRange, rows, stop)
		p.integer(multiply, r, stride)
	}
	p.mark(next)
	p.loadInt32(op, at(pc, 0))
	p.jumpIf(op, outOfRange, len(operations), stop)
	decodeRow(dst, 4)
	decodeRow(a, 8)
	p.dispatch(op, 0, len(operations), func(e elementwise) {
		if e.binary {
			decodeRow(b, 12)
		}
		p.sweep(column, start, end, func() { p.apply(e, sum(column, dst), sum(column, a), sum(column, b)) })
		p.integer(add, pc, 16)
		p.integer(subtract, left, 1)
		p.jumpIf(left, notEqual, 0, next)
		p.jump(stop)
	})
	p.mark(stop)
	p.storeInt(p.arg("ret"), left)
	p.ret()
	return name
}

// mapRows writes the routine that applies one operation to whole matrices.
func (p *program) mapRows() string {
	const (
		dst reg = 1 + iota
		a
		b
		dstStride
		aStride
		bStride
		rows
		end
		op
		column
		bColumn
		bColumnMask // 0 if b is one vector of the scalar
	)
	name := p.routine("mapRows", p.vectorBytes(), "", "dst []float32", "a []float32", "b []float32",
		"op int", "rows int", "cols int", "dstStride int", "aStride int", "bStride int", "scalar float32")
	p.loadInt(dst, p.arg("dst_base"))
	p.loadInt(a, p.arg("a_base"))
	p.loadInt(b, p.arg("b_base"))
	p.loadInt(op, p.arg("op"))
	p.loadInt(rows, p.arg("rows"))
	p.loadBytes(end, "cols")
	p.loadBytes(dstStride, "dstStride")
	p.loadBytes(aStride, "aStride")
	p.loadBytes(bStride, "bStride")
	p.integer(move, bColumnMask, -1)
	p.unless(b, notEqual, 0, func() {
		p.address(b, frame(p.vectorBytes()))
		p.broadcast(y, p.arg("scalar"))
		p.store(at(b, 0), y)
		p.integer(move, bColumnMask, 0)
	})
	p.dispatch(op, 0, len(operations), func(e elementwise) {
		p.countDown(rows, func() {
			p.sweep(column, 0, end, func() {
				p.integer(move, bColumn, column)
				p.integer(and, bColumn, bColumnMask)
				p.apply(e, sum(dst, column), sum(a, column), sum(b, bColumn))
			})
			p.integer(add, dst, dstStride)
			p.integer(add, a, aStride)
			p.integer(add, b, bStride)
		})
		p.ret()
	})
	return name
}
