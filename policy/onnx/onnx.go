// Package onnx exports a policy as an ONNX model that makes one placement from raw amounts.
// docs/export.md describes the model's inputs and outputs.
package onnx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/mlp"
)

// The values of the output "action" that are not actions.
const (
	NoRoom  = -1 // the VM fits nowhere
	Invalid = -2 // an amount is negative or NaN, more is free than a node has, or an input that is needed is missing
)

// Encode returns the bytes of the model. Equal policies give equal bytes.
func Encode(p *policy.Policy) ([]byte, error) {
	if _, isSet := p.Network.Model.(mlp.Set); !isSet && p.Network.Model != nil {
		return nil, fmt.Errorf("the network %s has no ONNX form; only the built-in ones do", p.Network.ModelName())
	}
	m := &model{graph: newGraph(), Policy: p}
	metadata := [][2]string{
		{"agent", p.Info.Agent}, {"scenario", p.Info.Scenario}, {"trace", p.Info.Trace}, {"resources", strings.Join(Columns(p), ",")},
	}
	if p.Schema.Local != nil {
		return m.encodeLocal(metadata...)
	}
	m.readInputs()
	score := m.sharedScores
	switch {
	case p.Schema.Flat && p.Schema.Afterstate:
		score = m.flatChanges
	case p.Schema.Flat:
		score = m.flatScores
	}
	scores, err := score()
	if err != nil {
		return nil, err
	}
	m.decide(scores)
	return m.encode(metadata...), nil
}

// Columns names the resources that the inputs of p's model must begin with. A model of local features
// takes exactly those.
func Columns(p *policy.Policy) []string {
	read := p.Schema.Resources
	names := slices.Concat(trace.ResourceNames[:], p.Schema.Extras, make([]string, trace.Resources))
	if p.Schema.Local == nil {
		return names[:read[len(read)-1]+1]
	}
	var columns []string
	for _, r := range read {
		columns = append(columns, names[r])
	}
	return columns
}

// model is the graph of a policy. Its amounts are whole numbers of trace.Quantity in doubles, so that
// the mask and the sorted view are as exact as the simulator's.
type model struct {
	*graph
	*policy.Policy
	free, capacity value // [pms, nodes, resources]
	size           value // [resources], of the whole VM
	need           value // [resources], of each node that the VM uses
	split, valid   value // boolean scalars
}

// pms returns the size of the axis of PMs.
func (m *model) pms() dimension {
	if m.Schema.Flat {
		return dimension{size: m.Schema.PMs}
	}
	return dimension{name: "pms"}
}

// quantity turns cores, GB and GPUs into whole numbers of trace.Quantity.
func (m *model) quantity(amounts value) value {
	return m.op("Round", m.op("Mul", amounts, m.double(float64(trace.Unit))))
}

func (m *model) readInputs() {
	quantity := func(name, doc string, shape ...dimension) value {
		return m.quantity(m.input(name, doc, doubleType, shape...))
	}
	resources := dimension{name: "resources"}
	m.free = quantity("free", "What is free on each NUMA node: cores, GB, GPUs, GB of disk.", m.pms(), dimension{size: m.Schema.Nodes}, resources)
	capacity := quantity("capacity", "The capacity of one NUMA node of each PM.", m.pms(), resources)
	shape := m.op("Shape", m.free)
	// Expand alone would accept more PMs here than in free.
	m.capacity = m.op("Reshape", m.op("Expand", m.unsqueeze(capacity, 1), shape), shape)
	// Reshape refuses a request of one number, which would otherwise stand for every resource.
	request := m.op("Reshape", quantity("request", "The size of the whole VM.", resources), m.gather(shape, 0, m.ints(2)))
	manyGPUs := m.and(m.isGPU(), m.op("Greater", request, m.double(float64(trace.Unit))))
	m.size = m.op("Where", manyGPUs, m.wholeCards(request), request)
	m.need = m.size

	atLeast := func(a, b value) value { return m.all(m.op("GreaterOrEqual", a, b)) }
	zero := m.double(0)
	m.valid = m.op("And", m.op("And", atLeast(m.free, zero), atLeast(m.capacity, m.free)), atLeast(m.need, zero))
	if m.Schema.Nodes == 1 {
		m.split = m.cast(zero, boolType)
		return
	}
	threshold := quantity("double_thr", "A VM with more GB of memory than this takes half of each resource from both nodes.")
	m.valid = m.op("And", m.valid, atLeast(threshold, zero))
	large := m.cast(m.op("Greater", m.gather(m.need, 0, m.index(trace.Mem)), threshold), doubleType)
	split, _ := m.optional("own_split", "1 if the VM is split and 0 if not, whatever its memory.", large)
	m.split = m.op("Greater", split, zero)
	m.need = m.op("Where", m.split, m.op("Mul", m.need, m.double(0.5)), m.need)
}

// decide masks scores of shape [pms, nodes] and declares the outputs.
func (m *model) decide(scores value) {
	legal, lowest := m.legal(), m.float(-math.MaxFloat32)
	// Even a score that overflowed must beat those of the illegal actions.
	scores = m.op("Where", m.op("Greater", scores, lowest), scores, lowest)
	scores = m.op("Where", legal, scores, m.float(float32(math.Inf(-1))))
	refusal := m.op("Where", m.valid, m.index(NoRoom), m.index(Invalid))
	action := m.op("Where", m.all(m.op("Not", legal)), refusal, m.argMax(m.reshape(scores, -1), 0))

	m.output("scores", "Higher is better; minus infinity where the VM cannot go.", scores, floatType, m.pms(), dimension{size: m.Schema.Nodes})
	m.output("action", "pm * nodes + node; -1 if the VM fits nowhere, -2 if the inputs are impossible.", action, int64Type)
	m.output("split", "Whether the VM takes half of each resource from both nodes of the PM.", m.split, boolType)
}

// forward applies the network to the last axis of x.
func (m *model) forward(network *mlp.Network, x value) value {
	if set, isSet := network.Model.(mlp.Set); isSet {
		return m.setScores(set, x)
	}
	for i, outputs := range network.Widths[1:] {
		if i > 0 {
			x = m.op("Relu", x)
		}
		weights, bias := network.Layer(i)
		matrix := m.op("Transpose", m.constant(floatType, weights, outputs, network.Widths[i]))
		x = m.op("Add", m.op("MatMul", x, matrix), m.constant(floatType, bias, outputs))
	}
	return x
}
