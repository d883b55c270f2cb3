package env

import (
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// stage is the PMs and the VMs of one episode. It does not change while that is played.
type stage struct {
	catalog *catalog
	elastic bool
	vms     []trace.VM
	leftOut []int // positions in vms, ascending

	// Where the rules have shuffled them: each VM's number in the trace, and each PM's in the layout.
	numbers []int32
	pms     []int

	// The VMs from first up to limit are played, and those from counted on are counted.
	first, counted, limit int
	end                   int  // no VM from here on is read
	open                  bool // the episode is meant to last until end
	cut                   bool // it is not, but end comes first
	lastArrival           trace.Time
}

// setStage works out what an episode plays.
func (e *Env) setStage(episode Episode) {
	s, st := e.sim, &e.stage
	*st = stage{catalog: s.catalog, vms: s.vms, leftOut: s.leftOut, first: episode.Start, counted: episode.Start, end: episode.End}
	e.episode = episode
	s.rules.stage(e, &e.episode, st)
	warmup := s.Traits.Warmup
	if episode.From != nil {
		st.first, st.counted, warmup = episode.From.next, max(st.counted, episode.From.next), 0
	}
	st.counted = min(st.playedAfter(st.counted, warmup), st.end)
	st.limit, st.cut = st.end, !st.open
	if requests := e.episode.Requests; requests > 0 && requests <= st.end {
		if last := st.playedAfter(st.counted, requests-1); last < st.end {
			st.limit, st.cut = last+1, false
		}
	}
	last := st.limit - 1
	for last > st.first && s.requests[st.vms[last].Flavor].leftOut {
		last--
	}
	st.lastArrival = st.vms[last].Arrival
}

// playedAfter returns the position of the VM that is played after n others, counting from the position from.
func (st *stage) playedAfter(from, n int) int {
	position := from + n
	for i, _ := slices.BinarySearch(st.leftOut, from); i < len(st.leftOut) && st.leftOut[i] <= position; i++ {
		position++
	}
	return position
}

// leftOutBetween returns the number of VMs that are left out from one position up to another.
func (st *stage) leftOutBetween(from, to int) int {
	first, _ := slices.BinarySearch(st.leftOut, from)
	end, _ := slices.BinarySearch(st.leftOut, to)
	return max(end-first, 0)
}

// Number returns the trace's number for a VM of the episode. They differ only where VMs are shuffled.
func (e *Env) Number(vm int) int {
	if e.stage.numbers == nil {
		return vm
	}
	return int(e.stage.numbers[vm])
}

// Listed returns the layout's number for a PM of the episode. They differ only where PMs are shuffled.
func (e *Env) Listed(pm int) int {
	if pm >= len(e.stage.pms) {
		return pm
	}
	return e.stage.pms[pm]
}

// Played returns the positions of the VMs that the episode plays, if nothing ends it sooner, and the
// first of them that counts.
func (e *Env) Played() (span trace.Span, counted int) {
	return trace.Span{Start: e.stage.first, End: e.stage.limit}, e.stage.counted
}
