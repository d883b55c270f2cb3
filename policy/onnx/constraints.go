package onnx

import "github.com/vmsched/vmsched/env/trace"

// legal returns the mask, of shape [pms, nodes].
func (m *model) legal() value {
	enough := m.op("Or", m.op("GreaterOrEqual", m.free, m.need), m.isGPU())
	fits := m.all(enough, 2)
	if m.Schema.Nodes == 2 {
		onNode0 := m.cast(m.ints(1, 0), boolType)
		fits = m.and(fits, m.op("Or", m.op("Not", m.split), m.and(m.sibling(fits), onNode0)))
	}
	return m.and(fits, m.cardsFit(), m.unsqueeze(m.admits(), 1), m.valid)
}

// admits returns, by PM, whether it is open, has a label that the VM accepts, and is within the VM's limit.
func (m *model) admits() value {
	zero, none := m.double(0), m.zeros(1)
	closed, _ := m.optional("closed", "1 for a PM that takes no new VM.", none, m.pms())

	labelCount := dimension{name: "labels"}
	labels, _ := m.optional("labels", "1 where a PM has a label.", m.zeros(1, 1), m.pms(), labelCount)
	accepts, _ := m.optional("accepts", "1 for each label that the VM accepts; all zeros accept any PM.", none, labelCount)
	labelled := m.op("Or", m.op("Equal", m.sum(accepts), zero), m.op("Greater", m.sum(m.op("Mul", labels, accepts), 1), zero))

	held, counted := m.optional("group_vms", "The number of VMs of the request's group on each PM.", none, m.pms())
	limit, _ := m.optional("limit", "The VM fits only on a PM with fewer VMs of its group; 0 means no limit.", zero)
	unlimited := m.op("LessOrEqual", limit, zero)
	m.valid = m.and(m.valid, m.op("Or", unlimited, counted))
	return m.and(m.op("Equal", closed, zero), labelled, m.op("Or", unlimited, m.op("Less", held, limit)))
}

// cardsFit returns, by PM and node, whether the GPUs of the VM find cards. Where the caller lists none,
// every amount of GPUs must be whole, since a sum cannot tell whether a part of a GPU fits on one card.
func (m *model) cardsFit() value {
	one := m.double(float64(trace.Unit))
	listed, given := m.optional("cards", "What is free on each GPU card, from 0 to 1; 0 for a card that a node lacks.",
		m.zeros(1, 1, 1), m.pms(), dimension{size: m.Schema.Nodes}, dimension{name: "cards"})
	cards, asked, free := m.quantity(listed), m.gpus(m.size, 0), m.gpus(m.free, 2)
	isWhole := func(x value) value { return m.all(m.op("Equal", m.wholeCards(x), x)) }
	m.valid = m.and(m.valid, m.op("Or", given, m.op("Or", m.op("Equal", asked, m.double(0)), m.and(isWhole(asked), isWhole(free)))))

	count := func(test value) value { return m.op("Mul", m.sum(m.cast(test, doubleType), 2), one) }
	whole := m.op("Where", given, count(m.op("GreaterOrEqual", cards, one)), free)
	usable := m.op("Where", m.and(given, m.op("Less", asked, one)), count(m.op("GreaterOrEqual", cards, asked)), whole)
	fits := m.op("GreaterOrEqual", usable, asked)
	if m.Schema.Nodes == 1 {
		return fits
	}
	// A split VM takes half of its whole cards from each node, and any odd one from either.
	half := m.op("Mul", m.op("Floor", m.op("Div", asked, m.double(2*float64(trace.Unit)))), one)
	fitsBoth := m.and(m.op("GreaterOrEqual", m.op("Min", whole, m.sibling(whole)), half),
		m.op("GreaterOrEqual", m.op("Add", usable, m.sibling(usable)), asked))
	return m.op("Or", m.and(m.split, fitsBoth), m.and(m.op("Not", m.split), fits))
}

// isGPU returns, by resource, whether it is the GPUs.
func (m *model) isGPU() value {
	resources := m.gather(m.op("Shape", m.free), 0, m.index(2))
	return m.op("Equal", m.op("Range", m.index(0), resources, m.index(1)), m.index(trace.GPU))
}

// gpus returns the GPUs among amounts whose resources lie on the given axis, or zeros if they list none.
func (m *model) gpus(amounts value, axis int) value {
	return m.sum(m.op("Where", m.isGPU(), amounts, m.double(0)), axis)
}

// wholeCards rounds quantities up to whole units.
func (m *model) wholeCards(x value) value {
	one := m.double(float64(trace.Unit))
	return m.op("Mul", m.op("Ceil", m.op("Div", x, one)), one)
}

// sibling swaps the nodes of a tensor of shape [pms, 2].
func (m *model) sibling(x value) value { return m.gather(x, 1, m.ints(1, 0)) }
