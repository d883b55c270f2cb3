package env

import (
	"slices"
	"sync"

	"github.com/vmsched/vmsched/env/trace"
)

// Likeness lets a policy look at only one of the PMs that it cannot tell apart.
// It is safe for concurrent use, on any number of clusters.
type Likeness struct {
	// Key is equal for such PMs. It may depend only on the PM, with its VMs, and must tell apart at
	// least what Fingerprint does.
	Key func(c *Cluster, pm int) uint64
}

// Alike stands for the PMs that have one key.
type Alike struct {
	PM    int32 // the lowest of them; but if a limit bars the request there, the lowest where it does not
	Count int32
}

// AppendDistinct appends an entry for each key among c's PMs, in an order that depends only on the
// cluster as it stands. The request may be nil.
func (l *Likeness) AppendDistinct(dst []Alike, c *Cluster, r *Request) []Alike {
	limited := r != nil && r.Terms.Limit > 0
	if c.PMs() > scannedPMs {
		classes := Attached(c, l, func() *classes { return new(classes) })
		classes.mu.Lock()
		defer classes.mu.Unlock()
		classes.catchUp(c, l.Key)
		for _, class := range classes.members {
			at := len(class) - 1
			for limited && at > 0 && !c.withinLimit(int(class[at]), r) {
				at--
			}
			dst = append(dst, Alike{class[at], int32(len(class))})
		}
		return dst
	}
	var keys [scannedPMs]uint64
	start := len(dst)
	for pm := range c.PMs() {
		key, seen := l.Key(c, pm), len(dst)-start
		at := slices.Index(keys[:seen], key)
		if at < 0 {
			keys[seen] = key
			dst = append(dst, Alike{int32(pm), 1})
			continue
		}
		alike := &dst[start+at]
		alike.Count++
		if limited && !c.withinLimit(int(alike.PM), r) {
			alike.PM = int32(pm)
		}
	}
	return dst
}

// classes sorts the PMs of a cluster by their keys.
type classes struct {
	mu      sync.Mutex
	cursor  Cursor
	keys    []uint64  // the distinct ones, ascending
	members [][]int32 // by key: the PMs, highest first, since the lowest is the likeliest to leave
	keyOf   []uint64  // by PM
	spare   [][]int32
}

func (cs *classes) catchUp(c *Cluster, keyOf func(*Cluster, int) uint64) {
	known := len(cs.keyOf)
	for pm := range c.Changed(&cs.cursor) {
		if pm >= known {
			continue
		}
		if key := keyOf(c, pm); key != cs.keyOf[pm] {
			cs.leave(int32(pm))
			cs.join(int32(pm), key)
		}
	}
	cs.keyOf = append(cs.keyOf, make([]uint64, c.PMs()-known)...)
	for pm := c.PMs() - 1; pm >= known; pm-- {
		cs.join(int32(pm), keyOf(c, pm))
	}
}

func (cs *classes) join(pm int32, key uint64) {
	class, found := slices.BinarySearch(cs.keys, key)
	if !found {
		var empty []int32
		if last := len(cs.spare) - 1; last >= 0 {
			empty, cs.spare = cs.spare[last], cs.spare[:last]
		}
		cs.keys = slices.Insert(cs.keys, class, key)
		cs.members = slices.Insert(cs.members, class, empty)
	}
	cs.members[class] = slices.Insert(cs.members[class], cs.position(class, pm), pm)
	cs.keyOf[pm] = key
}

func (cs *classes) leave(pm int32) {
	class, _ := slices.BinarySearch(cs.keys, cs.keyOf[pm])
	at := cs.position(class, pm)
	cs.members[class] = slices.Delete(cs.members[class], at, at+1)
	if len(cs.members[class]) == 0 {
		cs.spare = append(cs.spare, cs.members[class])
		cs.keys = slices.Delete(cs.keys, class, class+1)
		cs.members = slices.Delete(cs.members, class, class+1)
	}
}

func (cs *classes) position(class int, pm int32) int {
	at, _ := slices.BinarySearchFunc(cs.members[class], pm, func(member, pm int32) int { return int(pm - member) })
	return at
}

// Fingerprint returns a 64-bit hash of a PM's type, of whether it is on, and of what is free on each of
// its nodes and cards. The order of a node's cards does not count.
func (c *Cluster) Fingerprint(pm int) uint64 {
	first := pm << (c.shift & 1)
	hash := 2*uint64(c.pms[pm].machine) + c.prints[first] + mix(c.prints[c.Sibling(first)])
	if c.On(pm) {
		hash++
	}
	if c.elastic.mirror && c.pms[pm].barred {
		return ^hash // it must not stand for a PM that is offered
	}
	return hash
}

// NodesAlike reports whether the same is free on the node that an action names as on its sibling.
func (c *Cluster) NodesAlike(action int) bool { return c.prints[action] == c.prints[c.Sibling(action)] }

// nodePrint works out the hash of a node. It is a sum, so that a placement can update it.
func (c *Cluster) nodePrint(action int) uint64 {
	hash := vectorPrint(&c.free[action])
	for _, free := range c.NodeCards(action) {
		hash += mix(uint64(free))
	}
	return hash
}

// vectorPrint is linear in v, and ignores GPUs.
func vectorPrint(v *trace.Vector) (hash uint64) {
	for r, amount := range v {
		if r != trace.GPU {
			hash += uint64(amount) * printWeights[r]
		}
	}
	return hash
}

var printWeights = func() (weights [trace.Resources]uint64) {
	for r := range weights {
		weights[r] = mix(uint64(r)+1) | 1
	}
	return weights
}()

// mix scrambles the bits of x.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x *= odd
	x = (x ^ x>>32) * odd
	return x ^ x>>29
}
