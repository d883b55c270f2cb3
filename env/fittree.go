package env

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"unique"

	"github.com/vmsched/vmsched/env/trace"
)

// scannedPMs is the size up to which looking at every PM is quicker than keeping an index.
const scannedPMs = 24

// firstFit returns the lowest action that is legal for r, or -1.
func (c *Cluster) firstFit(r *Request) int {
	if len(c.pms) > scannedPMs {
		return Attached(c, fitTreeKey{}, func() *fitTree { return new(fitTree) }).first(c, r)
	}
	// Which node is the first to have room is hard to predict, so they are all tested without a branch.
	var lacking uint64
	cpu, mem := r.need[trace.CPU], r.need[trace.Mem]
	for i := len(c.free) - 1; i >= 0; i-- {
		lacking = lacking<<1 | uint64((c.free[i][trace.CPU]-cpu)|(c.free[i][trace.Mem]-mem))>>63
	}
	first := bits.TrailingZeros64(^lacking)
	if first < len(c.free) && !r.Split && !r.constrained && !c.restricted {
		return first
	}
	return c.scan(first, len(c.free), r)
}

type fitTreeKey struct{}

const (
	fanout    = 8
	treeKinds = 64 // the bits of a word
)

// fitTree finds the first PM with room for a request in logarithmic amortised time.
//
// Each recently seen kind of request owns one bit. A leaf stands for a PM, and a clear bit anywhere
// means that no PM below takes that kind. Searches clear bits, and changes to a PM set them again.
type fitTree struct {
	mu       sync.Mutex
	cursor   Cursor
	levels   [][]uint64 // from the leaves up to a single root
	kinds    []unique.Handle[kind]
	lastUsed [treeKinds]int
	searches int
}

func (t *fitTree) first(c *Cluster, r *Request) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.levels) == 0 || len(t.levels[0]) != c.PMs() {
		t.levels = t.levels[:0]
		for n := c.PMs(); len(t.levels) == 0 || len(t.levels[len(t.levels)-1]) > 1; n = (n + fanout - 1) / fanout {
			t.levels = append(t.levels, slices.Repeat([]uint64{math.MaxUint64}, n))
		}
	}
	for pm := range c.Changed(&t.cursor) {
		for _, level := range t.levels {
			level[pm] = math.MaxUint64
			pm /= fanout
		}
	}
	if bit := t.bit(r.kind); bit != 0 {
		return t.search(c, r, bit, len(t.levels)-1, 0)
	}
	return c.scan(0, len(c.free), r)
}

// bit returns the bit of a kind of request. A new kind takes over from one that has fallen out of use,
// or else gets none.
func (t *fitTree) bit(k unique.Handle[kind]) uint64 {
	const outOfUse = 8 * treeKinds // searches
	t.searches++
	slot := slices.Index(t.kinds, k)
	switch {
	case slot >= 0:
	case len(t.kinds) < treeKinds:
		slot = len(t.kinds)
		t.kinds = append(t.kinds, k)
	default:
		slot = slices.Index(t.lastUsed[:], slices.Min(t.lastUsed[:]))
		if t.searches-t.lastUsed[slot] < outOfUse {
			return 0
		}
		t.inherit(slot, k)
	}
	t.lastUsed[slot] = t.searches
	return 1 << slot
}

// inherit gives a slot to a new kind, which may have room anywhere.
func (t *fitTree) inherit(slot int, k unique.Handle[kind]) {
	t.kinds[slot] = k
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
