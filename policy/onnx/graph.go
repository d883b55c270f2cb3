package onnx

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/vmsched/vmsched/policy/onnx/internal/schema"
)

// value is the name of a tensor.
type value string

// graph builds an ONNX graph. Equal constants and equal operations share one value.
type graph struct {
	body  *schema.GraphProto
	known map[string]value
}

func newGraph() *graph { return &graph{&schema.GraphProto{Name: new("policy")}, map[string]value{}} }

// once returns the value of a description. The first time, it calls define to add that value.
func (g *graph) once(description proto.Message, define func(name value)) value {
	key := string(marshal(description))
	if g.known[key] == "" {
		g.known[key] = value("v" + strconv.Itoa(len(g.known)))
		define(g.known[key])
	}
	return g.known[key]
}

func (g *graph) input(name, doc string, t dataType, shape ...dimension) value {
	return g.declare(name, doc, tensorType(t, shape))
}

func (g *graph) declare(name, doc string, t *schema.TypeProto) value {
	info := &schema.ValueInfoProto{Name: &name, Type: t, DocString: &doc}
	g.once(info, func(value) { g.body.Input = append(g.body.Input, info) })
	return value(name)
}

// optional declares an input of doubles that a caller may leave out. It returns the input or else the
// fallback, and a boolean that says whether it was given.
func (g *graph) optional(name, doc string, fallback value, shape ...dimension) (v, given value) {
	input := g.declare(name, doc, optionalType(tensorType(doubleType, shape)))
	given = g.op("OptionalHasElement", input)
	choice := node("If", nil, given)
	choice.Attribute = []*schema.AttributeProto{
		branch("then_branch", "OptionalGetElement", input, input+"_given", doubleType),
		branch("else_branch", "Identity", fallback, input+"_absent", doubleType),
	}
	return g.add(1, choice)[0], given
}

func (g *graph) output(name, doc string, v value, t dataType, shape ...dimension) {
	n := node("Identity", nil, v)
	n.Output = []string{name}
	g.body.Node = append(g.body.Node, n)
	g.body.Output = append(g.body.Output, &schema.ValueInfoProto{Name: &name, Type: tensorType(t, shape), DocString: &doc})
}

// constant returns a tensor of data, a number or a slice of numbers of type t.
func (g *graph) constant(t dataType, data any, shape ...int) value {
	tensor := &schema.TensorProto{DataType: new(int32(t))}
	tensor.RawData, _ = binary.Append(nil, binary.LittleEndian, data) // numbers always encode
	for _, size := range shape {
		tensor.Dims = append(tensor.Dims, int64(size))
	}
	return g.once(tensor, func(name value) {
		tensor.Name = new(string(name))
		g.body.Initializer = append(g.body.Initializer, tensor)
	})
}

// zeros returns one double zero in a shape of ones, which broadcasts to any other of its rank.
func (g *graph) zeros(ones ...int) value { return g.constant(doubleType, 0.0, ones...) }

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
func (g *graph) results(count int, operator string, attributes attributes, inputs ...value) []value {
	return g.add(count, node(operator, attributes, inputs...))
}

func (g *graph) add(count int, n *schema.NodeProto) (outputs []value) {
	output := func(name value, i int) string { return fmt.Sprint(name, "_", i) }
	name := g.once(n, func(name value) {
		for i := range count {
			n.Output = append(n.Output, output(name, i))
		}
		g.body.Node = append(g.body.Node, n)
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

// and is the logical and of tensors that broadcast together.
func (g *graph) and(first value, others ...value) value {
	for _, other := range others {
		first = g.op("And", first, other)
	}
	return first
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
