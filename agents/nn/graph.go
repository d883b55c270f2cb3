package nn

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// A Node is a matrix in a Graph. A loss is 1 x 1.
type Node = *gorgonia.Node

// A Graph describes the losses of one shard of a batch. It is built once, and
// computed at every step.
type Graph struct {
	expr       *gorgonia.ExprGraph
	serial     int // tells nodes apart, since gorgonia merges those that look alike
	networks   []*mlp.Network
	parameters []Node // of each network
	gradients  []*kernel.Matrix
	loss       *kernel.Matrix
	machine    gorgonia.VM // until its first run
	recording  []func()    // of that run
	gauges     []gauge
}

// Input makes a node of data that is read anew at each step.
func (g *Graph) Input(m *kernel.Matrix) Node {
	g.serial++
	node := gorgonia.NewScalar(g.expr, gorgonia.Float32, gorgonia.WithName(fmt.Sprint("input", g.serial)))
	if err := gorgonia.Let(node, value{m}); err != nil {
		panic(err)
	}
	return node
}

// Apply is the output of net for x. The network is trained, and so is any that x comes from. offsets,
// which is read at each step, groups the columns into decisions; it may be nil if net has no Model.
func (g *Graph) Apply(net *mlp.Network, x Node, offsets *[]int32) Node {
	if !slices.Contains(g.networks, net) {
		g.networks = append(g.networks, net)
		// The node stands for net.Params, which the passes read in place.
		g.parameters = append(g.parameters, g.Input(&kernel.Matrix{}))
	}
	if offsets == nil {
		offsets = new([]int32)
	}
	inputs := []Node{g.parameters[slices.Index(g.networks, net)], x}
	var scratch mlp.Scratch
	if x.Op() == nil { // data, which needs no gradient
		return g.node("apply", inputs,
			func(out matrix, in []matrix) { net.Record(out, in[1], *offsets, &scratch) },
			func(out, upstream matrix, in []matrix) {
				out.Resize(1, len(net.Params))
				net.Backward(out.Row(0), nil, in[1], upstream, &scratch)
			})
	}

	// One backward pass gives both gradients, and either may be asked for first.
	var gradients [2]Matrix
	var known bool
	gradients[0].Resize(1, len(net.Params))
	gradient := func(input int) backward {
		return func(out, upstream matrix, in []matrix) {
			if !known {
				net.Backward(gradients[0].Row(0), &gradients[1], in[1], upstream, &scratch)
				known = true
			}
			kernel.MapScalar(out, kernel.Mul, &gradients[input], 1)
		}
	}
	forward := func(out matrix, in []matrix) {
		net.Record(out, in[1], *offsets, &scratch)
		known = false
	}
	return g.node("apply", inputs, forward, gradient(0), gradient(1))
}

// Scale is x times a factor that is read at each step.
func (g *Graph) Scale(x Node, factor func() float32) Node {
	return g.node("scale", []Node{x},
		func(out matrix, in []matrix) { kernel.MapScalar(out, kernel.Mul, in[0], factor()) },
		func(out, upstream matrix, _ []matrix) { kernel.MapScalar(out, kernel.Mul, upstream, factor()) })
}

// DetachedMin is the lesser of a and b in each entry. No gradient passes through it.
func (g *Graph) DetachedMin(a, b Node) Node {
	return g.node("detachedMin", []Node{a, b}, func(out matrix, in []matrix) { kernel.Map(out, kernel.Min, in[0], in[1]) })
}

// Add is the sum of two nodes of one shape.
func (g *Graph) Add(a, b Node) Node {
	pass := func(out, upstream matrix, _ []matrix) { kernel.MapScalar(out, kernel.Mul, upstream, 1) }
	return g.node("add", []Node{a, b}, func(out matrix, in []matrix) { kernel.Map(out, kernel.Add, in[0], in[1]) }, pass, pass)
}

// fused returns node, or its equal in fused operations if it is a sum that
// gorgonia made of the gradients of a node with several uses. Those sums and the
// seed of backpropagation are the only other operations that compile lets in.
func (g *Graph) fused(node Node) Node {
	if _, ok := node.Op().(*op); ok {
		return node
	}
	var total Node
	for terms := g.expr.From(node.ID()); terms.Next(); {
		term, _ := terms.Node().(Node)
		if total == nil {
			total = g.fused(term)
		} else {
			total = g.Add(total, g.fused(term))
		}
	}
	if total == nil {
		return node
	}
	return total
}

// compile derives the gradients of the sum of losses.
func (g *Graph) compile(losses []Node) error {
	if len(losses) == 0 || len(g.networks) == 0 {
		return errNothingToTrain
	}
	for _, node := range g.expr.AllNodes() {
		if _, fused := node.Op().(*op); !fused && node.Op() != nil {
			return fmt.Errorf("the loss uses gorgonia's operation %q, which needs fixed shapes: put it in a network made by nn.NewModel", node.Op())
		}
	}
	objective := losses[0]
	for _, loss := range losses[1:] {
		objective = g.Add(objective, loss)
	}
	gradients, err := gorgonia.Grad(objective, g.parameters...)
	if err != nil {
		return fmt.Errorf("differentiating the losses: %w", err)
	}
	roots := []Node{objective}
	for _, gradient := range gradients {
		gradient = g.fused(gradient)
		roots = append(roots, gradient)
		g.gradients = append(g.gradients, Value(gradient))
	}
	g.loss = Value(objective)
	g.machine = gorgonia.NewTapeMachine(g.expr.ExactSubgraphRoots(roots...))
	return nil
}

// run computes the loss and the gradients. gorgonia's machine does so the
// first time. Operations keep their buffers, so it would make the very same
// calls ever after; replaying them saves its goroutine hand-over and garbage.
func (g *Graph) run() error {
	if machine := g.machine; machine != nil {
		g.machine = nil
		return errors.Join(machine.RunAll(), machine.Close())
	}
	for _, call := range g.recording {
		call()
	}
	return nil
}

var errNothingToTrain = errors.New("a graph needs a network and a loss")
