package main

import "fmt"

// x86 emits AVX-512F or AVX2 with FMA, according to the target's width.
type x86 struct {
	*program
	wide bool
}

func newX86(p *program) machine { return x86{p, p.width == 16} }

var x86Registers = []string{1: "AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

func (x86) operand(o operand) string {
	if r, ok := o.(reg); ok {
		return x86Registers[r]
	}
	return fmt.Sprint("$", o)
}

func (x x86) vec(v vec) string {
	if x.wide {
		return fmt.Sprint("Z", v)
	}
	return fmt.Sprint("Y", v)
}

func (x x86) mem(m mem) string {
	switch {
	case m.symbol != "":
		return m.symbol
	case m.index != 0:
		return fmt.Sprintf("%d(%s)(%s*%d)", m.offset, x.operand(m.base), x.operand(m.index), 1<<m.shift)
	}
	return fmt.Sprintf("%d(%s)", m.offset, x.operand(m.base))
}

func (x x86) integer(op integerOp, dst reg, src operand) {
	x.emit("%s %s, %s", op.x86, x.operand(src), x.operand(dst))
}

func (x x86) address(dst reg, m mem)   { x.emit("LEAQ %s, %s", x.mem(m), x.operand(dst)) }
func (x x86) loadInt(dst reg, m mem)   { x.emit("MOVQ %s, %s", x.mem(m), x.operand(dst)) }
func (x x86) loadInt32(dst reg, m mem) { x.emit("MOVLQSX %s, %s", x.mem(m), x.operand(dst)) }
func (x x86) storeInt(m mem, src reg)  { x.emit("MOVQ %s, %s", x.operand(src), x.mem(m)) }
func (x x86) prefetch(m mem)           { x.emit("PREFETCHT0 %s", x.mem(m)) }

func (x x86) jumpIf(a reg, c condition, b operand, label string) {
	x.emit("CMPQ %s, %s", x.operand(a), x.operand(b))
	x.emit("%s %s", c.x86, label)
}

func (x x86) ret() {
	x.emit("VZEROUPPER")
	x.emit("RET")
}

func (x x86) zero(dst vec) {
	if x.wide {
		x.emit("VPXORD Z%d, Z%[1]d, Z%[1]d", dst)
	} else {
		x.emit("VPXOR Y%d, Y%[1]d, Y%[1]d", dst)
	}
}

func (x x86) load(dst vec, m mem)       { x.emit("VMOVUPS %s, %s", x.mem(m), x.vec(dst)) }
func (x x86) broadcast(dst vec, m mem)  { x.emit("VBROADCASTSS %s, %s", x.mem(m), x.vec(dst)) }
func (x x86) store(m mem, src vec)      { x.emit("VMOVUPS %s, %s", x.vec(src), x.mem(m)) }
func (x x86) storeFirst(m mem, src vec) { x.emit("VMOVSS X%d, %s", src, x.mem(m)) }

func (x x86) loadQuad(dst vec, group int, m mem) {
	switch {
	case group == 0:
		x.emit("VMOVUPS %s, X%d", x.mem(m), dst)
	case x.wide:
		x.emit("VINSERTF32X4 $%d, %s, Z%d, Z%[3]d", group, x.mem(m), dst)
	default:
		x.emit("VINSERTF128 $%d, %s, Y%d, Y%[3]d", group, x.mem(m), dst)
	}
}

func (x x86) unary(op vectorOp, dst, a vec) {
	if op == floor && x.wide {
		op.x86 = "VRNDSCALEPS $9,"
	}
	x.emit("%s %s, %s", op.x86, x.vec(a), x.vec(dst))
}

func (x x86) binary(op vectorOp, dst, a, b vec) {
	if code, ok := unassembled[op]; ok {
		x.encode(op, code, dst, a, b)
		return
	}
	x.emit("%s %s, %s, %s", op.x86, x.vec(b), x.vec(a), x.vec(dst))
}

func (x x86) keepLess(dst, kept, a, b, spare vec) {
	if x.wide {
		x.emit("VCMPPS $17, Z%d, Z%d, K1", b, a)
		x.emit("VMOVAPS.Z Z%d, K1, Z%d", kept, dst)
	} else {
		x.emit("VCMPPS $17, Y%d, Y%d, Y%d", b, a, spare)
		x.emit("VANDPS Y%d, Y%d, Y%d", spare, kept, dst)
	}
}

func (x x86) sumLanes(v, spare vec) {
	if x.wide {
		x.emit("VEXTRACTF64X4 $1, Z%d, Y%d", v, spare)
		x.emit("VADDPS Y%d, Y%d, Y%[2]d", spare, v)
	}
	for _, upperHalf := range []string{"VEXTRACTF128 $1, Y", "VPERMILPS $14, X", "VMOVSHDUP X"} {
		x.emit("%s%d, X%d", upperHalf, v, spare)
		x.emit("VADDPS X%d, X%d, X%[2]d", spare, v)
	}
}
