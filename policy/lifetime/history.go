package lifetime

import (
	"maps"
	"math"
	"math/bits"

	"github.com/vmsched/vmsched/env/trace"
)

// identity holds hashes of what a VM is. Its series is the VMs of the same flavour and group.
type identity struct{ flavor, group, series uint64 }

// mix adds a number to a hash. Stored models depend on it.
func mix(hash, x uint64) uint64 {
	hash = (hash ^ x) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29
}

func identify(size *trace.Vector, group string) (id identity) {
	for _, amount := range size {
		id.flavor = mix(id.flavor+1, uint64(amount))
	}
	for i := range len(group) {
		id.group = mix(id.group+1, uint64(group[i]))
	}
	id.series = mix(id.flavor, id.group)
	return id
}

// batchGap is the longest time between two VMs of a batch.
const batchGap = 10 * trace.Second

// batch is VMs of one series that arrive one after another. They tend to leave together.
type batch struct {
	identity
	latest trace.Time
	size   int
}

func (b *batch) takes(id identity, now trace.Time) bool {
	return b.size > 0 && b.series == id.series && now-b.latest <= batchGap
}

// remembered is the number of a series' latest VMs whose fates are kept.
const remembered = 64

// series is the recent past of the VMs of one flavour and group.
type series struct {
	count    int
	arrivals [remembered]trace.Time // by number, wrapped round
	running  uint64                 // a bit for each, the latest lowest
	burst    float64                // the arrivals of the last few minutes, as of the latest
	lived    float64                // a moving mean of log2(seconds), over those that have left
}

// since returns the time since the nth latest arrival, or a very long time if there was none.
func (s *series) since(n int, now trace.Time) trace.Time {
	if s.count < n {
		return 10_000 * day
	}
	return now - s.arrivals[(s.count-n)%remembered]
}

func (s *series) burstAt(now trace.Time) float64 {
	if gap := s.since(1, now); gap > 0 {
		return s.burst * math.Exp(-float64(gap)/float64(2*minute))
	}
	return s.burst
}

// history is the recent past of a cluster, as far as it tells of the next VM's lifetime.
type history struct {
	series  map[uint64]*series
	sweepAt int      // the number of series at which the stale ones are next dropped
	batches [3]batch // the latest first
}

// circumstances holds the rows of the regression that apply to a VM.
type circumstances [13]uint16

var noSeries series

// octave returns about log2(n), and 0 for 0.
func octave[T int | trace.Time](n T) uint64 { return uint64(bits.Len64(uint64(max(n, 0)))) }

// describe returns the circumstances of a VM that arrives now, and how many of its batch came before it.
func (h *history) describe(id identity, now trace.Time) (c circumstances, place int) {
	s, earlier := h.series[id.series], h.batches[:2]
	if s == nil {
		s = &noSeries
	}
	if h.batches[0].takes(id, now) {
		place, earlier = h.batches[0].size, h.batches[1:]
	}
	rank := octave(place)
	for i, value := range [len(c)][3]uint64{
		{},
		{id.flavor},
		{id.series},
		{id.flavor, octave(place * place)},
		{id.flavor, octave(int(s.burstAt(now)))},
		{id.flavor, earlier[0].flavor, min(rank, 3)},
		{id.flavor, mix(earlier[0].flavor, earlier[1].flavor+1), 3*octave(earlier[0].size-1) + min(rank, 2)},
		{id.flavor, uint64(bits.OnesCount8(uint8(s.running)) / 2), octave(s.since(8, now)/trace.Second) / 2},
		{id.flavor, uint64(bits.OnesCount64(s.running) / 8), octave(s.since(remembered, now) / trace.Second)},
		{id.flavor, uint64(s.lived)},
		{id.flavor, uint64(now % hour / (5 * minute)), rank / 2},
		{id.flavor, uint64(now % day / (2 * hour)), min(rank/2, 2)},
		{id.group, uint64(now % day / (3 * hour))},
	} {
		hash := mix(mix(mix(uint64(i+1), value[0]), value[1]), value[2])
		c[i] = uint16(hash >> (64 - rowBits))
	}
	return c, place
}

// arrive records a VM, and returns its number in its series.
func (h *history) arrive(id identity, now trace.Time) (number int) {
	if !h.batches[0].takes(id, now) {
		h.batches = [...]batch{{identity: id}, h.batches[0], h.batches[1]}
	}
	h.batches[0].latest = now
	h.batches[0].size++

	s := h.series[id.series]
	if s == nil {
		h.dropStale(now)
		s = new(series)
		h.series[id.series] = s
	}
	s.burst = s.burstAt(now) + 1
	s.arrivals[s.count%remembered] = now
	s.running = s.running<<1 | 1
	s.count++
	return s.count - 1
}

// dropStale keeps a cluster that runs for years from remembering every group that it ever had.
func (h *history) dropStale(now trace.Time) {
	if len(h.series) < h.sweepAt {
		return
	}
	maps.DeleteFunc(h.series, func(_ uint64, s *series) bool { return s.since(1, now) > 7*day })
	h.sweepAt = 2*len(h.series) + 1000
}

// leave records the end of the VM of a number in a series.
func (h *history) leave(key uint64, number int, lifetime trace.Time) {
	s := h.series[key]
	if s == nil || number >= s.count {
		return
	}
	s.running &^= 1 << (s.count - 1 - number)
	s.lived += (math.Log2(max(lifetime.Seconds(), 0)+1) - s.lived) / 4
}

func (h *history) clone() history {
	clone := *h
	clone.series = make(map[uint64]*series, len(h.series))
	for key, s := range h.series {
		clone.series[key] = new(*s)
	}
	return clone
}
