package training

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"

	"github.com/klauspost/compress/zstd"

	"github.com/vmsched/vmsched/internal/safetensors"
)

// archive is the agents.Archive of a checkpoint: a tensor of bytes for each value. A large one,
// such as a replay buffer, is compressed and has a suffix on its name.
type archive struct {
	tensors   map[string]safetensors.Tensor
	restoring bool
	err       error
}

const (
	compressedSuffix = ".zst"
	leastCompressed  = 1 << 12 // bytes
)

// Neither constructor fails with these options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
)

func (a *archive) Restoring() bool { return a.restoring }

func (a *archive) Lacks(name string) bool {
	return a.restoring && !a.has("learner."+name)
}

func (a *archive) has(name string) bool {
	_, plain := a.tensors[name]
	_, compressed := a.tensors[name+compressedSuffix]
	return plain || compressed
}

func (a *archive) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *archive) Sync(name string, value any) {
	sync := a.put
	if a.restoring {
		sync = a.get
	}
	if err := sync("learner."+name, value); err != nil {
		a.Fail(fmt.Errorf("the learner's %s: %w", name, err))
	}
}

func (a *archive) put(name string, value any) error {
	if a.has(name) {
		return errors.New("the name is used twice")
	}
	// encoding/binary is much quicker on a slice than on a pointer to one.
	v := reflect.ValueOf(value).Elem()
	if v.Kind() == reflect.Slice {
		value = v.Interface()
	}
	if v.Kind() != reflect.Slice || binary.Size(value) < leastCompressed {
		data, err := binary.Append(nil, binary.LittleEndian, value)
		a.tensors[name] = safetensors.Bytes(data)
		return err
	}
	// A piece at a time, so that saving needs no second copy of a buffer.
	const piece = 1 << 18 // elements
	var plain, compressed []byte
	for from := 0; from < v.Len(); from += piece {
		var err error
		plain, err = binary.Append(plain[:0], binary.LittleEndian, v.Slice(from, min(from+piece, v.Len())).Interface())
		if err != nil {
			return err
		}
		compressed = compressor.EncodeAll(plain, compressed)
	}
	a.tensors[name+compressedSuffix] = safetensors.Bytes(compressed)
	return nil
}

// bytes returns what put encoded under a name.
func (a *archive) bytes(name string) ([]byte, error) {
	if tensor, found := a.tensors[name]; found {
		return tensor.Data, nil
	}
	if tensor, found := a.tensors[name+compressedSuffix]; found {
		return decompressor.DecodeAll(tensor.Data, nil)
	}
	return nil, errors.New("missing")
}

func (a *archive) get(name string, value any) error {
	data, err := a.bytes(name)
	if err != nil {
		return err
	}
	if v := reflect.ValueOf(value).Elem(); v.Kind() == reflect.Slice {
		n := len(data) / max(binary.Size(reflect.New(v.Type().Elem()).Interface()), 1)
		v.SetLen(0)
		v.Grow(n)
		v.SetLen(n)
		value = v.Interface()
	}
	if size := binary.Size(value); size != len(data) {
		return fmt.Errorf("%d bytes in place of %d", len(data), size)
	}
	_, err = binary.Decode(data, binary.LittleEndian, value)
	return err
}
