package view

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/vmsched/vmsched/internal/finite"
)

// packed is a gzipped array, which web/unpack.js reads. JSON adds base64.
type packed []byte

func packBytes(data []byte) packed {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // the level is valid
	_, _ = w.Write(data)                              // a buffer takes everything
	w.Close()
	return out.Bytes()
}

// packInts holds each value as a varint of its difference from the one before, which is mostly small.
func packInts[T ~int | ~int32 | ~int64](values []T) packed {
	data := make([]byte, 0, 2*len(values))
	var previous T
	for _, value := range values {
		data = binary.AppendVarint(data, int64(value)-int64(previous))
		previous = value
	}
	return packBytes(data)
}

func packFloats(values []float32) packed {
	data := make([]byte, 0, 4*len(values))
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
	}
	return packBytes(data)
}

// number is a float64 that JSON holds as null when it is not finite.
type number float64

var missing = number(math.NaN())

func (n number) MarshalJSON() ([]byte, error) {
	if !finite.Is(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// numbering gives distinct values the numbers from 0, in order of first use.
type numbering[T comparable] struct {
	values  []T
	numbers map[T]int
}

func (n *numbering[T]) of(value T) int {
	number, known := n.numbers[value]
	if !known {
		if n.numbers == nil {
			n.numbers = map[T]int{}
		}
		number = len(n.values)
		n.numbers[value] = number
		n.values = append(n.values, value)
	}
	return number
}
