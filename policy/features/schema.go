package features

import "github.com/vmsched/vmsched/internal/kernel"

// Schema is a compiled Spec: it says which features a network reads, and where each lies in a record.
// It does not change, so goroutines may share it.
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
type Schema struct {
	Spec
	Graph           *Graph
	Inputs, Outputs int // of the network
	CriticInputs    int
	Width           int // of a record

	nodeWidth, decisionWidth int // of the records of raw inputs
	totals                   int
	features, measures       *program
}

// Compile returns the schema of a spec's features. A nil graph means s.Declare().
func Compile(s Spec, g *Graph) (*Schema, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if g == nil {
		g = s.Declare()
	}
	schema := &Schema{Spec: s, Graph: g, Inputs: len(g.Outputs), Outputs: 1, CriticInputs: 1 + g.State, Width: 1 + len(g.Outputs)}
	if s.Afterstate {
		schema.Width += 2
	} else if s.Flat {
		schema.Outputs = s.PMs * s.Nodes
		schema.Width += schema.Outputs
	}

	if s.Local != nil {
		return schema, schema.compileLocal()
	}

	// The raw inputs follow the record, in the order in which an Encoder writes them.
	rows := map[Node]int{}
	add := func(n Node) { rows[n] = schema.Width + len(rows) }
	addEach := func(slot int, kinds ...Kind) {
		for _, r := range s.Resources {
			for _, kind := range kinds {
				add(Node{Kind: kind, Resource: r, Slot: slot})
			}
		}
	}
	addEach(0, OwnFree, SiblingFree, Capacity)
	add(Node{Kind: Position})
	schema.nodeWidth = len(rows)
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
	schema.totals, schema.decisionWidth = len(summed), len(rows)-schema.nodeWidth
	add(Node{Kind: Placing})

	if err := g.validate(rows, schema.Width+schema.nodeWidth, s.Flat); err != nil {
		return nil, err
	}
	schema.features = compile(g, g.Outputs, 1, rows, schema.Width+len(rows))
	schema.measures = compile(g, summed, 1, rows, schema.Width+schema.nodeWidth)
	return schema, nil
}

// Ragged reports whether a decision has a column for each choice, and not a row.
func (s *Schema) Ragged() bool { return !s.Flat || s.Afterstate }

// Features returns the rows of records that the policy's network reads.
func (s *Schema) Features(records *kernel.Matrix) kernel.Matrix { return rowsOf(records, 1, s.Inputs) }

// Hindsight returns the row of records that training may fill for its critics.
func (s *Schema) Hindsight(records *kernel.Matrix) []float32 { return records.Row(0) }

// Critic returns the rows of records that describe the state, hindsight included.
func (s *Schema) Critic(records *kernel.Matrix) kernel.Matrix {
	return rowsOf(records, 0, s.CriticInputs)
}

// Mask returns the rows that are 1 for the legal actions of a flat network.
func (s *Schema) Mask(records *kernel.Matrix) kernel.Matrix {
	return rowsOf(records, 1+s.Inputs, s.Outputs)
}

// Afterstates returns two rows. A weight is the share of the cluster that a record stands for. The
// base of an action is the record, counted within the decision, that it changes; a PM is its own base.
func (s *Schema) Afterstates(records *kernel.Matrix) (weights, bases []float32) {
	return records.Row(s.Width - 2), records.Row(s.Width - 1)
}

// WeightAndBase returns the weight and the base in one record.
func (s *Schema) WeightAndBase(record []float32) (weight float32, base int32) {
	return record[s.Width-2], int32(record[s.Width-1])
}

// Changes turns an afterstate network's values into scores: V(after) - V(before) for an action,
// up to a factor that the decision's actions share, and 0 for a PM as it stands.
func (s *Schema) Changes(scores, values []float32, records *kernel.Matrix, offsets []int32) {
	_, bases := s.Afterstates(records)
	for d, first := range offsets[:len(offsets)-1] {
		for j := first; j < offsets[d+1]; j++ {
			scores[j] = values[j] - values[first+int32(bases[j])]
		}
	}
}
