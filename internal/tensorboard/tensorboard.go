// Package tensorboard encodes TensorBoard's event files: a [Header], then any number of [Event] records.
package tensorboard

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields of TensorFlow's Event, Summary and Summary.Value messages.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	eventSessionLog                                          = 7
	sessionStatus, statusStart                               = 1, 1 // a field of SessionLog, and its value
	summaryValue                                             = 1
	valueTag, valueSimple                                    = 1, 2
)

// Scalar is a point of the chart that Tag names.
type Scalar struct {
	Tag   string
	Value float64
}

// Header returns the records that begin a file. They make TensorBoard forget the earlier files of the
// directory: it does so at every start of a session but the first that it sees, so there are two.
func Header(at time.Time) []byte {
	started := protowire.AppendVarint(protowire.AppendTag(nil, sessionStatus, protowire.VarintType), statusStart)
	start := record(appendBytes(event(at, 0), eventSessionLog, started))
	return slices.Concat(record(appendBytes(event(at, 0), eventFileVersion, []byte("brain.Event:2"))), start, start)
}

// Event returns the record of some scalars at one step.
func Event(at time.Time, step int64, scalars ...Scalar) []byte {
	var summary []byte
	for _, s := range scalars {
		value := protowire.AppendTag(appendBytes(nil, valueTag, []byte(s.Tag)), valueSimple, protowire.Fixed32Type)
		summary = appendBytes(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(s.Value))))
	}
	return record(appendBytes(event(at, step), eventSummary, summary))
}

func event(at time.Time, step int64) []byte {
	message := protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type)
	message = protowire.AppendFixed64(message, math.Float64bits(float64(at.UnixMicro())/1e6))
	return protowire.AppendVarint(protowire.AppendTag(message, eventStep, protowire.VarintType), uint64(step))
}

func appendBytes(message []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), data)
}

// record frames a message as a TFRecord: its length and then its bytes, each with a checksum.
func record(message []byte) []byte {
	return appendChecked(appendChecked(nil, binary.LittleEndian.AppendUint64(nil, uint64(len(message)))), message)
}

func appendChecked(dst, data []byte) []byte {
	const maskDelta = 0xa282ead8
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(append(dst, data...), (sum>>15|sum<<17)+maskDelta)
}
