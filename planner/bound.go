package planner

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// No more PMs can be emptied than the budget covers, if each of their VMs moves just once, and no more than
// leave enough of each resource in all.
func (a emptying) bound(p *problem) int {
	c := p.start
	var counts []int
	for _, pm := range a.wanted(p) {
		counts = append(counts, c.Count(pm))
	}
	slices.Sort(counts)
	most := 0
	for left := p.budget; most < len(counts) && counts[most] <= left; most++ {
		left -= counts[most]
	}
	for _, resource := range p.resources {
		holds := make([]trace.Quantity, c.PMs()) // the most that each PM can end with
		for action := range c.Actions() {
			pm, free := c.PM(action), c.Free(action)[resource]
			holds[pm] += c.Capacity(pm)[resource] - free
			if !c.Machine(pm).Closed {
				holds[pm] += max(free, 0)
			}
		}
		slices.Sort(holds)
		on := 0
		for demand := c.TotalUsed()[resource]; demand > 0; on++ {
			demand -= holds[len(holds)-1-on]
		}
		most = min(most, c.PMs()-on)
	}
	return most
}

// A VM that is pinned, or that no other PM would take, stays.
func (d draining) bound(p *problem) int {
	movable := 0
	for _, pm := range d.wanted(p) {
		for v := p.firstVM[pm]; v < p.firstVM[pm+1]; v++ {
			if r := p.vms[v].request; !r.Terms.Pinned && p.anyCouldHold(v) {
				movable++
			}
		}
	}
	return p.startValue + min(movable, p.budget)
}

func (p *problem) anyCouldHold(v int) bool {
	for pm := range p.start.PMs() {
		if p.couldHold(pm, p.vms[v].request) {
			return true
		}
	}
	return false
}

// There is no more room than the free resources make in all, and no more than if the VMs that are moved
// just vanished. The second bound comes from a price on moves: at any price, the room is at most the worth
// of the budget plus, for each PM, the most room that it can have less the worth of the moves for that.
func (a room) bound(p *problem) int {
	c, most := p.start, math.MaxInt
	for _, resource := range p.resources {
		// VMs that leave a closed PM free nothing, and an overfull node needs to lose none.
		var free trace.Quantity
		for action := range c.Actions() {
			if !c.Machine(c.PM(action)).Closed {
				free += max(c.Free(action)[resource], 0)
			}
		}
		if size := a.flavor.Size[resource]; size > 0 {
			most = min(most, int(free/size))
		}
	}
	var rooms [][]int
	for pm := range c.PMs() {
		if p.couldHold(pm, a.flavor) {
			rooms = append(rooms, a.byMoves(p, pm))
		}
	}
	atPrice := func(price float64) float64 {
		sum := price * float64(p.budget)
		for _, byMoves := range rooms {
			best := 0.0
			for moves, count := range byMoves {
				best = max(best, float64(count)-price*float64(moves))
			}
			sum += best
		}
		return sum
	}
	// The sum is convex in the price.
	low, high := 0.0, float64(most)
	for range 50 {
		if a, b := low+(high-low)*0.4, low+(high-low)*0.6; atPrice(a) <= atPrice(b) {
			high = b
		} else {
			low = a
		}
	}
	return min(most, int(atPrice(low)+1e-6))
}

// byMoves returns, for each number of VMs that leave a PM, room that it then cannot pass.
func (a room) byMoves(p *problem, pm int) []int {
	c := p.start
	var sizes [3][]trace.Vector // on node 0, on node 1, and split
	for _, vm := range p.vms[p.firstVM[pm]:p.firstVM[pm+1]] {
		switch r := vm.request; {
		case r.Terms.Pinned:
		case r.Split:
			sizes[2] = append(sizes[2], r.PerNode)
		default:
			sizes[vm.home.action&p.nodeMask] = append(sizes[vm.home.action&p.nodeMask], r.PerNode)
		}
	}
	freed := [3][]trace.Vector{p.mostFreed(sizes[0]), p.mostFreed(sizes[1]), p.mostFreed(sizes[2])}
	byMoves := make([]int, min(len(sizes[0])+len(sizes[1])+len(sizes[2]), p.budget)+1)
	for split, both := range freed[2] {
		counts := [2][]int{nil, {0}}
		for node := range c.Nodes() {
			counts[node] = counts[node][:0]
			for _, free := range freed[node] {
				free.Add(&both)
				free.Add(c.Free(pm*c.Nodes() + node))
				free[trace.GPU] = 0 // a split VM may hold all its share on one node
				counts[node] = append(counts[node], a.copies(&free))
			}
		}
		for i, first := range counts[0] {
			for j, second := range counts[1][:max(min(len(counts[1]), len(byMoves)-split-i), 0)] {
				count := first + second
				if a.flavor.Split {
					count = min(first, second)
				}
				byMoves[split+i+j] = max(byMoves[split+i+j], count)
			}
		}
	}
	return byMoves
}

// mostFreed returns, for each n, the most of each resource that any n of the sizes have together.
func (p *problem) mostFreed(sizes []trace.Vector) []trace.Vector {
	sums, amounts := make([]trace.Vector, len(sizes)+1), make([]trace.Quantity, len(sizes))
	for _, resource := range p.resources {
		for i := range sizes {
			amounts[i] = sizes[i][resource]
		}
		slices.Sort(amounts)
		for i := range amounts {
			sums[i+1][resource] = sums[i][resource] + amounts[len(amounts)-1-i]
		}
	}
	return sums
}
