package onnx

import (
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/features"
)

// flatScores runs a flat network on the sorted view, and puts its outputs back in physical order.
func (m *model) flatScores() (value, error) {
	schema := m.Schema
	outputs, order, err := m.evaluateSorted(m.unsqueeze(m.free, 0), 1)
	rank := m.argSort(m.reshape(order, -1), schema.PMs)
	return m.gather(m.reshape(outputs, schema.PMs, schema.Nodes), 0, rank), err
}

// flatChanges values the cluster as each action would leave it, less the cluster as it stands.
func (m *model) flatChanges() (value, error) {
	schema := m.Schema
	actions := schema.PMs * schema.Nodes
	nodes := m.ints(upTo(actions)...)
	chosen := m.unsqueeze(m.ints(upTo(actions+1)...), 1) // the last names no node, and so changes nothing
	second := m.op("And", m.split, m.op("Equal", m.op("Add", chosen, m.index(1)), nodes))
	taken := m.reshape(m.op("Or", m.op("Equal", chosen, nodes), second), actions+1, schema.PMs, schema.Nodes, 1)
	outputs, _, err := m.evaluateSorted(m.op("Where", taken, m.op("Sub", m.free, m.need), m.free), actions+1)
	values := m.reshape(outputs, -1)
	return m.op("Sub", m.gather(values, 0, m.representatives()), m.gather(values, 0, m.index(actions))), err
}

// representatives returns, for each [pm, node], the action that an Encoder tries in its place: that on
// the first PM of the same size and state, and on node 0 if both nodes are alike.
func (m *model) representatives() value {
	first := m.unsqueeze(m.op("Mul", m.firstEqual(m.states()), m.index(m.Schema.Nodes)), 1)
	unlikeNode0 := m.op("Not", m.all(m.op("Equal", m.free, m.gather(m.free, 1, m.ints(0))), 2))
	return m.op("Add", first, m.cast(unlikeNode0, int64Type))
}

// evaluateSorted runs the network on the sorted view of each of count clusters, of shape
// [count, pms, nodes, resources]. order holds the physical index of each PM of each view.
func (m *model) evaluateSorted(clusters value, count int) (outputs, order value, err error) {
	schema := m.Schema
	key := func(resource int) value { return m.gather(m.sum(clusters, 2), 2, m.index(resource)) }
	pick := func(from, positions value) value {
		return m.node("GatherElements", attributes{{"axis", 1}}, from, positions)
	}
	byMemory := m.argSort(key(trace.Mem), schema.PMs)
	order = pick(byMemory, m.argSort(pick(key(trace.CPU), byMemory), schema.PMs))
	sorted := m.node("GatherND", attributes{{"batch_dims", 1}}, clusters, m.unsqueeze(order, 2))

	outputs, err = m.evaluate(columns{m.ints(count, 1), func(n features.Node, _ []value) value {
		if n.Kind != features.SortedFree {
			return ""
		}
		return m.amount(m.reshape(m.gather(sorted, 3, m.index(n.Resource)), count, -1), n.Slot)
	}})
	return outputs, order, err
}
