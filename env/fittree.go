package env

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

const (
	fanout    = 8
	treeSizes = 64 // the bits of a word
)

// fitTree finds the first PM with room for a request in logarithmic amortised time.
//
// Each recently seen request size owns one bit. A leaf stands for a PM, and a clear bit anywhere
// means that no PM below has room for that size. Searches clear bits and releases set them again.
type fitTree struct {
	levels   [][]uint64 // from the leaves up to a single root
	sizes    []trace.Vector
	lastUsed [treeSizes]int
	searches int
}

func (t *fitTree) drop() { t.levels, t.sizes = t.levels[:0], t.sizes[:0] }

func (t *fitTree) reopen(pm int) {
	for _, level := range t.levels {
		level[pm] = math.MaxUint64
		pm /= fanout
	}
}

func (t *fitTree) first(c *Cluster, r *Request) int {
	if len(t.levels) == 0 {
		for n := c.PMs(); len(t.levels) == 0 || len(t.levels[len(t.levels)-1]) > 1; n = (n + fanout - 1) / fanout {
			t.levels = append(t.levels, slices.Repeat([]uint64{math.MaxUint64}, n))
		}
	}
	return t.search(c, r, t.bit(&r.Size), len(t.levels)-1, 0)
}

// bit returns the bit of a request size. A new size takes over from the least recently used one.
func (t *fitTree) bit(size *trace.Vector) uint64 {
	slot := slices.Index(t.sizes, *size)
	switch {
	case slot >= 0:
	case len(t.sizes) < treeSizes:
		slot, t.sizes = len(t.sizes), append(t.sizes, *size)
	default:
		slot = slices.Index(t.lastUsed[:], slices.Min(t.lastUsed[:]))
		t.inherit(slot, size)
	}
	t.searches++
	t.lastUsed[slot] = t.searches
	return 1 << slot
}

// inherit gives a slot to a new size, which may have room anywhere.
func (t *fitTree) inherit(slot int, size *trace.Vector) {
	t.sizes[slot] = *size
	for _, level := range t.levels {
		for i := range level {
			level[i] |= 1 << slot
		}
	}
}

func (t *fitTree) search(c *Cluster, r *Request, bit uint64, level, at int) int {
	if level == 0 {
		if action := c.scan(at*c.Nodes(), (at+1)*c.Nodes(), r); action >= 0 {
			return action
		}
	} else {
		below := t.levels[level-1]
		for child := at * fanout; child < min((at+1)*fanout, len(below)); child++ {
			if below[child]&bit == 0 {
				continue
			}
			if action := t.search(c, r, bit, level-1, child); action >= 0 {
				return action
			}
		}
	}
	t.levels[level][at] &^= bit
	return -1
}
