package env

import (
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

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
	if len(s.keys) <= countedPMs {
		s.rank()
		return
	}
	slices.SortFunc(s.keys, sortKey.compare)
	for _, key := range s.keys {
		s.Order = append(s.Order, key.pm)
	}
}

// countedPMs is how many PMs are quicker to rank than to sort, whose branches are hard to foresee.
const countedPMs = 16

// rank sets Order by counting, for each PM, those that come before it.
func (s *Sorted) rank() {
	var places [countedPMs]int
	for pm, key := range s.keys {
		place := pm
		for i, earlier := range s.keys[:pm] {
			// A shift by 63 gives -1 for a negative number, and 0 for any other.
			lessMem := (key.mem - earlier.mem) >> 63
			overtakes := -int((key.cpu - earlier.cpu + lessMem) >> 63)
			place -= overtakes
			places[i] += overtakes
		}
		places[pm] = place
	}
	s.Order = slices.Grow(s.Order, len(s.keys))[:len(s.keys)]
	for pm := range s.keys {
		s.Order[places[pm]] = pm
	}
}

// Physical returns the cluster's action for an action of the view.
func (s *Sorted) Physical(action int) int {
	if s.nodes == 1 {
		return s.Order[action]
	}
	return 2*s.Order[action/2] + action&1
}
