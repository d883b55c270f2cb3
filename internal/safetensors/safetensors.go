// Package safetensors reads and writes the safetensors format: a JSON header, then raw tensors.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// File is the content of a safetensors file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// Tensor is an array of little-endian values.
type Tensor struct {
	DType string // F32 or U8
	Shape []int
	Data  []byte
}

var elementSizes = map[string]int{"F32": 4, "U8": 1}

// Floats returns a tensor of float32 values.
func Floats(values []float32, shape ...int) Tensor {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // a slice of numbers always encodes
	return Tensor{"F32", shape, data}
}

// Bytes returns a tensor of bytes.
func Bytes(data []byte) Tensor { return Tensor{"U8", []int{len(data)}, data} }

// CopyFloats copies a float32 tensor of the given shape into dst.
func (t Tensor) CopyFloats(dst []float32, shape ...int) error {
	if t.DType != "F32" || !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("want F32 of shape %v, found %q of shape %v", shape, t.DType, t.Shape)
	}
	_, err := binary.Decode(t.Data, binary.LittleEndian, dst)
	return err
}

const metadataKey = "__metadata__"

type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Encode returns the file's bytes, which depend on its content alone.
func (f File) Encode() []byte {
	header, size := map[string]any{}, 0
	if len(f.Metadata) > 0 {
		header[metadataKey] = f.Metadata
	}
	parts := [][]byte{nil, nil}
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		t := f.Tensors[name]
		header[name] = entry{t.DType, t.Shape, [2]int{size, size + len(t.Data)}}
		parts, size = append(parts, t.Data), size+len(t.Data)
	}
	text, _ := json.Marshal(header) // strings and integers always encode
	parts[1] = append(text, bytes.Repeat([]byte{' '}, -len(text)&7)...)
	parts[0] = binary.LittleEndian.AppendUint64(nil, uint64(len(parts[1])))
	return slices.Concat(parts...)
}

// The reasons why Decode fails.
var (
	ErrForeign   = errors.New("not a safetensors file")
	ErrTruncated = errors.New("the file is cut short")
)

// Decode parses a file. The tensors share data's memory.
func Decode(data []byte) (File, error) {
	const maxHeader = 100 << 20 // the format's own limit
	if len(data) < 9 {
		return File{}, ErrTruncated
	}
	size := binary.LittleEndian.Uint64(data)
	if data = data[8:]; size > maxHeader || data[0] != '{' {
		return File{}, ErrForeign
	}
	if size > uint64(len(data)) {
		return File{}, ErrTruncated
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(data[:size], &header); err != nil {
		return File{}, fmt.Errorf("%w: %w", ErrForeign, err)
	}
	f := File{Tensors: map[string]Tensor{}}
	for name, raw := range header {
		var err error
		if name == metadataKey {
			err = json.Unmarshal(raw, &f.Metadata)
		} else {
			f.Tensors[name], err = decodeTensor(raw, data[size:])
		}
		if errors.Is(err, ErrTruncated) {
			return File{}, err
		} else if err != nil {
			return File{}, fmt.Errorf("entry %q: %w", name, err)
		}
	}
	return f, nil
}

func decodeTensor(raw json.RawMessage, body []byte) (Tensor, error) {
	var e entry
	if err := json.Unmarshal(raw, &e); err != nil {
		return Tensor{}, err
	}
	from, to := e.Offsets[0], e.Offsets[1]
	if to > len(body) {
		return Tensor{}, ErrTruncated
	}
	size, known := elementSizes[e.DType]
	expected := float64(size)
	for _, n := range e.Shape {
		expected *= float64(n)
	}
	if from < 0 || from > to || known && expected != float64(to-from) {
		return Tensor{}, errors.New("its shape and its place in the file disagree")
	}
	return Tensor{e.DType, e.Shape, body[from:to]}, nil
}
