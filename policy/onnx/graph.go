package onnx

import (
	"encoding/binary"
	"fmt"
	"strconv"
)

// value is the name of a tensor.
type value string

// graph builds an ONNX graph. Equal constants and equal operations share one value.
type graph struct {
	body  message
	known map[string]value
}

func newGraph() *graph { return &graph{known: map[string]value{}} }

// once returns the value of a description. The first time, it calls define to add that value.
func (g *graph) once(description message, define func(name value)) value {
	name, known := g.known[string(description)]
	if !known {
		name = value("v" + strconv.Itoa(len(g.known)))
		g.known[string(description)] = name
		define(name)
	}
	return name
}

func (g *graph) input(name, doc string, t dataType, shape ...dimension) value {
	info := valueInfo(name, doc, t, shape)
	g.once(info, func(value) { g.body = g.body.bytes(graphInput, info) })
	return value(name)
}

func (g *graph) output(name, doc string, v value, t dataType, shape ...dimension) {
	g.body = g.body.bytes(graphNode, node("Identity", nil, []value{v}).text(nodeOutput, name)).
		bytes(graphOutput, valueInfo(name, doc, t, shape))
}

// constant returns a tensor of data, a number or a slice of numbers of type t.
func (g *graph) constant(t dataType, data any, shape ...int) value {
	raw, _ := binary.Append(nil, binary.LittleEndian, data) // numbers always encode
	tensor := tensor(t, raw, shape)
	return g.once(tensor, func(name value) { g.body = g.body.bytes(graphInitializer, tensor.text(tensorName, string(name))) })
}

func (g *graph) float(x float32) value  { return g.constant(floatType, x) }
func (g *graph) double(x float64) value { return g.constant(doubleType, x) }
func (g *graph) index(i int) value      { return g.constant(int64Type, int64(i)) }

func (g *graph) ints(numbers ...int) value {
	wide := make([]int64, len(numbers))
	for i, n := range numbers {
		wide[i] = int64(n)
	}
	return g.constant(int64Type, wide, len(wide))
}

// results returns the first count outputs of an operator.
func (g *graph) results(count int, operator string, attributes attributes, inputs ...value) (outputs []value) {
	n := node(operator, attributes, inputs)
	output := func(name value, i int) string { return fmt.Sprint(name, "_", i) }
	name := g.once(n, func(name value) {
		for i := range count {
			n = n.text(nodeOutput, output(name, i))
		}
		g.body = g.body.bytes(graphNode, n)
	})
	for i := range count {
		outputs = append(outputs, value(output(name, i)))
	}
	return outputs
}

// node returns the result of an operator with one output.
func (g *graph) node(operator string, attributes attributes, inputs ...value) value {
	return g.results(1, operator, attributes, inputs...)[0]
}

func (g *graph) op(operator string, inputs ...value) value { return g.node(operator, nil, inputs...) }

func (g *graph) cast(x value, to dataType) value {
	return g.node("Cast", attributes{{"to", int(to)}}, x)
}

func (g *graph) reshape(x value, shape ...int) value { return g.op("Reshape", x, g.ints(shape...)) }

func (g *graph) unsqueeze(x value, axis int) value { return g.op("Unsqueeze", x, g.ints(axis)) }

func (g *graph) concat(axis int, parts ...value) value {
	return g.node("Concat", attributes{{"axis", axis}}, parts...)
}

// gather picks positions along an axis, which a scalar position removes.
func (g *graph) gather(x value, axis int, positions value) value {
	return g.node("Gather", attributes{{"axis", axis}}, x, positions)
}

// sum adds along axes and removes them. None means all.
func (g *graph) sum(x value, axes ...int) value {
	inputs := []value{x}
	if len(axes) > 0 {
		inputs = append(inputs, g.ints(axes...))
	}
	return g.node("ReduceSum", attributes{{"keepdims", 0}}, inputs...)
}

// all is the logical and along axes, as sum is the sum.
func (g *graph) all(x value, axes ...int) value {
	return g.op("Equal", g.sum(g.cast(g.op("Not", x), floatType), axes...), g.float(0))
}

// argMax returns the first position of the maximum along an axis.
func (g *graph) argMax(x value, axis int) value {
	return g.node("ArgMax", attributes{{"axis", axis}, {"keepdims", 0}}, x)
}

// argSort returns the positions that sort the last axis, of the given size. TopK keeps ties in order.
func (g *graph) argSort(x value, size int) value {
	return g.results(2, "TopK", attributes{{"largest", 0}}, x, g.ints(size))[1]
}

// firstEqual returns, for each row of a matrix of whole numbers, the position of the first that equals it.
func (g *graph) firstEqual(rows value) value {
	unique := g.results(3, "Unique", attributes{{"axis", 0}}, g.cast(rows, int64Type))
	firsts, groups := unique[1], unique[2]
	return g.gather(firsts, 0, groups)
}
