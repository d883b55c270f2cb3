package agents

import (
	"slices"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// Batch presents B decisions to networks. Whatever the kind of network, scores come as a K x B matrix
// in which row k is choice k, beside a mask. It belongs to one goroutine and reuses its memory.
type Batch struct {
	Records  kernel.Matrix // a column for each record
	Offsets  []int32       // if the layout is ragged: decision b has the records from Offsets[b] up to Offsets[b+1]
	Features kernel.Matrix // the rows of Records that the actor reads
	States   kernel.Matrix // what a critic reads, a column for each decision
	Mask     kernel.Matrix // K x B
	Choices  kernel.Matrix // 1 x B: the choice that was made

	layout         *features.Layout
	picks          []int32
	weights        []float32
	firsts, output kernel.Matrix
	scratch        mlp.Scratch
}

// NewBatch returns an empty batch.
func (c *Core) NewBatch() *Batch { return &Batch{layout: c.Layout} }

// Load makes b the given steps of m.
func (b *Batch) Load(m *Memory, steps []int32) {
	b.LoadStates(m, steps)
	if b.layout.Ragged() {
		b.LoadRecords(m, steps)
	} else {
		b.Records = b.firsts
	}
	b.view()
	b.Choices.Resize(1, len(steps))
	for j, choices := 0, b.Choices.Row(0); j < len(choices); j++ {
		choices[j] = float32(m.Steps[steps[j]].Choice)
	}
}

// LoadStates is like Load, but sets only States.
func (b *Batch) LoadStates(m *Memory, steps []int32) {
	b.picks = slices.Grow(b.picks[:0], len(steps))[:len(steps)]
	for j, i := range steps {
		b.picks[j] = m.first(i)
	}
	kernel.Gather(&b.firsts, m.records, m.width, b.picks)
	b.States = b.layout.Critic(&b.firsts)
}

// LoadRecords is like Load, but sets only Records, Offsets and Features.
func (b *Batch) LoadRecords(m *Memory, steps []int32) {
	b.picks, b.Offsets = b.picks[:0], append(b.Offsets[:0], 0)
	for _, i := range steps {
		for record, end := m.first(i), m.first(i)+m.Steps[i].Records; record < end; record++ {
			b.picks = append(b.picks, record)
		}
		b.Offsets = append(b.Offsets, int32(len(b.picks)))
	}
	b.gather(m)
}

// LoadAfterstates is like LoadRecords, for the PMs as they stand after a choice in each step. It sets
// weights, 1 x records, so that the weighted sum of their values is the value of that cluster.
func (b *Batch) LoadAfterstates(weights *kernel.Matrix, m *Memory, steps, choices []int32) {
	b.picks, b.Offsets, b.weights = b.picks[:0], append(b.Offsets[:0], 0), b.weights[:0]
	for j, i := range steps {
		first := m.first(i)
		chosen := first + choices[j]
		share, base := b.layout.WeightAndBase(m.record(chosen))
		for record := first; ; record++ {
			weight, replaces := b.layout.WeightAndBase(m.record(record))
			if first+replaces != record {
				break // the actions begin here
			}
			if record == first+base {
				weight -= share
			}
			if weight > share/2 {
				b.picks, b.weights = append(b.picks, record), append(b.weights, weight)
			}
		}
		b.picks, b.weights = append(b.picks, chosen), append(b.weights, share)
		b.Offsets = append(b.Offsets, int32(len(b.picks)))
	}
	b.gather(m)
	weights.Resize(1, len(b.weights))
	copy(weights.Row(0), b.weights)
}

func (b *Batch) gather(m *Memory) {
	kernel.Gather(&b.Records, m.records, m.width, b.picks)
	b.Features = b.layout.Features(&b.Records)
}

// view sets Features and Mask from Records.
func (b *Batch) view() {
	b.Features = b.layout.Features(&b.Records)
	if !b.layout.Ragged() {
		b.Mask = b.layout.Mask(&b.Records)
		return
	}
	decisions, most := len(b.Offsets)-1, int32(0)
	b.output.Resize(1, decisions)
	for j, counts := 0, b.output.Row(0); j < decisions; j++ {
		count := b.Offsets[j+1] - b.Offsets[j]
		counts[j], most = float32(count), max(most, count)
	}
	b.Mask.Resize(int(most), decisions)
	for k := range b.Mask.Rows {
		row := kernel.Matrix{Rows: 1, Cols: decisions, Stride: b.Mask.Stride, Data: b.Mask.Data[k*b.Mask.Stride:]}
		kernel.MapScalar(&row, kernel.Sub, &b.output, float32(k))
	}
	kernel.MapScalar(&b.Mask, kernel.Min, &b.Mask, 1)
	kernel.MapScalar(&b.Mask, kernel.Max, &b.Mask, 0)
}

// Score sets dst, K x B, to net's scores, without a graph.
func (b *Batch) Score(dst *kernel.Matrix, net *mlp.Network) {
	if !b.layout.Ragged() {
		net.Forward(dst, &b.Features, &b.scratch)
		return
	}
	net.Forward(&b.output, &b.Features, &b.scratch)
	nn.Spread(dst, &b.output, b.Offsets)
}

// Value sets dst, 1 x B, to a critic's values, without a graph.
func (b *Batch) Value(dst *kernel.Matrix, critic *mlp.Network) {
	critic.Forward(dst, &b.States, &b.scratch)
}

// ScoreNode is Score in a graph.
func (b *Batch) ScoreNode(g *nn.Graph, net *mlp.Network) nn.Node {
	scores := g.Apply(net, g.Input(&b.Features))
	if b.layout.Ragged() {
		return g.Spread(scores, &b.Offsets)
	}
	return scores
}

// ValueNode is Value in a graph.
func (b *Batch) ValueNode(g *nn.Graph, critic *mlp.Network) nn.Node {
	return g.Apply(critic, g.Input(&b.States))
}

// Greedy sets each choice to the legal row with the highest score.
func (b *Batch) Greedy(choices []int32, scores *kernel.Matrix) {
	for j := range choices {
		best, bestScore := -1, float32(0)
		for k := range scores.Rows {
			if score := scores.Data[k*scores.Stride+j]; b.Mask.Data[k*b.Mask.Stride+j] > 0 && (best < 0 || score > bestScore) {
				best, bestScore = k, score
			}
		}
		choices[j] = int32(best)
	}
}

// Sample draws each choice from its column of weights, which are zero for illegal rows.
func (b *Batch) Sample(choices []int32, probs *kernel.Matrix, random *Random) {
	for j := range choices {
		// The choice is the number of rows that the draw gets past, counted without branches.
		left, passed := random.Float32(), 0
		for at := j; at < probs.Rows*probs.Stride; at += probs.Stride {
			if left -= probs.Data[at]; left >= 0 {
				passed++
			}
		}
		// Rounding may carry it past the last legal row.
		for passed = min(passed, probs.Rows-1); b.Mask.Data[passed*b.Mask.Stride+j] == 0; {
			passed = (passed + probs.Rows - 1) % probs.Rows
		}
		choices[j] = int32(passed)
	}
}
