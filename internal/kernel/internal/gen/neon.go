package main

import "fmt"

// neon emits arm64 with Advanced SIMD.
type neon struct{ *program }

func newNEON(p *program) machine { return neon{p} }

// scratch holds addresses that no single instruction can form.
const scratch reg = 15

var (
	fcmgt = vectorOp{arm: "fcmgt", encoding: 0x6EA0E400}
	faddp = vectorOp{arm: "faddp", encoding: 0x6E20D400}
	vand  = vectorOp{arm: "and", encoding: 0x4E201C00}
)

func (neon) operand(o operand) string {
	if r, ok := o.(reg); ok {
		return fmt.Sprint("R", r)
	}
	return fmt.Sprint("$", o)
}

// mem returns m in the form offset(register), emitting what that takes.
func (n neon) mem(m mem) string {
	if m.symbol != "" {
		return m.symbol
	}
	if m.index != 0 {
		n.emit("ADD R%d<<%d, R%d, R%d", m.index, m.shift, m.base, scratch)
		m.base = scratch
	}
	return fmt.Sprintf("%d(R%d)", m.offset, m.base)
}

func (n neon) integer(op integerOp, dst reg, src operand) {
	n.emit("%s %s, R%d", op.arm, n.operand(src), dst)
}

func (n neon) address(dst reg, m mem)   { n.emit("MOVD $%s, R%d", n.mem(m), dst) }
func (n neon) loadInt(dst reg, m mem)   { n.emit("MOVD %s, R%d", n.mem(m), dst) }
func (n neon) loadInt32(dst reg, m mem) { n.emit("MOVW %s, R%d", n.mem(m), dst) }
func (n neon) storeInt(m mem, src reg)  { n.emit("MOVD R%d, %s", src, n.mem(m)) }
func (n neon) prefetch(m mem)           { n.emit("PRFM %s, PLDL1KEEP", n.mem(m)) }

func (n neon) jumpIf(a reg, c condition, b operand, label string) {
	n.emit("CMP %s, R%d", n.operand(b), a)
	n.emit("%s %s", c.arm, label)
}

func (n neon) ret() { n.emit("RET") }

func (n neon) zero(dst vec)                   { n.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", dst) }
func (n neon) load(dst vec, m mem)            { n.emit("FMOVQ %s, F%d", n.mem(m), dst) }
func (n neon) loadQuad(dst vec, _ int, m mem) { n.load(dst, m) }
func (n neon) store(m mem, src vec)           { n.emit("FMOVQ F%d, %s", src, n.mem(m)) }
func (n neon) storeFirst(m mem, src vec)      { n.emit("FMOVS F%d, %s", src, n.mem(m)) }

func (n neon) broadcast(dst vec, m mem) {
	if m.symbol == "" && m.offset == 0 {
		n.emit("VLD1R %s, [V%d.S4]", n.mem(m), dst)
		return
	}
	n.emit("FMOVS %s, F%d", n.mem(m), dst)
	n.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (n neon) unary(op vectorOp, dst, a vec) {
	n.emit("WORD $0x%08x // %s v%d, v%d", op.encoding|uint32(a<<5|dst), op.arm, dst, a)
}

func (n neon) binary(op vectorOp, dst, a, b vec) {
	n.emit("WORD $0x%08x // %s v%d, v%d, v%d", op.encoding|uint32(b<<16|a<<5|dst), op.arm, dst, a, b)
}

func (n neon) keepLess(dst, kept, a, b, spare vec) {
	n.binary(fcmgt, spare, b, a)
	n.binary(vand, dst, kept, spare)
}

func (n neon) sumLanes(v, _ vec) {
	n.binary(faddp, v, v, v)
	n.binary(faddp, v, v, v)
}
