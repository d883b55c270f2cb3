package features

import (
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
)

// program computes some nodes of a graph on the rows of a matrix. It does not change once compiled.
type program struct {
	instructions []kernel.Instruction
	constants    map[int32]float32 // by row
	rows         int
}

// compile returns the program that puts each of the outputs into its own row, from firstOutput on.
// inputs gives the rows of the raw inputs and the totals. Rows from firstFree on are the program's own.
func compile(g *Graph, outputs []int, firstOutput int, inputs map[Node]int, firstFree int) *program {
	p := &program{constants: map[int32]float32{}, rows: firstFree}
	lastUse := lastUses(g, outputs)
	rows := make([]int32, len(g.Nodes))
	var spare []int32
	for at, node := range g.Nodes {
		if lastUse[at] == 0 {
			continue
		}
		switch node.Kind {
		case Constant:
			rows[at] = p.newRow()
			p.constants[rows[at]] = node.Value
		case Operation:
			for _, operand := range slices.Compact([]int{node.A, node.B}) {
				if lastUse[operand] == at && g.Nodes[operand].Kind == Operation {
					spare = append(spare, rows[operand])
				}
			}
			if output := slices.Index(outputs, at); output >= 0 {
				rows[at] = int32(firstOutput + output)
			} else if len(spare) > 0 {
				rows[at], spare = spare[len(spare)-1], spare[:len(spare)-1]
			} else {
				rows[at] = p.newRow()
			}
			p.instructions = append(p.instructions, kernel.Instruction{Op: node.Op, Dst: rows[at], A: rows[node.A], B: rows[node.B]})
		default:
			rows[at] = int32(inputs[node])
		}
	}
	for i, at := range outputs {
		if row := int32(firstOutput + i); rows[at] != row { // a raw input, or a repeat: copy it
			p.instructions = append(p.instructions, kernel.Instruction{Op: kernel.Max, Dst: row, A: rows[at], B: rows[at]})
		}
	}
	return p
}

func (p *program) newRow() int32 {
	p.rows++
	return int32(p.rows - 1)
}

// lastUses returns, by node, the last node that reads it: past the end for an output, 0 if it is not needed.
func lastUses(g *Graph, outputs []int) []int {
	last := make([]int, len(g.Nodes))
	for _, at := range outputs {
		last[at] = len(g.Nodes)
	}
	for at, node := range slices.Backward(g.Nodes) {
		if last[at] > 0 && node.Kind == Operation {
			last[node.A], last[node.B] = max(last[node.A], at), max(last[node.B], at)
		}
	}
	return last
}

// machine runs a program on rows of its own.
type machine struct {
	*program
	matrix kernel.Matrix
	room   int // columns
}

// prepare sets the number of columns. The stride changes only when they outgrow it, so the constants stay.
func (m *machine) prepare(columns int) {
	if columns > m.room {
		m.room = (columns + columns/4 + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes
		m.matrix.Resize(m.rows, m.room)
		for row, value := range m.constants {
			for j := range m.room {
				m.matrix.Row(int(row))[j] = value
			}
		}
	}
	m.matrix.Cols = columns
}

// load fills width rows, beginning with first, from one record for each column.
func (m *machine) load(first int, records []float32, width int, picks []int32) {
	rows := rowsOf(&m.matrix, first, width)
	kernel.Gather(&rows, records, width, picks)
}

func (m *machine) run() { kernel.Run(m.instructions, &m.matrix) }

// rowsOf returns a view of n rows.
func rowsOf(m *kernel.Matrix, first, n int) kernel.Matrix {
	return kernel.Matrix{Rows: n, Cols: m.Cols, Stride: m.Stride, Data: m.Data[first*m.Stride:]}
}
