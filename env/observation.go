package env

import (
	"iter"
	"slices"
	"sort"

	"github.com/vmsched/vmsched/env/trace"
)

// Policy chooses where a VM goes. Place returns a legal action of an observation that has one.
// It depends on nothing but the observation, changes nothing in it, and is safe for concurrent use.
type Policy interface {
	Place(o *Observation) int
}

// PolicyFunc makes a Policy of a function.
type PolicyFunc func(o *Observation) int

// Place calls f.
func (f PolicyFunc) Place(o *Observation) int { return f(o) }

// BatchPolicy is a Policy that is quicker when it makes many decisions at once.
type BatchPolicy interface {
	Policy
	// PlaceAll sets each action to what Place returns for the matching observation.
	PlaceAll(actions []int, observations []*Observation)
}

// Scorer is a Policy that can show its preferences.
type Scorer interface {
	Policy
	// Scores sets one score for each action: higher is better, and an illegal action gets -Inf.
	Scores(dst []float64, o *Observation)
}

// Observation is all that a policy knows when it places a VM.
type Observation struct {
	Cluster *Cluster
	Request Request
	Placed  int // VMs placed so far in the episode
	first   int
}

// Observe returns the observation for a VM of the given size. It holds until c changes.
func (c *Cluster) Observe(size trace.Vector) *Observation {
	o := &Observation{Cluster: c, Request: c.layout.Request(size)}
	o.first = c.firstFit(&o.Request)
	return o
}

// FirstLegal returns the lowest legal action, or -1 if the VM fits nowhere.
func (o *Observation) FirstLegal() int { return o.first }

// Legal reports whether the VM fits at action.
func (o *Observation) Legal(action int) bool { return o.Cluster.Fits(action, &o.Request) }

// AppendMask appends, for each action, whether it is legal.
func (o *Observation) AppendMask(dst []bool) []bool {
	for action := range o.Cluster.Actions() {
		dst = append(dst, o.Legal(action))
	}
	return dst
}

// Candidates yields legal actions in no set order. On a large cluster it leaves out the PMs that
// are of the same type, and in the same state, as a lower one.
func (o *Observation) Candidates() iter.Seq[int] {
	return func(yield func(int) bool) {
		c := o.Cluster
		if c.PMs() <= scannedPMs {
			for action := max(o.first, 0); action < c.Actions(); action++ {
				if o.Legal(action) && !yield(action) {
					return
				}
			}
			return
		}
		for _, g := range c.index.sorted(c, false) {
			first := int(g.members[0]) * c.Nodes()
			for action := first; action < first+c.Nodes(); action++ {
				if o.Legal(action) && !yield(action) {
					return
				}
			}
		}
	}
}

// Tightest is like Candidates, but may also leave out any action that has more free CPU, or as much
// CPU and more free memory, than another legal one. For a split VM both nodes count.
func (o *Observation) Tightest() iter.Seq[int] {
	return func(yield func(int) bool) {
		c := o.Cluster
		if c.PMs() <= scannedPMs {
			o.Candidates()(yield)
			return
		}
		sorted, stride := c.index.sorted(c, !o.Request.Split), 1
		if o.Request.Split {
			stride = 2
		}
		from := sort.Search(len(sorted), func(i int) bool { return sorted[i].cpu >= o.Request.Size[trace.CPU] })
		var tightest *group
		for _, g := range sorted[from:] {
			if tightest != nil && (g.cpu != tightest.cpu || g.mem != tightest.mem) {
				return
			}
			if g.free[0].Holds(&o.Request.PerNode) && g.free[stride-1].Holds(&o.Request.PerNode) {
				if tightest = g; !yield(int(g.members[0]) * stride) {
					return
				}
			}
		}
	}
}

// Alike stands for the PMs that are of one type and in one state.
type Alike struct{ PM, Count int32 } // the lowest of them, and how many there are

// AppendDistinct appends one entry for each kind of PM in c, in no set order.
func (c *Cluster) AppendDistinct(dst []Alike) []Alike {
	if c.PMs() > scannedPMs {
		for _, g := range c.index.sorted(c, false) {
			dst = append(dst, Alike{g.members[0], int32(len(g.members))})
		}
		return dst
	}
	start := len(dst)
	for pm := range c.PMs() {
		at := start
		for at < len(dst) && !c.alike(int(dst[at].PM), pm) {
			at++
		}
		if at == len(dst) {
			dst = append(dst, Alike{PM: int32(pm)})
		}
		dst[at].Count++
	}
	return dst
}

func (c *Cluster) alike(p, q int) bool {
	a, b := p*c.Nodes(), q*c.Nodes()
	return c.free[a].Equal(&c.free[b]) && c.free[c.Sibling(a)].Equal(&c.free[c.Sibling(b)]) && c.types[p] == c.types[q]
}

// Sorted is a view of a cluster for flat networks: its PMs by free CPU, then free memory, then index.
type Sorted struct {
	Order []int // the physical index of each PM of the view
	nodes int
	keys  []sortKey
}

type sortKey struct {
	cpu, mem trace.Quantity
	pm       int
}

func (k sortKey) compare(l sortKey) int {
	if k.cpu != l.cpu {
		return int(k.cpu - l.cpu)
	}
	if k.mem != l.mem {
		return int(k.mem - l.mem)
	}
	return k.pm - l.pm
}

// Sort makes s the view of c.
func (s *Sorted) Sort(c *Cluster) { s.SortAfter(c, -1, nil) }

// SortAfter orders the PMs as if r were placed at action, or as they stand if action is negative.
func (s *Sorted) SortAfter(c *Cluster, action int, r *Request) {
	s.nodes, s.keys, s.Order = c.Nodes(), s.keys[:0], s.Order[:0]
	for pm := range c.PMs() {
		s.keys = append(s.keys, sortKey{c.PMFree(pm, trace.CPU), c.PMFree(pm, trace.Mem), pm})
	}
	if action >= 0 {
		s.keys[c.PM(action)].cpu -= r.Size[trace.CPU]
		s.keys[c.PM(action)].mem -= r.Size[trace.Mem]
	}
	slices.SortFunc(s.keys, sortKey.compare)
	for _, key := range s.keys {
		s.Order = append(s.Order, key.pm)
	}
}

// Physical returns the cluster's action for an action of the view.
func (s *Sorted) Physical(action int) int {
	if s.nodes == 1 {
		return s.Order[action]
	}
	return 2*s.Order[action/2] + action&1
}
