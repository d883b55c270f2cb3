package onnx

import (
	"slices"

	"github.com/vmsched/vmsched/policy/features"
)

// sharedScores runs a shared network on each node of each PM. One that values afterstates has a
// further column for the PM as it stands, whose value it subtracts.
func (m *model) sharedScores() (value, error) {
	nodes := m.Schema.Nodes
	own, placing := upTo(nodes), slices.Repeat([]float32{1}, nodes)
	if m.Schema.Afterstate {
		own, placing = append(own, 0), append(placing, 0)
	}
	sibling := make([]int, len(own))
	for i, node := range own {
		sibling[i] = nodes - 1 - node
	}
	shape := m.concat(0, m.pmCount(), m.ints(len(own), 1))
	outputs, err := m.evaluate(columns{shape, func(n features.Node, earlier []value) value {
		switch n.Kind {
		case features.OwnFree:
			return m.amount(m.gather(m.free, 1, m.ints(own...)), n.Resource)
		case features.SiblingFree:
			return m.amount(m.gather(m.free, 1, m.ints(sibling...)), n.Resource)
		case features.Capacity:
			return m.amount(m.gather(m.capacity, 1, m.ints(0)), n.Resource)
		case features.Position:
			types := m.input("pm_type", "A whole number that PMs with the same power model share.", doubleType, m.pms())
			first := m.firstEqual(m.concat(1, m.states(), m.unsqueeze(types, 1)))
			return m.reshape(m.cast(first, floatType), -1, 1, 1)
		case features.Placing:
			return m.constant(floatType, placing, len(placing), 1)
		case features.Total: // in doubles, so that thousands of PMs lose no digits
			fromNode0 := m.gather(m.op("Expand", earlier[n.A], shape), 1, m.index(0))
			return m.cast(m.sum(m.cast(fromNode0, doubleType)), floatType)
		}
		return ""
	}})
	scores := m.reshape(outputs, -1, len(own))
	if m.Schema.Afterstate {
		scores = m.op("Sub", m.gather(scores, 1, m.ints(own[:nodes]...)), m.gather(scores, 1, m.ints(nodes)))
	}
	return scores, err
}

// upTo returns 0, 1, ..., n-1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
