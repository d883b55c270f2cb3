package env

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// state is all that tells one PM, or one node, from another.
type state struct {
	cpu, mem trace.Quantity // free in total
	free     [2]trace.Vector
	machine  int32
}

func (s *state) compare(t *state) int {
	if s.cpu != t.cpu {
		return cmp.Compare(s.cpu, t.cpu)
	}
	if s.mem != t.mem {
		return cmp.Compare(s.mem, t.mem)
	}
	return cmp.Or(slices.Compare(s.free[0][:], t.free[0][:]), slices.Compare(s.free[1][:], t.free[1][:]), int(s.machine-t.machine))
}

// group is the PMs, or the nodes, that are in one state. Its members form a heap, lowest first.
type group struct {
	state
	members []int32
	seats   []seat // shared by all groups
}

// seat says where a PM or a node is.
type seat struct {
	group *group
	at    int
}

func (g *group) Len() int           { return len(g.members) }
func (g *group) Less(i, j int) bool { return g.members[i] < g.members[j] }
func (g *group) Swap(i, j int) {
	g.members[i], g.members[j] = g.members[j], g.members[i]
	g.seats[g.members[i]].at, g.seats[g.members[j]].at = i, j
}

// Push and Pop leave the members to their callers, since boxing one would allocate.
func (g *group) Push(any) {}
func (g *group) Pop() any { return nil }

// groups sorts the PMs, or the nodes, of a cluster into groups, and catches up with changes on demand.
type groups struct {
	sorted  []*group
	spare   []*group
	seats   []seat
	stale   []int32
	isStale []bool // by PM; empty until the first refresh
}

func (gs *groups) drop() {
	gs.spare = append(gs.spare, gs.sorted...)
	gs.sorted, gs.stale, gs.isStale = gs.sorted[:0], gs.stale[:0], gs.isStale[:0]
}

func (gs *groups) markStale(pm int) {
	if len(gs.isStale) > 0 && !gs.isStale[pm] {
		gs.isStale[pm] = true
		gs.stale = append(gs.stale, int32(pm))
	}
}

// refresh returns the groups as they are now. A PM counts as perPM members: itself, or its nodes.
func (gs *groups) refresh(c *Cluster, perPM int) []*group {
	if len(gs.isStale) == 0 {
		gs.build(c, perPM)
	}
	for _, stale := range gs.stale {
		pm := int(stale)
		gs.isStale[pm] = false
		nodes := c.Nodes() / perPM
		for member := pm * perPM; member < (pm+1)*perPM; member++ {
			s := state{machine: c.types[pm]}
			copy(s.free[:], c.free[member*nodes:][:nodes])
			s.cpu, s.mem = s.free[0][trace.CPU]+s.free[1][trace.CPU], s.free[0][trace.Mem]+s.free[1][trace.Mem]
			gs.move(member, &s)
		}
	}
	gs.stale = gs.stale[:0]
	return gs.sorted
}

func (gs *groups) build(c *Cluster, perPM int) {
	gs.seats, gs.isStale = make([]seat, c.PMs()*perPM), make([]bool, c.PMs())
	for pm := range c.PMs() {
		gs.markStale(pm)
	}
}

func (gs *groups) move(member int, to *state) {
	if from := gs.seats[member]; from.group != nil {
		if from.group.state == *to {
			return
		}
		gs.leave(from)
	}
	at, found := gs.find(to)
	if !found {
		gs.sorted = slices.Insert(gs.sorted, at, gs.newGroup(to))
	}
	g := gs.sorted[at]
	gs.seats[member] = seat{g, len(g.members)}
	g.members = append(g.members, int32(member))
	heap.Push(g, nil)
}

func (gs *groups) leave(from seat) {
	g := from.group
	heap.Remove(g, from.at)
	g.members = g.members[:len(g.members)-1]
	if len(g.members) == 0 {
		at, _ := gs.find(&g.state)
		gs.sorted = slices.Delete(gs.sorted, at, at+1)
		gs.spare = append(gs.spare, g)
	}
}

// find is slices.BinarySearchFunc, spelled out so that s stays on the stack.
func (gs *groups) find(s *state) (at int, found bool) {
	for end := len(gs.sorted); at < end; {
		middle := (at + end) / 2
		switch order := gs.sorted[middle].compare(s); {
		case order == 0:
			return middle, true
		case order < 0:
			at = middle + 1
		default:
			end = middle
		}
	}
	return at, false
}

func (gs *groups) newGroup(s *state) *group {
	if len(gs.spare) == 0 {
		gs.spare = append(gs.spare, new(group))
	}
	g := gs.spare[len(gs.spare)-1]
	gs.spare = gs.spare[:len(gs.spare)-1]
	*g = group{state: *s, members: g.members[:0], seats: gs.seats}
	return g
}
