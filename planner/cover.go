package planner

import (
	"math"

	"github.com/vmsched/vmsched/env/trace"
)

// price estimates the moves that it adds to take a VM off its place.
func (s *search) price(v int) float64 {
	if s.isAway(v) { // its move is paid for
		return 0.3 + s.trouble[s.vms[v].class]
	}
	return 1 + s.trouble[s.vms[v].class]
}

func (s *search) priceOf(vms []int) (price float64) {
	for _, v := range vms {
		price += s.price(v)
	}
	return price
}

// shortage is an amount of a resource that one node lacks.
type shortage struct {
	node, resource int
	amount         trace.Quantity
	weight         float64 // makes a share of what it lacked at first
}

// candidate stands for the VMs from vm up to end, which are alike, and of which the first can leave.
type candidate struct {
	vm, end int
	size    *trace.Vector
	nodes   int // a bit for each that it uses
	appeal  float64
}

func (c *candidate) relief(lack *shortage) trace.Quantity {
	return min(c.size[lack.resource], lack.amount) * trace.Quantity(c.nodes>>lack.node&1)
}

const noClass = -1

// cover appends cheap VMs of a PM without which the needs are free, and returns their price, or +Inf
// if there are none. It chooses greedily, with some chance, and leaves the VMs of one class alone.
func (s *search) cover(vms []int, pm int, needs *[2]trace.Vector, spared int) ([]int, float64) {
	var room [2 * trace.Resources]shortage
	shortages := s.appendShortages(room[:0], pm, needs)
	s.work += 4
	if len(shortages) == 0 {
		return vms, 0
	}
	candidates, total := s.listCandidates(pm, spared), 0.0
	for len(shortages) > 0 {
		var best *candidate
		highest := 0.0
		s.work += len(candidates)
		for i := range candidates {
			c, covered := &candidates[i], 0.0
			for j := range shortages {
				covered += float64(c.relief(&shortages[j])) * shortages[j].weight
			}
			if merit := covered * c.appeal; merit > highest {
				best, highest = c, merit
			}
		}
		if best == nil {
			return vms, math.Inf(1)
		}
		vms, total = append(vms, best.vm), total+s.price(best.vm)
		if best.vm = s.nextAtHome(best.vm+1, best.end); best.vm == best.end {
			best.appeal = 0
		}
		left := shortages[:0]
		for _, lack := range shortages {
			if lack.amount -= best.relief(&lack); lack.amount > 0 {
				left = append(left, lack)
			}
		}
		shortages = left
	}
	return vms, total
}

func (s *search) appendShortages(shortages []shortage, pm int, needs *[2]trace.Vector) []shortage {
	for node := range s.cluster.Nodes() {
		free, needed := s.cluster.Free(pm*s.cluster.Nodes()+node), false
		for _, resource := range s.resources {
			needed = needed || needs[node][resource] > 0
		}
		for _, resource := range s.resources {
			if amount := needs[node][resource] - free[resource]; needed && amount > 0 {
				shortages = append(shortages, shortage{node, resource, amount, 1 / float64(amount)})
			}
		}
	}
	return shortages
}

// listCandidates returns the VMs that may leave a PM. The list holds until the next call.
func (s *search) listCandidates(pm, spared int) []candidate {
	s.candidates = s.candidates[:0]
	salt, chance := s.rng.Uint64(), 0.3
	if s.rng.IntN(32) == 0 {
		chance = 100
	}
	add := func(v, end int) {
		r, class := s.vms[v].request, s.vms[v].class
		if r.Terms.Pinned || class == spared {
			return
		}
		nodes := 1 << (s.at[v].action & s.nodeMask)
		if r.Split {
			nodes = 3
		}
		// Chance goes by class, lest the commonest win for being drawn most often.
		luck := float64(int64(uint64(class*class+1)*salt>>40)) / (1 << 24)
		s.candidates = append(s.candidates, candidate{v, end, &r.PerNode, nodes, (1 + chance*luck) / s.price(v)})
	}
	for v := s.firstVM[pm]; v < s.firstVM[pm+1]; v = s.vms[v].alikeEnd {
		if first := s.nextAtHome(v, s.vms[v].alikeEnd); first < s.vms[v].alikeEnd {
			add(first, s.vms[v].alikeEnd)
		}
	}
	for _, v := range s.guests[pm] {
		add(v, v+1)
	}
	s.work += 2 * len(s.candidates)
	return s.candidates
}

// nextAtHome returns the first VM in [from, end) that is at its home, or end.
func (s *state) nextAtHome(from, end int) int {
	for from < end && s.isAway(from) {
		from++
	}
	return from
}
