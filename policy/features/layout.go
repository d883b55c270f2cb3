package features

import "github.com/vmsched/vmsched/internal/kernel"

// Layout is a compiled Spec. It does not change, so goroutines may share it.
//
// A decision becomes one or more records, each a column of a matrix:
//
//	shared              one for each distinct legal action
//	flat                one, and the network has an output for each action of the sorted view
//	shared, afterstate  one for each distinct PM as it stands, then one for each distinct legal action
//	flat, afterstate    one for the cluster as it stands, then one for each distinct legal action
//
// A record holds a place for hindsight that only critics read, the features, and then the mask of a
// flat network or the weight and base of an afterstate.
type Layout struct {
	Spec
	Graph           *Graph
	Inputs, Outputs int // of the network
	CriticInputs    int
	Width           int // of a record

	nodeWidth, decisionWidth int // of the records of raw inputs
	totals                   int
	features, measures       *program
}

// Compile returns the layout of a spec's features. A nil graph means s.Declare().
func Compile(s Spec, g *Graph) (*Layout, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if g == nil {
		g = s.Declare()
	}
	l := &Layout{Spec: s, Graph: g, Inputs: len(g.Outputs), Outputs: 1, CriticInputs: 1 + g.State, Width: 1 + len(g.Outputs)}
	if s.Afterstate {
		l.Width += 2
	} else if s.Flat {
		l.Outputs = s.PMs * s.Nodes
		l.Width += l.Outputs
	}

	if s.Local != nil {
		return l, l.compileLocal()
	}

	// The raw inputs follow the record, in the order in which an Encoder writes them.
	rows := map[Node]int{}
	add := func(n Node) { rows[n] = l.Width + len(rows) }
	addEach := func(slot int, kinds ...Kind) {
		for _, r := range s.Resources {
			for _, kind := range kinds {
				add(Node{Kind: kind, Resource: r, Slot: slot})
			}
		}
	}
	addEach(0, OwnFree, SiblingFree, Capacity)
	add(Node{Kind: Position})
	l.nodeWidth = len(rows)
	addEach(0, Need, TotalFree, TotalCapacity)
	add(Node{Kind: Split})
	add(Node{Kind: PMCount})
	for slot := range s.PMs * s.Nodes {
		addEach(slot, SortedFree)
	}
	var summed []int
	for _, node := range g.Nodes {
		if node.Kind == Total {
			add(node)
			summed = append(summed, node.A)
		}
	}
	l.totals, l.decisionWidth = len(summed), len(rows)-l.nodeWidth
	add(Node{Kind: Placing})

	if err := g.validate(rows, l.Width+l.nodeWidth, s.Flat); err != nil {
		return nil, err
	}
	l.features = compile(g, g.Outputs, 1, rows, l.Width+len(rows))
	l.measures = compile(g, summed, 1, rows, l.Width+l.nodeWidth)
	return l, nil
}

// Ragged reports whether a decision has a column for each choice, and not a row.
func (l *Layout) Ragged() bool { return !l.Flat || l.Afterstate }

// Features returns the rows of records that the policy's network reads.
func (l *Layout) Features(records *kernel.Matrix) kernel.Matrix { return rowsOf(records, 1, l.Inputs) }

// Hindsight returns the row of records that training may fill for its critics.
func (l *Layout) Hindsight(records *kernel.Matrix) []float32 { return records.Row(0) }

// Critic returns the rows of records that describe the state, hindsight included.
func (l *Layout) Critic(records *kernel.Matrix) kernel.Matrix {
	return rowsOf(records, 0, l.CriticInputs)
}

// Mask returns the rows that are 1 for the legal actions of a flat network.
func (l *Layout) Mask(records *kernel.Matrix) kernel.Matrix {
	return rowsOf(records, 1+l.Inputs, l.Outputs)
}

// Afterstates returns two rows. A weight is the share of the cluster that a record stands for. The
// base of an action is the record, counted within the decision, that it changes; a PM is its own base.
func (l *Layout) Afterstates(records *kernel.Matrix) (weights, bases []float32) {
	return records.Row(l.Width - 2), records.Row(l.Width - 1)
}

// WeightAndBase returns the weight and the base in one record.
func (l *Layout) WeightAndBase(record []float32) (weight float32, base int32) {
	return record[l.Width-2], int32(record[l.Width-1])
}

// Changes turns an afterstate network's values into scores: V(after) - V(before) for an action,
// up to a factor that the decision's actions share, and 0 for a PM as it stands.
func (l *Layout) Changes(scores, values []float32, records *kernel.Matrix, offsets []int32) {
	_, bases := l.Afterstates(records)
	for d, first := range offsets[:len(offsets)-1] {
		for j := first; j < offsets[d+1]; j++ {
			scores[j] = values[j] - values[first+int32(bases[j])]
		}
	}
}
