package features

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// shortlistPMs is the most PMs that a network without local features sees of a fleet.
//
// Such a network has learned to keep room for what may come, which in a fleet keeps PMs on, and its
// features describe a small cluster. So it is shown one: the PMs that are on and hold the request with the
// least CPU to spare. Only if there is none does it see those that are off.
const shortlistPMs = 5

// pool is the PMs that a network sees, added up.
type pool struct {
	free, capacity *trace.Vector
	pms            int
}

func wholePool(c *env.Cluster) pool { return pool{c.TotalFree(), c.TotalCapacity(), c.PMs()} }

// addShortlist appends the shortlist to e.distinct, the lowest PM first.
func (e *Encoder) addShortlist(o *env.Observation) pool {
	c, from := o.Cluster, len(e.distinct)
	if e.addTightest(o, true); len(e.distinct) == from {
		e.addTightest(o, false)
	}
	listed := e.distinct[from:]
	slices.SortFunc(listed, func(a, b env.Alike) int { return int(a.PM - b.PM) })
	sums := &e.shortlisted
	sums.free, sums.capacity = trace.Vector{}, trace.Vector{}
	for _, alike := range listed {
		for node := range c.Nodes() {
			sums.free.Add(c.Free(int(alike.PM)*c.Nodes() + node))
			sums.capacity.Add(c.Capacity(int(alike.PM)))
		}
	}
	return pool{&sums.free, &sums.capacity, len(listed)}
}

// addTightest appends the PMs with the least free CPU, among those that hold the request and are on, or off.
func (e *Encoder) addTightest(o *env.Observation, on bool) {
	c, from := o.Cluster, len(e.distinct)
	var spare [shortlistPMs + 1]trace.Quantity // of those listed, ascending
	for pm := range c.PMs() {
		free, listed := c.PMFree(pm, trace.CPU), len(e.distinct)-from
		if free < o.Request.Size[trace.CPU] || listed == shortlistPMs && free >= spare[listed-1] || c.On(pm) != on {
			continue
		}
		if first := pm * c.Nodes(); !o.Legal(first) && !o.Legal(c.Sibling(first)) {
			continue
		}
		at := listed
		for at > 0 && spare[at-1] > free {
			at--
		}
		copy(spare[at+1:], spare[at:])
		spare[at] = free
		e.distinct = slices.Insert(e.distinct, from+at, env.Alike{PM: int32(pm), Count: 1})
		e.distinct = e.distinct[:from+min(listed+1, shortlistPMs)]
	}
}
