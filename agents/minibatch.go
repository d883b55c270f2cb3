package agents

import (
	"slices"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Minibatch presents B decisions to networks. Whatever the kind of network, scores come as a K x B
// matrix in which row k is choice k, beside a mask. It belongs to one goroutine and reuses its memory.
type Minibatch struct {
	Mask     nn.Matrix // K x B
	Choices  nn.Matrix // 1 x B: the choice that was made
	Behavior nn.Matrix // K x B: the chance that each choice had; see LoadBehavior

	schema   *features.Schema
	records  nn.Matrix // a column for each
	offsets  []int32   // if the schema is ragged: decision b has the records from offsets[b] up to offsets[b+1]
	weights  nn.Matrix // by record: see LoadAfterstates
	features nn.Matrix // the rows of records that the actor reads
	states   nn.Matrix // what a critic reads, a column for each decision

	shares                  []float32
	picks                   []int32
	firsts, output, changes nn.Matrix
	scratch                 mlp.Scratch
	fetched                 float32 // keeps the compiler from dropping the loads of fetchRecords
}

// NewMinibatch returns an empty minibatch.
func (c *Core) NewMinibatch() *Minibatch { return &Minibatch{schema: c.Layout} }

// Load makes m the given steps of a buffer.
func (m *Minibatch) Load(b *Buffer, steps []int32) {
	m.loadChoices(b, steps)
	// A flat network's states have come with the choices, and LoadAfterstates loads those of afterstates.
	if !m.schema.Flat && !m.schema.Afterstate {
		m.LoadStates(b, steps)
	}
}

// loadChoices is like Load, but need not load what Value reads.
func (m *Minibatch) loadChoices(b *Buffer, steps []int32) {
	if m.schema.Ragged() {
		m.picks, m.offsets = m.picks[:0], append(m.offsets[:0], 0)
		for _, i := range steps {
			first := b.first(i)
			for record := range b.Steps[i].Records {
				m.picks = append(m.picks, first+record)
			}
			m.offsets = append(m.offsets, int32(len(m.picks)))
		}
		kernel.Gather(&m.records, b.records, m.schema.Width, m.picks)
	} else {
		m.LoadStates(b, steps)
		m.records = m.firsts
	}
	m.view()
	m.Choices.Resize(1, len(steps))
	choices := m.Choices.Row(0)
	for j, i := range steps {
		choices[j] = float32(b.Steps[i].Choice)
	}
}

// LoadStates is like Load, but loads only what Value reads.
func (m *Minibatch) LoadStates(b *Buffer, steps []int32) {
	m.picks = slices.Grow(m.picks[:0], len(steps))[:len(steps)]
	for j, i := range steps {
		m.picks[j] = b.first(i)
	}
	kernel.Gather(&m.firsts, b.records, m.schema.Width, m.picks)
	m.states = m.schema.Critic(&m.firsts)
}

// LoadBehavior is Load, and sets Behavior too.
func (m *Minibatch) LoadBehavior(b *Buffer, steps []int32) {
	m.Load(b, steps)
	m.Behavior.Zero(m.Mask.Rows, len(steps))
	data, stride := m.Behavior.Data, m.Behavior.Stride
	for j, i := range steps {
		for k, chance := range b.behaviorOf(i) {
			data[k*stride+j] = chance
		}
	}
	kernel.Map(&m.Behavior, kernel.Keep, &m.Behavior, &m.Mask)
}

// view sets the features and the mask from the records.
func (m *Minibatch) view() {
	m.features = m.schema.Features(&m.records)
	switch {
	case m.schema.Afterstate:
		m.maskAfterstates()
	case m.schema.Flat:
		m.Mask = m.schema.Mask(&m.records)
	default:
		m.maskPadding(&m.Mask)
	}
}

// maskPadding sets mask to 1 in each decision's first rows, as many as it has records.
func (m *Minibatch) maskPadding(mask *nn.Matrix) {
	decisions, most := len(m.offsets)-1, int32(0)
	m.output.Resize(1, decisions)
	counts := m.output.Row(0)
	for j := range counts {
		count := m.offsets[j+1] - m.offsets[j]
		counts[j], most = float32(count), max(most, count)
	}
	mask.Resize(int(most), decisions)
	for k := range mask.Rows {
		row := mask.RowRange(k, 1)
		kernel.MapScalar(&row, kernel.Less, &m.output, float32(k+1))
	}
	kernel.MapScalar(mask, kernel.Less, mask, 1)
}

// maskAfterstates makes the actions legal, and not the PMs as they stand, which are their own bases.
func (m *Minibatch) maskAfterstates() {
	_, bases := m.schema.Afterstates(&m.records)
	nn.Spread(&m.Mask, &nn.Matrix{Rows: 1, Cols: len(bases), Data: bases}, m.offsets)
	m.maskPadding(&m.changes)
	for k := range m.Mask.Rows {
		row := m.Mask.RowRange(k, 1)
		kernel.MapScalar(&row, kernel.Less, &row, float32(k))
	}
	kernel.Map(&m.Mask, kernel.Keep, &m.Mask, &m.changes)
}

// Score sets dst, K x B, to net's scores, without a graph. A network that values afterstates scores
// an action by the change that it makes.
func (m *Minibatch) Score(dst *nn.Matrix, net *mlp.Network) {
	if m.schema.Ragged() {
		nn.Spread(dst, m.scoreRecords(net), m.offsets)
	} else {
		net.Forward(dst, &m.features, &m.scratch)
	}
}

// scoreRecords returns a row of scores for the records of a ragged schema. It holds until the next call.
func (m *Minibatch) scoreRecords(net *mlp.Network) *nn.Matrix {
	net.Score(&m.output, &m.features, m.offsets, &m.scratch)
	if !m.schema.Afterstate {
		return &m.output
	}
	m.changes.Resize(1, m.output.Cols)
	m.schema.Changes(m.changes.Row(0), m.output.Row(0), &m.records, m.offsets)
	return &m.changes
}

// ScoreNode is Score in a graph, for a network that scores actions directly.
func (m *Minibatch) ScoreNode(g *nn.Graph, net *mlp.Network) nn.Node {
	scores := g.Apply(net, g.Input(&m.features), &m.offsets)
	if m.schema.Ragged() {
		return g.Spread(scores, &m.offsets)
	}
	return scores
}

// Value sets dst, 1 x B, to a critic's values, without a graph.
func (m *Minibatch) Value(dst *nn.Matrix, critic *mlp.Network) {
	critic.Forward(dst, &m.states, &m.scratch)
}

// ValueNode is Value in a graph.
func (m *Minibatch) ValueNode(g *nn.Graph, critic *mlp.Network) nn.Node {
	return g.Apply(critic, g.Input(&m.states), nil)
}

// Greedy sets each choice to the legal row with the highest score.
func (m *Minibatch) Greedy(choices []int32, scores *nn.Matrix) {
	for j := range choices {
		best, bestScore := -1, float32(0)
		for k := range scores.Rows {
			score := scores.Data[k*scores.Stride+j]
			if m.Mask.Data[k*m.Mask.Stride+j] > 0 && (best < 0 || score > bestScore) {
				best, bestScore = k, score
			}
		}
		choices[j] = int32(best)
	}
}

// Sample draws each choice from its column of probabilities, which are zero for illegal rows.
func (m *Minibatch) Sample(choices []int32, probs *nn.Matrix, random *Random) {
	for j := range choices {
		// The choice is the number of rows that the draw gets past, counted without branches.
		left, passed := random.Float32(), 0
		for at := j; at < probs.Rows*probs.Stride; at += probs.Stride {
			left -= probs.Data[at]
			if left >= 0 {
				passed++
			}
		}
		// Rounding may carry it past the last legal row.
		passed = min(passed, probs.Rows-1)
		for m.Mask.Data[passed*m.Mask.Stride+j] == 0 {
			passed = (passed + probs.Rows - 1) % probs.Rows
		}
		choices[j] = int32(passed)
	}
}
