// Package features turns observations into the inputs of a network.
//
// The features are declared once, in declare.go, as expressions over a few raw inputs. An [Encoder]
// compiles them to vector kernels for training and acting, and the ONNX export walks the same [Graph].
package features

import (
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
)

// Kind says what a Node is. Amounts are in cores, GB and GPUs.
type Kind int

// The kinds of Node. Those before Constant are raw inputs, most of them of one Resource.
const (
	// Of the column's PM, in a shared network.
	OwnFree     Kind = iota // on the node that the action names, before the placement
	SiblingFree             // on the PM's other node
	Capacity                // of one node
	Position                // the index of the lowest PM that is of the same type and in the same state
	Placing                 // 1 in the column of an action, 0 in that of a PM as it stands

	// Of the whole decision.
	Need          // what the request takes from each node that it uses
	Split         // 1 if it uses both nodes
	TotalFree     // before the placement
	TotalCapacity // of the cluster
	PMCount       // of the cluster
	SortedFree    // on node Slot of the sorted view: after the placement if the spec is Afterstate

	// Of local features alone. A Slot is a horizon of package lifetime, unless it says otherwise.
	StayingVMs     // how many of the PM's VMs are expected to be running still
	StayingCores   // how many of their cores
	Index          // the PM's number
	Mates          // how many VMs of the request's batch have just gone to the PM, one after another
	Kin            // 1 if the latest VM on the PM has the request's size and has come since the last review
	Crowding       // the PM's VMs of the request's group, as a share of the request's limit; 0 without one
	Contention     // the demand that only PMs like this one can serve, as a share of what they have
	WholeCards     // the PM's cards that are wholly free
	CardFree       // what is free on the chosen card; 0 unless the request shares one
	LeftoverChange // what the placement adds to that card's entry in table Slot of Local.Leftovers
	Lasts          // the chance that the request is running still
	Busy           // the allocated share on the PMs that were on at the last review
	Ebb            // the share by which the use had fallen from its recent peak, at the last review
	Shelter        // the free share on the PMs that will stay on, at the last review
	PMsOn          // at the last review

	Constant  // Value
	Operation // Op of A and B
	Total     // the sum of A over all PMs, each seen from its node 0
)

// Node is one expression.
type Node struct {
	Kind           Kind
	Resource, Slot int
	Value          float32
	Op             kernel.Op
	A, B           int // positions of earlier nodes
}

// Graph holds the features of a Spec.
type Graph struct {
	Nodes   []Node `json:"nodes"`   // each after those that it reads
	Outputs []int  `json:"outputs"` // the network's inputs, as positions in Nodes
	State   int    `json:"state"`   // the first State outputs are the same for every action of a decision

	known map[Node]int
}

// expr is a node under construction. Equal expressions share one node.
type expr struct {
	g  *Graph
	at int
}

func (g *Graph) add(n Node) expr {
	at, known := g.known[n]
	if !known {
		at, g.Nodes = len(g.Nodes), append(g.Nodes, n)
		g.known[n] = at
	}
	return expr{g, at}
}

func (g *Graph) input(kind Kind, resource int) expr {
	return g.add(Node{Kind: kind, Resource: resource})
}

func (g *Graph) constant(x float64) expr { return g.add(Node{Kind: Constant, Value: float32(x)}) }

func (g *Graph) output(features ...expr) {
	for _, f := range features {
		g.Outputs = append(g.Outputs, f.at)
	}
}

func (a expr) op(op kernel.Op, b expr) expr {
	return a.g.add(Node{Kind: Operation, Op: op, A: a.at, B: b.at})
}

func (a expr) plus(b expr) expr     { return a.op(kernel.Add, b) }
func (a expr) minus(b expr) expr    { return a.op(kernel.Sub, b) }
func (a expr) times(b expr) expr    { return a.op(kernel.Mul, b) }
func (a expr) over(b expr) expr     { return a.op(kernel.Div, b) }
func (a expr) min(b expr) expr      { return a.op(kernel.Min, b) }
func (a expr) max(b expr) expr      { return a.op(kernel.Max, b) }
func (a expr) less(b expr) expr     { return a.op(kernel.Less, b) }
func (a expr) floor() expr          { return a.op(kernel.Floor, a) }
func (a expr) total() expr          { return a.g.add(Node{Kind: Total, A: a.at}) }
func (a expr) scale(x float64) expr { return a.times(a.g.constant(x)) }
func (a expr) squared() expr        { return a.times(a) }
func (a expr) gap(b expr) expr      { return a.max(b).minus(a.min(b)) }

// squash maps [0, ∞) onto [0, 1), reaching one half at the given value.
func (a expr) squash(half float64) expr { return a.over(a.plus(a.g.constant(half))) }

// fold combines terms from left to right.
func fold(terms []expr, combine func(a, b expr) expr) expr {
	result := terms[0]
	for _, term := range terms[1:] {
		result = combine(result, term)
	}
	return result
}

// zip combines two lists term by term.
func zip(a, b []expr, combine func(a, b expr) expr) []expr {
	result := make([]expr, len(a))
	for i := range result {
		result[i] = combine(a[i], b[i])
	}
	return result
}

// Standardized returns a graph whose outputs are (output - mean) / deviation.
func (g *Graph) Standardized(means, deviations []float64) *Graph {
	s := &Graph{Nodes: slices.Clone(g.Nodes), State: g.State, known: map[Node]int{}}
	for i, at := range g.Outputs {
		s.output(expr{s, at}.minus(s.constant(means[i])).scale(1 / deviations[i]))
	}
	return s
}
