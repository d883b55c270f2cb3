package trace

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// Digest returns a hash of all that a simulation can depend on: sizes, times since the first
// arrival, the order of events and the splits. Names, ids and the form of the file do not count.
func (t *Trace) Digest() string {
	hash := sha256.New()
	sizes := make([][]Quantity, len(t.Flavors))
	for f := range sizes {
		sizes[f] = t.Flavors[f][:Extra+len(t.Extras)]
	}
	buffer := fmt.Appendf(make([]byte, 0, 1<<16), "%d %d\n", sizes, t.Splits())
	for i, created := range t.Events {
		vm := &t.VMs[i]
		at, flavor := vm.Release, int32(noFlavor)
		if created {
			at, flavor = vm.Arrival, vm.Flavor
		}
		buffer = binary.LittleEndian.AppendUint64(buffer, uint64(i)<<32|uint64(uint32(flavor)))
		buffer = binary.LittleEndian.AppendUint64(buffer, uint64(at-t.VMs[0].Arrival))
		if created && vm.Terms != 0 {
			buffer = fmt.Appendf(buffer, "%#v", t.Terms[vm.Terms])
		}
		if len(buffer) > 1<<15 {
			hash.Write(buffer)
			buffer = buffer[:0]
		}
	}
	hash.Write(buffer)
	return hex.EncodeToString(hash.Sum(nil))
}

// fields is Trace without its methods, which gob would call.
type fields Trace

// wire is a whole Trace in exported fields.
type wire struct {
	Fields *fields
	IDText []byte
	IDEnds []uint32
	Splits Splits
}

// MarshalBinary encodes all of t, for another process of the same program version. CSV would lose
// its name, its notes and the splits of an Overlay.
func (t *Trace) MarshalBinary() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(wire{(*fields)(t), t.ids.text, t.ids.ends, t.splits})
	return out.Bytes(), err
}

// UnmarshalBinary decodes what MarshalBinary wrote. It refuses data that is not a consistent trace.
func (t *Trace) UnmarshalBinary(data []byte) error {
	var decoded Trace
	w := wire{Fields: (*fields)(&decoded)}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&w); err != nil {
		return fmt.Errorf("damaged trace: %w", err)
	}
	decoded.ids, decoded.splits = labels{w.IDText, w.IDEnds}, w.Splits
	if !decoded.consistent() {
		return errors.New("damaged trace: its parts do not agree")
	}
	*t = decoded
	return nil
}

// consistent reports whether every index in t is in range and its events are in order.
func (t *Trace) consistent() bool {
	n, s, ends := len(t.VMs), t.Splits(), t.ids.ends
	if s != (Splits{Span{0, s.Train.End}, Span{s.Train.End, s.Test.Start}, Span{s.Test.Start, n}}) ||
		min(s.Train.Len(), s.Validation.Len(), s.Test.Len()) < 0 {
		return false
	}
	if len(ends) > 0 && (len(ends) != n || !slices.IsSorted(ends) || int(ends[n-1]) != len(t.ids.text)) {
		return false
	}
	released, deleted := int32(0), 0
	for _, vm := range t.VMs {
		if uint(vm.Flavor) >= uint(len(t.Flavors)) || uint(vm.Terms) >= uint(len(t.Terms)) || vm.Released < released || int(vm.Released) > len(t.Releases) {
			return false
		}
		if released = vm.Released; vm.Release != Never {
			deleted++
		}
	}
	running, now := make([]bool, n), -Never
	for i, created := range t.Events {
		if uint(i) >= uint(n) || running[i] == created {
			return false
		}
		at := t.VMs[i].Release
		if created {
			at = t.VMs[i].Arrival
		}
		if at < now || at == Never {
			return false
		}
		running[i], now = created, at
	}
	return deleted == len(t.Releases)
}
