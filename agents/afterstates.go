package agents

import (
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// LoadAfterstates makes m the clusters as they stand after a choice in each of the given steps, for
// AfterstateValue, and the states before it, for Value. It leaves out the records that add nothing to
// net's value of a cluster, unless net lets records see each other.
func (m *Minibatch) LoadAfterstates(b *Buffer, steps, choices []int32, net *mlp.Network) {
	m.LoadStates(b, steps)
	m.fetchRecords(b, steps, choices)
	m.picks, m.offsets, m.shares = m.picks[:0], append(m.offsets[:0], 0), m.shares[:0]
	whole := net.Model != nil
	keep := func(record int32, weight float32) {
		if weight != 0 || whole {
			m.picks, m.shares = append(m.picks, record), append(m.shares, weight)
		}
	}
	for j, i := range steps {
		first, chosen := b.first(i), choices[j]
		share, replaced := m.schema.WeightAndBase(b.record(first + chosen))
		// The PMs as they stand come first, and are their own bases. The actions follow.
		k := int32(0)
		for ; ; k++ {
			weight, base := m.schema.WeightAndBase(b.record(first + k))
			if base != k {
				break
			}
			if k == replaced {
				weight -= share
			}
			keep(first+k, weight)
		}
		for ; k < b.Steps[i].Records && whole; k++ {
			if k != chosen {
				keep(first+k, 0)
			}
		}
		keep(first+chosen, share)
		m.offsets = append(m.offsets, int32(len(m.picks)))
	}
	kernel.Gather(&m.records, b.records, m.schema.Width, m.picks)
	m.features = m.schema.Features(&m.records)
	m.weights = nn.Matrix{Rows: 1, Cols: len(m.shares), Data: m.shares}
}

// fetchRecords prefetches the weights that LoadAfterstates is most likely to read. The branches in that
// function make its cache misses come one after another; this loop has none, so its misses overlap.
func (m *Minibatch) fetchRecords(b *Buffer, steps, choices []int32) {
	const leading = 6
	width, sum := m.schema.Width, float32(0)
	for j, i := range steps {
		ends := b.records[int(b.first(i)+1)*width-1:] // ends[k*width] is the last number of record k
		last := int(b.Steps[i].Records) - 1
		sum += ends[int(choices[j])*width]
		for k := range leading {
			sum += ends[min(k, last)*width]
		}
	}
	m.fetched = sum
}

// AfterstateValue sets dst, 1 x B, to net's value of each cluster that LoadAfterstates loaded: for a
// shared network, the mean of its PMs' values.
func (m *Minibatch) AfterstateValue(dst *nn.Matrix, net *mlp.Network) {
	net.Score(&m.output, &m.features, m.offsets, &m.scratch)
	nn.Pool(dst, &m.output, &m.weights, m.offsets)
}

// AfterstateValueNode is AfterstateValue in a graph.
func (m *Minibatch) AfterstateValueNode(g *nn.Graph, net *mlp.Network) nn.Node {
	return g.Pool(g.Apply(net, g.Input(&m.features), &m.offsets), g.Input(&m.weights), &m.offsets)
}
