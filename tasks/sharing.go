package tasks

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/internal/heap"
)

// shareSpace gives each job its cores to itself. Whenever cores are free, the first waiting job that
// fits them starts, so a narrow job may pass a wide one.
func shareSpace(results []TaskResult, vm *Machine, jobs []job, broker Broker) {
	var running heap.Heap[float64]
	var waiting backlog
	free, next := int32(vm.Cores), 0
	for now := vm.Ready; next < len(jobs) || len(running) > 0; {
		for len(running) > 0 && running[0].Key <= now {
			free += jobs[running.Pop().Item].cores
		}
		for ; next < len(jobs) && jobs[next].arrival <= now; next++ {
			key := 0.0
			if broker == ShortestFirst {
				key = jobs[next].length
			}
			waiting.add(key, next, jobs[next].cores)
		}
		for i := waiting.take(free); i != None; i = waiting.take(free) {
			r := &results[jobs[i].task]
			r.Start, r.Finish = now, now+jobs[i].length/vm.MIPS
			free -= jobs[i].cores
			running.Push(r.Finish, i)
		}
		if now = math.Inf(1); next < len(jobs) {
			now = jobs[next].arrival
		}
		if len(running) > 0 {
			now = min(now, running[0].Key)
		}
	}
}

// backlog is the waiting jobs of a VM, in one line for each number of cores.
type backlog []line

type line struct {
	cores int32
	queue heap.Heap[float64]
}

func (b *backlog) add(key float64, job int, cores int32) {
	at := slices.IndexFunc(*b, func(l line) bool { return l.cores == cores })
	if at < 0 {
		at, *b = len(*b), append(*b, line{cores: cores})
	}
	(*b)[at].queue.Push(key, job)
}

// take removes and returns the first job that needs at most the given cores, or returns None.
func (b backlog) take(cores int32) int {
	var first *line
	for i := range b {
		if l := &b[i]; l.cores <= cores && len(l.queue) > 0 && (first == nil || l.queue[0].Before(first.queue[0])) {
			first = l
		}
	}
	if first == nil {
		return None
	}
	return first.queue.Pop().Item
}

// shareTime runs every job from its arrival. All cores in use advance at the same speed, so one
// count of the instructions done on each tells when any job ends, however often the speed changes.
func shareTime(results []TaskResult, vm *Machine, jobs []job) {
	var running heap.Heap[float64] // by the count at which each ends
	now, count, inUse := vm.Ready, 0.0, 0
	for next := 0; next < len(jobs) || len(running) > 0; {
		speed := vm.MIPS * float64(vm.Cores) / float64(max(inUse, vm.Cores))
		finish := math.Inf(1)
		if len(running) > 0 {
			finish = now + max(running[0].Key-count, 0)/speed
		} else {
			count = 0 // to keep its precision
		}
		if next < len(jobs) && jobs[next].arrival < finish {
			j := &jobs[next]
			if j.arrival > now {
				now, count = j.arrival, count+(j.arrival-now)*speed
			}
			results[j.task].Start = now
			running.Push(count+j.length, next)
			inUse, next = inUse+int(j.cores), next+1
			continue
		}
		ended := running.Pop()
		now, count, inUse = finish, ended.Key, inUse-int(jobs[ended.Item].cores)
		results[jobs[ended.Item].task].Finish = now
	}
}
