package kernel

import (
	"fmt"
	"unsafe"
)

// Lanes is the number of columns that the kernels treat as one.
const Lanes = 16

// A Matrix holds entry (i, j) at Data[i*Stride+j]. Stride is a multiple of
// Lanes. What follows a row up to the next multiple of Lanes is padding: it
// may hold anything, kernels overwrite it, and it never reaches a result.
// The zero Matrix is empty and ready for Resize.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// Resize gives m a shape, reusing Data if it is large enough. The contents are
// undefined unless the shape is the same as before.
func (m *Matrix) Resize(rows, cols int) {
	if rows != m.Rows || cols != m.Cols {
		m.reshape(rows, cols)
	}
}

// Stride returns the stride that Resize gives to a matrix of so many columns.
func Stride(cols int) int {
	if cols <= 4*Lanes {
		return padded(cols)
	}
	// An odd number of cache lines spreads a strip of columns over all cache sets.
	return padded(cols) | Lanes
}

func (m *Matrix) reshape(rows, cols int) {
	stride := Stride(cols)
	size := rows * stride
	if size > cap(m.Data) {
		// Sizes creep up from batch to batch, so growth leaves room.
		data := make([]float32, max(size, cap(m.Data)*3/2)+Lanes)
		m.Data = data[-uintptr(unsafe.Pointer(&data[0]))/4%Lanes:]
	}
	m.Rows, m.Cols, m.Stride, m.Data = rows, cols, stride, m.Data[:size]
}

// Row returns a view of row i.
func (m *Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Columns returns a view of up to n columns, beginning with from. Both must be
// multiples of Lanes.
func (m *Matrix) Columns(from, n int) Matrix {
	return Matrix{m.Rows, min(n, m.Cols-from), m.Stride, m.Data[from:]}
}

// RowRange returns a view of n rows, beginning with first.
func (m *Matrix) RowRange(first, n int) Matrix {
	return Matrix{n, m.Cols, m.Stride, m.Data[first*m.Stride:]}
}

// Zero resizes m and sets every entry to 0.
func (m *Matrix) Zero(rows, cols int) {
	m.Resize(rows, cols)
	for i := range rows {
		clear(m.Row(i))
	}
}

func padded(cols int) int { return (cols + Lanes - 1) &^ (Lanes - 1) }

func (m *Matrix) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// span returns all that a kernel may touch, and panics if Data lacks any of it.
func (m *Matrix) span() []float32 { return m.Data[:(m.Rows-1)*m.Stride+padded(m.Cols)] }

func (m *Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(shapeError{m.Rows, m.Cols, rows, cols})
	}
}

type shapeError [4]int

func (e shapeError) Error() string {
	return fmt.Sprintf("kernel: matrix is %dx%d, want %dx%d", e[0], e[1], e[2], e[3])
}
