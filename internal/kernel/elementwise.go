package kernel

import "fmt"

// An Op is an element-wise operation on A, or on A and B. All but Exp and Log
// are exact IEEE float32 arithmetic. Min and Max pass on a NaN in A; what they
// make of a NaN in B, and which of two zeros they pick, is up to the processor.
type Op uint32

// The operations. Those from Floor on ignore B.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Min
	Max
	Less // 1 if A < B, else 0
	Keep // A if B > 0, else 0
	Floor
	Exp // to 1e-6 relative between -87 and 88; 0 from -88 down
	Log // of a positive normal number, to 1e-6 relative
)

// An Instruction sets row Dst to Op of rows A and B.
type Instruction struct {
	Op        Op
	Dst, A, B int32
}

// Run carries out program on every column of rows.
func Run(program []Instruction, rows *Matrix) {
	if len(program) == 0 || rows.Cols == 0 {
		return
	}
	const strip = 16 * Lanes // spreads the cost of decoding an instruction, and keeps the rows in cache
	data := rows.span()
	for j := 0; j < rows.Cols; j += strip {
		if left := active.run(program, data[j:], rows.Rows, min(strip, rows.Cols-j), rows.Stride); left > 0 {
			panic(fmt.Sprintf("kernel: invalid instruction %+v on %d rows", program[len(program)-left], rows.Rows))
		}
	}
}

// Map resizes dst like a and sets it to op of a and b. b has a's shape, or is
// one row that serves for every row. dst may be a, or a b of the same shape.
func Map(dst *Matrix, op Op, a, b *Matrix) {
	bStride := 0
	if b.Rows == 1 {
		b.mustBe(1, a.Cols)
	} else {
		b.mustBe(a.Rows, a.Cols)
		bStride = b.Stride
	}
	dst.Resize(a.Rows, a.Cols)
	if !a.empty() {
		active.mapRows(dst.span(), a.span(), b.span(), int(op), a.Rows, a.Cols, dst.Stride, a.Stride, bStride, 0)
	}
}

// MapScalar is Map with every entry of b the same.
func MapScalar(dst *Matrix, op Op, a *Matrix, b float32) {
	dst.Resize(a.Rows, a.Cols)
	if !a.empty() {
		active.mapRows(dst.span(), a.span(), nil, int(op), a.Rows, a.Cols, dst.Stride, a.Stride, 0, b)
	}
}

// Fold resizes dst to one row and combines the rows of a into it with op, from
// the top down.
func Fold(dst *Matrix, op Op, a *Matrix) {
	dst.Resize(1, a.Cols)
	if dst.empty() {
		return
	}
	total, rows := dst.span(), a.span()
	copy(total, rows)
	if a.Rows > 1 {
		active.mapRows(total, total, rows[a.Stride:], int(op), a.Rows-1, a.Cols, 0, 0, a.Stride, 0)
	}
}
