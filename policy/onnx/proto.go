package onnx

import "google.golang.org/protobuf/encoding/protowire"

// The version of the operators, and the first version of the format that has them (ONNX 1.12).
const (
	opset     = 17
	irVersion = 8
)

// The field numbers of onnx.proto, each named for its message and its field.
const (
	modelIRVersion, modelProducerName, modelGraph, modelOpsetImport, modelMetadata = 1, 2, 7, 8, 14

	graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOpType, nodeAttribute                = 1, 2, 4, 5
	tensorDims, tensorDataType, tensorName, tensorRawData           = 1, 2, 8, 9

	attributeName, attributeInt, attributeType     = 1, 3, 20
	valueInfoName, valueInfoType, valueInfoDoc     = 1, 2, 3
	typeTensor, tensorTypeElement, tensorTypeShape = 1, 1, 2
	shapeDim, dimValue, dimParam                   = 1, 1, 2
	opsetVersion, entryKey, entryValue             = 2, 1, 2
)

// dataType is TensorProto.DataType.
type dataType int

const (
	floatType  dataType = 1
	int64Type  dataType = 7
	boolType   dataType = 9
	doubleType dataType = 11
)

// message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }

// encode returns the model that holds g, with pairs of keys and values as its metadata.
func (g *graph) encode(metadata ...[2]string) []byte {
	m := message{}.number(modelIRVersion, irVersion).text(modelProducerName, "vmsched").
		bytes(modelGraph, g.body.text(graphName, "policy")).
		bytes(modelOpsetImport, message{}.number(opsetVersion, opset))
	for _, entry := range metadata {
		m = m.bytes(modelMetadata, message{}.text(entryKey, entry[0]).text(entryValue, entry[1]))
	}
	return m
}

// attributes holds the integer attributes of an operator.
type attributes []struct {
	name  string
	value int
}

// node returns a NodeProto without its outputs.
func node(operator string, attributes attributes, inputs []value) message {
	const integer = 2 // AttributeProto.INT
	m := message{}.text(nodeOpType, operator)
	for _, input := range inputs {
		m = m.text(nodeInput, string(input))
	}
	for _, a := range attributes {
		m = m.bytes(nodeAttribute, message{}.text(attributeName, a.name).number(attributeInt, a.value).number(attributeType, integer))
	}
	return m
}

// tensor returns a TensorProto without its name.
func tensor(t dataType, raw []byte, shape []int) (m message) {
	for _, size := range shape {
		m = m.number(tensorDims, size)
	}
	return m.number(tensorDataType, int(t)).bytes(tensorRawData, raw)
}

// dimension has a fixed size, or else a name.
type dimension struct {
	size int
	name string
}

func valueInfo(name, doc string, t dataType, shape []dimension) message {
	var dims message
	for _, d := range shape {
		if d.name == "" {
			dims = dims.bytes(shapeDim, message{}.number(dimValue, d.size))
		} else {
			dims = dims.bytes(shapeDim, message{}.text(dimParam, d.name))
		}
	}
	tensorType := message{}.number(tensorTypeElement, int(t)).bytes(tensorTypeShape, dims)
	return message{}.text(valueInfoName, name).bytes(valueInfoType, message{}.bytes(typeTensor, tensorType)).text(valueInfoDoc, doc)
}
