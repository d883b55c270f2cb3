package main

import "fmt"

// The instructions of AVX-512 BF16.
var (
	// dotPairs adds both products of a lane's two pairs of bfloat16 to its destination.
	dotPairs = vectorOp{x86: "VDPBF16PS"}
	// narrow rounds two vectors to bfloat16. The second fills the lower half of the destination.
	narrow = vectorOp{x86: "VCVTNE2PS2BF16"}
)

// An evexCode names an instruction of the opcode map 0F38.
type evexCode struct{ prefix, opcode vec }

// unassembled holds the instructions that Go's assembler lacks. Prefix 2 stands for F3, and 3 for F2.
var unassembled = map[vectorOp]evexCode{dotPairs: {2, 0x52}, narrow: {3, 0x72}}

// encode emits an instruction on three 512-bit registers as bytes. EVEX stores all of a's number
// inverted, and the upper two bits of the others'.
func (x x86) encode(op vectorOp, code evexCode, dst, a, b vec) {
	inverse := func(v vec, bit int) vec { return ^v >> bit & 1 }
	const escape, opcodeMap, fixed, length512, registers = 0x62, 2, 4, 0x40, 0xC0
	p0 := inverse(dst, 3)<<7 | inverse(b, 4)<<6 | inverse(b, 3)<<5 | inverse(dst, 4)<<4 | opcodeMap
	p1 := (^a&15)<<3 | fixed | code.prefix
	p2 := length512 | inverse(a, 4)<<3
	modRM := registers | (dst&7)<<3 | b&7
	x.emit("LONG $0x%02x%02x%02x%02x; WORD $0x%02x%02x // %s Z%d, Z%d, Z%d", p2, p1, p0, escape, modRM, code.opcode, op.x86, b, a, dst)
}

// pairRoutines writes the routines for pairs of bfloat16.
func (p *program) pairRoutines() {
	fmt.Fprintf(&p.stubs, "var %s = pairRoutines{\nproducts: %s,\npair: %s,\n}\n", p.name, p.products(dotPairs), p.pair())
}

// pair writes the routine that rounds two strips of one vector's width and interleaves them.
func (p *program) pair() string {
	const (
		dst reg = 1 + iota
		low
		high
		rows
		dstStride
		srcStride
	)
	const a, b, order vec = 0, 1, 2
	x := x86{p, true}
	name := p.routine("pair", 0, "", "dst []float32", "low []float32", "high []float32",
		"rows int", "dstStride int", "srcStride int", "lowMask int", "highMask int")
	for k, mask := range []string{"lowMask", "highMask"} {
		p.loadInt(rows, p.arg(mask))
		p.emit("KMOVW %s, K%d", x.operand(rows), 1+k)
	}
	p.loadInt(dst, p.arg("dst_base"))
	p.loadInt(low, p.arg("low_base"))
	p.loadInt(high, p.arg("high_base"))
	p.loadInt(rows, p.arg("rows"))
	p.loadBytes(dstStride, "dstStride")
	p.loadBytes(srcStride, "srcStride")
	// Lane j takes the 16-bit words j and 16+j.
	p.load(order, mem{symbol: fmt.Sprintf("constants<>+%d(SB)", 4*len(p.constants))})
	for j := range uint32(p.width) {
		p.constants = append(p.constants, (16+j)<<16|j)
	}
	p.countDown(rows, func() {
		p.emit("VMOVUPS.Z %s, K1, %s", x.mem(at(low, 0)), x.vec(a))
		p.emit("VMOVUPS.Z %s, K2, %s", x.mem(at(high, 0)), x.vec(b))
		p.binary(narrow, a, b, a)
		p.binary(vectorOp{x86: "VPERMW"}, a, order, a)
		p.store(at(dst, 0), a)
		p.integer(add, low, srcStride)
		p.integer(add, high, srcStride)
		p.integer(add, dst, dstStride)
	})
	p.ret()
	return name
}
