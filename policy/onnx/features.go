package onnx

import (
	"fmt"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
)

// columns describes the places at which the network is run. A feature is a float tensor that
// broadcasts to shape, whose last axis has size 1.
type columns struct {
	shape value
	// read returns a node that only this kind of network has, or "" if it has no such node.
	// earlier holds the values of the nodes before it.
	read func(n features.Node, earlier []value) value
}

// evaluate returns the network's outputs at each column, on the last axis.
func (m *model) evaluate(c columns) (value, error) {
	g := m.Schema.Graph
	values := make([]value, len(g.Nodes))
	for at, n := range g.Nodes {
		if values[at] = c.read(n, values); values[at] == "" {
			values[at] = m.feature(n, values)
		}
		if values[at] == "" {
			return "", fmt.Errorf("feature %d (kind %d, operation %d) has no ONNX form", at, n.Kind, n.Op)
		}
	}
	inputs := make([]value, len(g.Outputs))
	for i, at := range g.Outputs {
		inputs[i] = m.op("Expand", values[at], c.shape)
	}
	return m.forward(m.Network, m.concat(-1, inputs...)), nil
}

// feature returns a node that means the same to every kind of network, or "".
func (m *model) feature(n features.Node, earlier []value) value {
	switch n.Kind {
	case features.Need:
		return m.amount(m.need, n.Resource)
	case features.Split:
		return m.cast(m.split, floatType)
	case features.TotalFree:
		return m.amount(m.sum(m.free, 0, 1), n.Resource)
	case features.TotalCapacity:
		return m.amount(m.sum(m.capacity, 0, 1), n.Resource)
	case features.PMCount:
		return m.cast(m.pmCount(), floatType)
	case features.Constant:
		return m.float(n.Value)
	case features.Operation:
		return m.operation(n.Op, earlier[n.A], earlier[n.B])
	}
	return ""
}

var binaryOperators = map[kernel.Op]string{
	kernel.Add: "Add", kernel.Sub: "Sub", kernel.Mul: "Mul", kernel.Div: "Div", kernel.Min: "Min", kernel.Max: "Max",
}

func (m *model) operation(op kernel.Op, a, b value) value {
	switch name, binary := binaryOperators[op]; {
	case binary:
		return m.op(name, a, b)
	case op == kernel.Less:
		return m.cast(m.op("Less", a, b), floatType)
	case op == kernel.Floor:
		return m.op("Floor", a)
	}
	return ""
}

// amount returns one entry of the last axis of quantities, rounded to a float as an Encoder does it.
func (m *model) amount(quantities value, position int) value {
	amounts := m.cast(m.op("Mul", quantities, m.double(1/float64(trace.Unit))), floatType)
	return m.gather(amounts, -1, m.ints(position))
}

// states returns a row for each PM, of what is free on it and its capacity.
func (m *model) states() value { return m.op("Flatten", m.concat(1, m.free, m.capacity)) }

// pmCount returns the number of PMs, in a tensor of shape [1].
func (m *model) pmCount() value { return m.gather(m.op("Shape", m.free), 0, m.ints(0)) }
