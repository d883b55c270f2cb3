package tasks

import (
	"math"
	"math/bits"
)

// job is a task on its way to a VM.
type job struct {
	arrival, length float64
	cores, task     int32
}

// deal returns the jobs of each VM, in order of arrival. It goes round the VMs that have a host,
// passing over those with too few cores, and leaves out a task that none can run.
func (m *Model) deal(hosts []int, results []TaskResult) [][]job {
	jobs, ring, counts := m.arrivals(), m.newRing(hosts), make([]int, len(m.VMs))
	for _, j := range jobs {
		vm := ring.take(int(j.cores))
		if results[j.task].VM = vm; vm != None {
			counts[vm]++
		}
	}
	dealt, space := make([][]job, len(m.VMs)), make([]job, len(jobs))
	for vm, count := range counts {
		dealt[vm], space = space[:0:count], space[count:]
	}
	for _, j := range jobs {
		if vm := results[j.task].VM; vm != None {
			dealt[vm] = append(dealt[vm], j)
		}
	}
	return dealt
}

// arrivals returns the tasks by arrival, and within an instant in the broker's order.
func (m *Model) arrivals() []job {
	jobs := make([]job, len(m.Tasks))
	for i, t := range m.Tasks {
		jobs[i] = job{t.Arrival, t.Length, int32(t.Cores), int32(i)}
	}
	if m.Broker == ShortestFirst {
		jobs = sortedBy(jobs, func(j *job) float64 { return j.length })
	}
	return sortedBy(jobs, func(j *job) float64 { return j.arrival })
}

// sortedBy is a stable radix sort: keys that are not negative are in the order of their bits.
func sortedBy(jobs []job, key func(*job) float64) []job {
	const digitBits = 11
	type keyed struct {
		bits uint64
		at   int
	}
	keys, sorted, varying := make([]keyed, len(jobs)), true, uint64(0)
	for i := range jobs {
		keys[i] = keyed{math.Float64bits(math.Abs(key(&jobs[i]))), i} // without the sign of -0
		sorted, varying = sorted && keys[i].bits >= keys[max(i-1, 0)].bits, varying|(keys[i].bits^keys[0].bits)
	}
	if sorted {
		return jobs
	}
	spare := make([]keyed, len(keys))
	for shift := bits.TrailingZeros64(varying); varying>>shift != 0; shift += digitBits {
		var next [1 << digitBits]int
		for _, k := range keys {
			next[k.bits>>shift%(1<<digitBits)]++
		}
		for digit, total := 0, 0; digit < len(next); digit++ {
			next[digit], total = total, total+next[digit]
		}
		for _, k := range keys {
			at := &next[k.bits>>shift%(1<<digitBits)]
			spare[*at] = k
			*at++
		}
		keys, spare = spare, keys
	}
	ordered := make([]job, len(jobs))
	for i, k := range keys {
		ordered[i] = jobs[k.at]
	}
	return ordered
}

// ring is the VMs that have a host, with a turn that goes round.
type ring struct {
	members []member
	turn    int
}

type member struct {
	vm, cores int
	larger    int // the next member round the ring with more cores, or None
}

func (m *Model) newRing(hosts []int) *ring {
	var members []member
	for vm, host := range hosts {
		if host != None {
			members = append(members, member{vm, m.VMs[vm].Cores, None})
		}
	}
	var open []int // the members that have not met a larger one yet
	for i := range 2 * len(members) {
		at := i % len(members)
		for ; len(open) > 0 && members[open[len(open)-1]].cores < members[at].cores; open = open[:len(open)-1] {
			members[open[len(open)-1]].larger = at
		}
		open = append(open, at)
	}
	return &ring{members: members}
}

// take returns the next VM with at least the given cores and passes the turn on, or returns None.
func (r *ring) take(cores int) int {
	for at := r.turn; at != None && len(r.members) > 0; at = r.members[at].larger {
		if r.members[at].cores >= cores {
			r.turn = (at + 1) % len(r.members)
			return r.members[at].vm
		}
	}
	return None
}
