package env

import (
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
		return c.nextFit(0, r)
	}
	// Which node is the first to have room is hard to predict, so they are all tested without a branch.
	var lacking uint64
	cpu, mem, free := r.need[trace.CPU], r.need[trace.Mem], c.free
	for i := range free {
		lacking = lacking>>1 | uint64((free[i][trace.CPU]-cpu)|(free[i][trace.Mem]-mem))&(1<<63)
	}
	roomy := ^lacking >> ((64 - len(free)) & 63)
	if r.Split {
		const firstNodes = 0x5555555555555555
		roomy &= roomy >> 1 & firstNodes
	}
	first := bits.TrailingZeros64(roomy)
	if first < len(free) && !r.constrained && !c.restricted {
		return first
	}
	return c.scan(first, len(free), r)
}

// nextFit returns the lowest action that is legal for r on a PM from the given one on, or -1.
func (c *Cluster) nextFit(pm int, r *Request) int {
	if len(c.pms) <= scannedPMs {
		return c.scan(pm*c.Nodes(), len(c.free), r)
	}
	return Attached(c, fitTreeKey{}, func() *fitTree { return new(fitTree) }).first(c, r, pm)
}

type fitTreeKey struct{}

const (
	fanoutBits = 3
	fanout     = 1 << fanoutBits
	treeKinds  = 64 // the bits of a word
)

// fitTree finds the first PM with room for a request in logarithmic amortised time.
//
// Each recently seen kind of request owns one bit. A leaf stands for a PM, and a clear bit anywhere
// means that no PM below takes that kind. Searches clear bits, and a change to a PM sets those of the
// kinds for which it has the CPU and the memory.
type fitTree struct {
	mu       sync.Mutex
	cursor   Cursor
	levels   [][]uint64 // from the leaves up to a single root
	kinds    []unique.Handle[kind]
	needs    []basicNeed // by kind
	lastUsed [treeKinds]int
	searches int
}

type basicNeed struct{ cpu, mem trace.Quantity }

// first returns the lowest legal action on a PM from the given one on, or -1.
func (t *fitTree) first(c *Cluster, r *Request, from int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.catchUp(c)
	bit := t.bit(r)
	if bit == 0 {
		return c.scan(from*c.Nodes(), len(c.free), r)
	}
	return t.search(c, r, bit, from)
}

func (t *fitTree) catchUp(c *Cluster) {
	if len(t.levels) == 0 || len(t.levels[0]) < c.PMs() {
		t.levels, t.cursor = t.levels[:0], Cursor{}
		leaves := 1 << bits.Len(uint(c.PMs()-1))
		for n := leaves; n > 1; n = (n + fanout - 1) / fanout {
			t.levels = append(t.levels, make([]uint64, max(n, fanout)))
		}
	}
	for pm := range c.Changed(&t.cursor) {
		own := &c.free[pm<<(c.shift&1)]
		other := &c.free[c.Sibling(pm<<(c.shift&1))]
		cpu, mem := max(own[trace.CPU], other[trace.CPU]), max(own[trace.Mem], other[trace.Mem])
		var lacking uint64
		for i := len(t.needs) - 1; i >= 0; i-- {
			lacking = lacking<<1 | uint64((cpu-t.needs[i].cpu)|(mem-t.needs[i].mem))>>63
		}
		t.levels[0][pm] = ^lacking
		for _, level := range t.levels[1:] {
			pm /= fanout
			level[pm] |= ^lacking
		}
	}
}

// bit returns the bit of a kind of request. A new kind takes over from one that has fallen out of use,
// or else gets none.
func (t *fitTree) bit(r *Request) uint64 {
	const outOfUse = 8 * treeKinds // searches
	t.searches++
	slot := slices.Index(t.kinds, r.kind)
	switch {
	case slot >= 0:
	case len(t.kinds) < treeKinds:
		slot = len(t.kinds)
		t.kinds, t.needs = append(t.kinds, r.kind), append(t.needs, basicNeed{})
		t.assign(slot, r)
	default:
		slot = slices.Index(t.lastUsed[:], slices.Min(t.lastUsed[:]))
		if t.searches-t.lastUsed[slot] < outOfUse {
			return 0
		}
		t.assign(slot, r)
	}
	t.lastUsed[slot] = t.searches
	return 1 << slot
}

// assign gives a slot to a new kind, which may have room anywhere.
func (t *fitTree) assign(slot int, r *Request) {
	t.kinds[slot], t.needs[slot] = r.kind, basicNeed{r.need[trace.CPU], r.need[trace.Mem]}
	for _, level := range t.levels {
		for i := range level {
			level[i] |= 1 << slot
		}
	}
}

// search walks the leaves from a PM on, and skips each part of the tree whose bit is clear.
func (t *fitTree) search(c *Cluster, r *Request, bit uint64, from int) int {
	top := len(t.levels) - 1
	level, at := 0, from
	if from == 0 {
		level = top
	}
	for at<<(fanoutBits*level) < c.PMs() {
		// The nodes with one parent are tested together, without a branch.
		var marked uint64
		siblings := t.levels[level][at&^(fanout-1):][:fanout]
		for i, word := range siblings {
			marked |= min(word&bit, 1) << i
		}
		ahead := marked >> (at % fanout)
		switch {
		case ahead == 0 && level == top:
			return -1
		case ahead == 0:
			level, at = level+1, at/fanout
			if marked == 0 {
				t.levels[level][at] &^= bit
			}
			at++
		case level > 0:
			level, at = level-1, (at+bits.TrailingZeros64(ahead))*fanout
		default:
			if at += bits.TrailingZeros64(ahead); at >= c.PMs() {
				return -1
			}
			if action := c.scan(at*c.Nodes(), (at+1)*c.Nodes(), r); action >= 0 {
				return action
			}
			t.levels[0][at] &^= bit
		}
	}
	return -1
}
