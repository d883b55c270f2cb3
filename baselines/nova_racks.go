package baselines

import (
	"cmp"
	"slices"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/heap"
)

// racks holds a rule's racks on one cluster.
type racks struct {
	mutex  sync.Mutex
	byKind map[any]*rack
}

func (all *racks) of(rule *novaRule, o *env.Observation) *rack {
	const mostPlaces = 1 << 21 // over all the racks
	kind := o.Request.Kind()
	r := all.byKind[kind]
	if r == nil {
		if len(all.byKind)*o.Cluster.PMs() > mostPlaces {
			clear(all.byKind)
		}
		r = &rack{rule: rule, byKey: map[readings]*shelf{}}
		all.byKind[kind] = r
	}
	return r
}

// rack holds the hosts that the rule may take for one kind of request.
type rack struct {
	rule    *novaRule
	cursor  env.Cursor
	shelves []*shelf
	byKey   map[readings]*shelf
	places  []place // by PM
}

// shelf holds the hosts whose readings differ in nothing that is weighed but memory.
type shelf struct {
	hosts int
	// The hosts by their memory. An entry stays after its host has changed, until it comes to the top.
	// Only a rule that prefers less memory needs the second heap.
	mostFirst, leastFirst heap.Heap[trace.Quantity]

	settled          bool // the fields below are up to date
	winnerPM         int
	winner, roomiest readings

	key      readings
	position int // among the rack's shelves
}

type place struct {
	shelf *shelf // nil if the PM is on none
	mem   trace.Quantity
}

func (r *rack) catchUp(o *env.Observation) {
	r.places = append(r.places, make([]place, o.Cluster.PMs()-len(r.places))...)
	for pm := range o.Cluster.Changed(&r.cursor) {
		if r.places[pm].shelf != nil {
			r.remove(pm)
		}
		if legalOn(o, pm) >= 0 {
			r.add(pm, read(o.Cluster, pm))
		}
	}
}

func (r *rack) add(pm int, key readings) {
	for resource, multiplier := range r.rule {
		if multiplier == 0 {
			key[resource] = 0
		}
	}
	mem := key[trace.Mem]
	key[trace.Mem] = 0
	sh := r.byKey[key]
	if sh == nil {
		sh = &shelf{key: key, winner: key, roomiest: key, position: len(r.shelves)}
		r.byKey[key], r.shelves = sh, append(r.shelves, sh)
	}
	sh.hosts, sh.settled, r.places[pm] = sh.hosts+1, false, place{sh, mem}
	sh.mostFirst.Push(-mem, pm)
	if r.rule[trace.Mem] < 0 {
		sh.leastFirst.Push(mem, pm)
	}
}

func (r *rack) remove(pm int) {
	sh := r.places[pm].shelf
	sh.hosts, sh.settled, r.places[pm] = sh.hosts-1, false, place{}
	if sh.hosts > 0 {
		return
	}
	last := r.shelves[len(r.shelves)-1]
	r.shelves[sh.position], last.position = last, sh.position
	r.shelves = r.shelves[:len(r.shelves)-1]
	delete(r.byKey, sh.key)
}

// settle finds a shelf's roomiest host, and the one that would win.
func (r *rack) settle(sh *shelf) {
	if sh.settled {
		return
	}
	roomiest := r.top(sh, &sh.mostFirst, -1)
	sh.settled, sh.winnerPM = true, roomiest
	if r.rule[trace.Mem] < 0 {
		sh.winnerPM = r.top(sh, &sh.leastFirst, 1)
	}
	sh.roomiest[trace.Mem], sh.winner[trace.Mem] = r.places[roomiest].mem, r.places[sh.winnerPM].mem
}

// top returns the first host of one of a shelf's heaps, whose keys are the memory times a sign.
func (r *rack) top(sh *shelf, hosts *heap.Heap[trace.Quantity], sign trace.Quantity) (pm int) {
	outdated := func(e heap.Entry[trace.Quantity]) bool { return r.places[e.Item] != place{sh, sign * e.Key} }
	if len(*hosts) > 8*sh.hosts+64 {
		current := slices.DeleteFunc(*hosts, outdated)
		slices.SortFunc(current, func(a, b heap.Entry[trace.Quantity]) int { return cmp.Or(cmp.Compare(a.Key, b.Key), a.Item-b.Item) })
		*hosts = slices.Compact(current) // a sorted list is a heap
	}
	for outdated((*hosts)[0]) {
		hosts.Pop()
	}
	return (*hosts)[0].Item
}
