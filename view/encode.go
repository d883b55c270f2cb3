package view

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"

	"github.com/vmsched/vmsched/internal/finite"
)

// packed is an array as web/episode.js unpacks it: little-endian and gzipped. JSON adds base64.
type packed []byte

func pack[T uint8 | int32 | float32 | float64](values []T) packed {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if err := binary.Write(w, binary.LittleEndian, values); err != nil {
		panic(err) // a buffer takes everything
	}
	w.Close()
	return out.Bytes()
}

// number is a float64 that JSON holds as null when it is not finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if !finite.Is(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
