package onnx

import (
	"math"

	"github.com/vmsched/vmsched/policy/mlp"
)

// setScores applies a set network to x, of shape [pms, columns, features]. The set is the legal actions
// and, for afterstates, the PMs as they stand.
func (m *model) setScores(set mlp.Set, x value) value {
	parts := set.Parts(m.Network.Widths, m.Network.Params)
	member := m.legal()
	if m.Schema.Afterstate {
		always := m.op("Expand", m.cast(m.ints(1), boolType), m.concat(0, m.pmCount(), m.ints(1)))
		member = m.concat(1, member, always)
	}
	member = m.reshape(member, -1, 1)
	x = m.op("Where", member, m.reshape(x, -1, m.Schema.Inputs), m.float(0))

	// No code is below 0, so those of the other columns can be 0 without changing the maximum.
	codes := m.op("Where", member, m.op("Relu", m.forward(&parts.Encoder, x)), m.float(0))
	pooled := m.gather(m.results(2, "TopK", attributes{{"axis", 0}}, codes, m.ints(1))[0], 0, m.index(0))
	joined := []value{codes, m.op("Expand", pooled, m.op("Shape", codes))}
	if set.Attention {
		queries := m.op("Mul", m.forward(&parts.Query, codes), m.float(mlp.AttentionScale(parts.Query.Widths[0])))
		logits := m.op("Add", m.op("MatMul", queries, m.op("Transpose", codes)), m.logShares(x, member))
		joined = append(joined, m.op("MatMul", m.node("Softmax", attributes{{"axis", 1}}, logits), codes))
	}
	return m.forward(&parts.Head, m.concat(1, joined...))
}

// logShares returns a row with the logarithm of each column's weight in attention: members with equal
// features share a weight of 1, and other columns have none.
func (m *model) logShares(x, member value) value {
	unique := m.results(4, "Unique", attributes{{"axis", 0}}, m.concat(1, x, m.cast(member, floatType)))
	groups, counts := unique[2], unique[3]
	shares := m.op("Neg", m.op("Log", m.cast(m.gather(counts, 0, groups), floatType)))
	return m.op("Where", m.reshape(member, 1, -1), shares, m.float(-math.MaxFloat32))
}
