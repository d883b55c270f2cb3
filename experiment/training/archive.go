package training

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"

	"github.com/vmsched/vmsched/internal/safetensors"
)

// archive is the agents.Archive of a checkpoint: a tensor of bytes for each value.
type archive struct {
	tensors   map[string]safetensors.Tensor
	restoring bool
	err       error
}

func (a *archive) Restoring() bool { return a.restoring }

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
	if _, taken := a.tensors[name]; taken {
		return errors.New("the name is used twice")
	}
	// encoding/binary is much quicker on a slice than on a pointer to one.
	if v := reflect.ValueOf(value).Elem(); v.Kind() == reflect.Slice {
		value = v.Interface()
	}
	data, err := binary.Append(nil, binary.LittleEndian, value)
	a.tensors[name] = safetensors.Bytes(data)
	return err
}

func (a *archive) get(name string, value any) error {
	tensor, found := a.tensors[name]
	if !found {
		return errors.New("missing")
	}
	if v := reflect.ValueOf(value).Elem(); v.Kind() == reflect.Slice {
		n := len(tensor.Data) / max(binary.Size(reflect.New(v.Type().Elem()).Interface()), 1)
		v.SetLen(0)
		v.Grow(n)
		v.SetLen(n)
		value = v.Interface()
	}
	if size := binary.Size(value); size != len(tensor.Data) {
		return fmt.Errorf("%d bytes in place of %d", len(tensor.Data), size)
	}
	_, err := binary.Decode(tensor.Data, binary.LittleEndian, value)
	return err
}
