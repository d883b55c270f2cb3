package main

// A reg is one of 14 integer registers, numbered from 1; 0 stands for none.
type reg int

// A vec is a vector register.
type vec int

// An operand is a reg or an int.
type operand any

// A mem is the address base + index<<shift + offset or, if set, symbol.
type mem struct {
	base, index   reg
	shift, offset int
	symbol        string
}

func at(base reg, offset int) mem { return mem{base: base, offset: offset} }

func sum(base, index reg) mem { return mem{base: base, index: index} }

// A condition compares two integers. Its value holds the branch on amd64 and arm64.
type condition struct{ x86, arm string }

var (
	equal      = condition{"JEQ", "BEQ"}
	notEqual   = condition{"JNE", "BNE"}
	less       = condition{"JLT", "BLT"}
	atLeast    = condition{"JGE", "BGE"}
	outOfRange = condition{"JCC", "BHS"} // atLeast, unsigned
)

// An integerOp is an in-place instruction on integer registers.
type integerOp struct{ x86, arm string }

var (
	move      = integerOp{"MOVQ", "MOVD"}
	add       = integerOp{"ADDQ", "ADD"}
	subtract  = integerOp{"SUBQ", "SUB"}
	multiply  = integerOp{"IMULQ", "MUL"}
	and       = integerOp{"ANDQ", "AND"}
	shiftLeft = integerOp{"SHLQ", "LSL"}
)

// A vectorOp is an instruction on 32-bit lanes. Go's assembler lacks most of
// NEON's floating point, so those are given by their encoding.
type vectorOp struct {
	x86, arm string
	encoding uint32
}

var (
	fadd = vectorOp{"VADDPS", "fadd", 0x4E20D400}
	fsub = vectorOp{"VSUBPS", "fsub", 0x4EA0D400}
	fmul = vectorOp{"VMULPS", "fmul", 0x6E20DC00}
	fdiv = vectorOp{"VDIVPS", "fdiv", 0x6E20FC00}
	// fmin and fmax pass on a NaN in their second operand.
	fmin = vectorOp{"VMINPS", "fmin", 0x4EA0F400}
	fmax = vectorOp{"VMAXPS", "fmax", 0x4E20F400}
	// fmla adds the product to its destination.
	fmla = vectorOp{"VFMADD231PS", "fmla", 0x4E20CC00}
	isub = vectorOp{"VPSUBD", "sub", 0x6EA08400}

	// The zips interleave within each group of four lanes.
	zipLow       = vectorOp{"VUNPCKLPS", "zip1", 0x4E803800}
	zipHigh      = vectorOp{"VUNPCKHPS", "zip2", 0x4E807800}
	zipLowPairs  = vectorOp{"VUNPCKLPD", "zip1.2d", 0x4EC03800}
	zipHighPairs = vectorOp{"VUNPCKHPD", "zip2.2d", 0x4EC07800}

	fsqrt        = vectorOp{"VSQRTPS", "fsqrt", 0x6EA1F800}
	floor        = vectorOp{"VROUNDPS $9,", "frintm", 0x4E219800}
	toFloat      = vectorOp{"VCVTDQ2PS", "scvtf", 0x4E21D800}
	toExponent   = vectorOp{"VPSLLD $23,", "shl #23", 0x4F375400}
	fromExponent = vectorOp{"VPSRAD $23,", "sshr #23", 0x4F290400}
)

// A machine emits the instructions of one target. Destinations come first.
type machine interface {
	integer(op integerOp, dst reg, src operand)
	address(dst reg, m mem)
	loadInt(dst reg, m mem)
	loadInt32(dst reg, m mem)
	storeInt(m mem, src reg)
	prefetch(m mem) // m has no index
	jumpIf(a reg, c condition, b operand, label string)
	ret()

	zero(dst vec)
	load(dst vec, m mem)
	// loadQuad fills lanes 4*group to 4*group+3. Group 0 must come first.
	loadQuad(dst vec, group int, m mem)
	broadcast(dst vec, m mem)
	store(m mem, src vec)
	storeFirst(m mem, src vec)
	unary(op vectorOp, dst, a vec)
	binary(op vectorOp, dst, a, b vec)
	// keepLess sets dst to x where a < b and to 0 elsewhere. spare may be a or b.
	keepLess(dst, x, a, b, spare vec)
	// sumLanes leaves the sum of v's lanes in its first.
	sumLanes(v, spare vec)
}
