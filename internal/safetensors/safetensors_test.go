package safetensors

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"testing"
)

func raw(header, body string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+body...)
}

var sample = File{
	Metadata: map[string]string{"k": "é"},
	Tensors:  map[string]Tensor{"b": Bytes([]byte("xyz")), "a": Floats([]float32{1, -2}, 2, 1)},
}

func TestEncodeFollowsTheFormat(t *testing.T) {
	want := raw(`{"__metadata__":{"k":"é"},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},`+
		`"b":{"dtype":"U8","shape":[3],"data_offsets":[8,11]}} `, "\x00\x00\x80\x3f\x00\x00\x00\xc0xyz")
	if got := sample.Encode(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDecodeReversesEncode(t *testing.T) {
	got, err := Decode(sample.Encode())
	if err != nil || !reflect.DeepEqual(got, sample) {
		t.Fatalf("got %v, %v", got, err)
	}
	values := make([]float32, 2)
	if err := got.Tensors["a"].CopyFloats(values, 2, 1); err != nil || !slices.Equal(values, []float32{1, -2}) {
		t.Errorf("got %v, %v", values, err)
	}
	if got.Tensors["a"].CopyFloats(values, 1, 2) == nil || got.Tensors["b"].CopyFloats(values, 3) == nil {
		t.Error("a tensor of another shape or type was copied")
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	data := sample.Encode()
	for size := range data {
		if _, err := Decode(data[:size]); !errors.Is(err, ErrTruncated) {
			t.Errorf("%d of %d bytes: got the error %v", size, len(data), err)
		}
	}
}

func TestOtherFilesAreForeign(t *testing.T) {
	for _, data := range [][]byte{[]byte(`{"some": "json"}`), []byte("vmid,cpu,memory\n"), raw("[1]", ""), raw("{oops", "")} {
		if _, err := Decode(data); !errors.Is(err, ErrForeign) {
			t.Errorf("%q: got the error %v", data, err)
		}
	}
}

func TestInconsistentEntryIsRefused(t *testing.T) {
	for _, entry := range []string{
		`{"dtype":"F32","shape":[2],"data_offsets":[0,4]}`,
		`{"dtype":"F32","shape":[1],"data_offsets":[-4,0]}`,
		`{"dtype":"F32","shape":[-1],"data_offsets":[4,0]}`,
		`{"dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[0,0]}`,
		`{"dtype":"F64","shape":[1],"data_offsets":[0,8]}`,
		`7`,
	} {
		if _, err := Decode(raw(`{"a":`+entry+`}`, "1234")); err == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}
