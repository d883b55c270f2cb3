package onnx

import (
	"google.golang.org/protobuf/proto"

	"github.com/vmsched/vmsched/policy/onnx/internal/schema"
)

// The version of the operators, and the first version of the format that has them (ONNX 1.12).
const (
	opset     = 17
	irVersion = 8
)

type dataType = schema.TensorProto_DataType

const (
	floatType  = schema.TensorProto_FLOAT
	int64Type  = schema.TensorProto_INT64
	boolType   = schema.TensorProto_BOOL
	doubleType = schema.TensorProto_DOUBLE
)

func marshal(m proto.Message) []byte {
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(m) // the schema requires no field
	return data
}

// encode returns the model that holds g, with pairs of keys and values as its metadata.
func (g *graph) encode(metadata ...[2]string) []byte {
	model := &schema.ModelProto{
		IrVersion: new(int64(irVersion)), ProducerName: new("vmsched"), Graph: g.body,
		OpsetImport: []*schema.OperatorSetIdProto{{Version: new(int64(opset))}},
	}
	for _, entry := range metadata {
		model.MetadataProps = append(model.MetadataProps, &schema.StringStringEntryProto{Key: &entry[0], Value: &entry[1]})
	}
	return marshal(model)
}

// attributes holds the integer attributes of an operator.
type attributes []struct {
	name  string
	value int
}

// node returns an operator without its outputs.
func node(operator string, attributes attributes, inputs ...value) *schema.NodeProto {
	n := &schema.NodeProto{OpType: &operator}
	for _, input := range inputs {
		n.Input = append(n.Input, string(input))
	}
	for _, a := range attributes {
		n.Attribute = append(n.Attribute, &schema.AttributeProto{Name: &a.name, I: new(int64(a.value)), Type: schema.AttributeProto_INT.Enum()})
	}
	return n
}

// branch returns an attribute of If: a graph of one operator on a value from outside it.
func branch(name, operator string, input, output value, t dataType) *schema.AttributeProto {
	n := node(operator, nil, input)
	n.Output = []string{string(output)}
	result := &schema.ValueInfoProto{Name: new(string(output)), Type: tensorType(t, nil)}
	result.Type.GetTensorType().Shape = nil // any shape, where an empty one means a scalar
	body := &schema.GraphProto{Name: new(string(output)), Node: []*schema.NodeProto{n}, Output: []*schema.ValueInfoProto{result}}
	return &schema.AttributeProto{Name: &name, G: body, Type: schema.AttributeProto_GRAPH.Enum()}
}

// dimension has a fixed size, or else a name.
type dimension struct {
	size int
	name string
}

func tensorType(t dataType, shape []dimension) *schema.TypeProto {
	tensor := &schema.TypeProto_Tensor{ElemType: new(int32(t)), Shape: new(schema.TensorShapeProto)}
	for _, d := range shape {
		dim := &schema.TensorShapeProto_Dimension{Value: &schema.TensorShapeProto_Dimension_DimParam{DimParam: d.name}}
		if d.name == "" {
			dim.Value = &schema.TensorShapeProto_Dimension_DimValue{DimValue: int64(d.size)}
		}
		tensor.Shape.Dim = append(tensor.Shape.Dim, dim)
	}
	return &schema.TypeProto{Value: &schema.TypeProto_TensorType{TensorType: tensor}}
}

func optionalType(t *schema.TypeProto) *schema.TypeProto {
	return &schema.TypeProto{Value: &schema.TypeProto_OptionalType{OptionalType: &schema.TypeProto_Optional{ElemType: t}}}
}
