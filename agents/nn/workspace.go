package nn

import (
	"fmt"
	"sync"

	"github.com/vmsched/vmsched/internal/kernel"
)

// A workspace lends out matrices for intermediate results, valid until reset.
type workspace struct {
	matrices []matrix
	used     int
}

func (w *workspace) reset() { w.used = 0 }

// workspaces serves the functions that run outside a graph.
var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func withWorkspace(use func(*workspace)) {
	w, _ := workspaces.Get().(*workspace)
	w.reset()
	use(w)
	workspaces.Put(w)
}

func (w *workspace) next() matrix {
	if w.used == len(w.matrices) {
		w.matrices = append(w.matrices, &kernel.Matrix{})
	}
	w.used++
	return w.matrices[w.used-1]
}

// of is kernel.Map into a fresh matrix.
func (w *workspace) of(op kernel.Op, a, b matrix) matrix {
	out := w.next()
	kernel.Map(out, op, a, b)
	return out
}

// scalar is kernel.MapScalar into a fresh matrix.
func (w *workspace) scalar(op kernel.Op, a matrix, b float32) matrix {
	out := w.next()
	kernel.MapScalar(out, op, a, b)
	return out
}

// fold is kernel.Fold into a fresh matrix.
func (w *workspace) fold(op kernel.Op, a matrix) matrix {
	out := w.next()
	kernel.Fold(out, op, a)
	return out
}

// dot returns the sum of a*b in each column.
func (w *workspace) dot(a, b matrix) matrix { return w.fold(kernel.Add, w.of(kernel.Mul, a, b)) }

func (w *workspace) clamp(a matrix, low, high float32) matrix {
	out := w.scalar(kernel.Max, a, low)
	kernel.MapScalar(out, kernel.Min, out, high)
	return out
}

// mustBe panics unless m has that shape, where kernel.Map would repeat a lone row.
func mustBe(m matrix, rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("nn: matrix is %dx%d, want %dx%d", m.Rows, m.Cols, rows, cols))
	}
}
