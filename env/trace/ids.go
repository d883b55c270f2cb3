package trace

import (
	"bytes"
	"hash/maphash"
	"math"
	"strconv"
)

// ID returns the id that the trace's file gives to a VM, or else the VM's number.
func (t *Trace) ID(vm int) string { return string(t.appendID(nil, vm)) }

func (t *Trace) appendID(dst []byte, vm int) []byte {
	if len(t.ids.ends) == 0 {
		return strconv.AppendInt(dst, int64(vm), 10)
	}
	return append(dst, t.ids.at(vm)...)
}

// maxLabelBytes is the most text that labels can index.
const maxLabelBytes = math.MaxUint32

// labels is a list of strings, packed end to end.
type labels struct {
	text []byte
	ends []uint32
}

func (l *labels) at(i int) []byte {
	if i == 0 {
		return l.text[:l.ends[0]]
	}
	return l.text[l.ends[i-1]:l.ends[i]]
}

// end closes the label that has been appended to l.text.
func (l *labels) end() { l.ends = append(l.ends, uint32(len(l.text))) }

// pick returns the labels at the given positions.
func (l *labels) pick(positions []int32) labels {
	if len(l.ends) == 0 {
		return labels{}
	}
	picked := labels{make([]byte, 0, (len(l.text)/len(l.ends)+1)*len(positions)), make([]uint32, 0, len(positions))}
	for _, i := range positions {
		picked.text = append(picked.text, l.at(int(i))...)
		picked.end()
	}
	return picked
}

// ascending reports whether the labels rise as serial numbers do, which shows cheaply that none repeats.
func (l *labels) ascending() bool {
	for i := 1; i < len(l.ends); i++ {
		if a, b := l.at(i-1), l.at(i); len(a) > len(b) || len(a) == len(b) && bytes.Compare(a, b) >= 0 {
			return false
		}
	}
	return true
}

// firstUses returns, for each label, the position of the first one equal to it.
// A map would take several times the memory and the time.
func (l *labels) firstUses() []int32 {
	first := make([]int32, len(l.ends))
	// Hashing comes first so that the cache misses of the second loop overlap.
	seed := maphash.MakeSeed()
	for i := range first {
		first[i] = int32(maphash.Bytes(seed, l.at(i)))
	}
	type slot struct{ hash, place int32 } // place is counted from 1
	table := make([]slot, len(first)*3/2+1)
	for i, hash := range first {
		s := int(uint64(uint32(hash)) * uint64(len(table)) >> 32)
		for table[s].place != 0 && (table[s].hash != hash || !bytes.Equal(l.at(int(table[s].place-1)), l.at(i))) {
			if s++; s == len(table) {
				s = 0
			}
		}
		if table[s].place == 0 {
			table[s] = slot{hash, int32(i + 1)}
		}
		first[i] = table[s].place - 1
	}
	return first
}
