package trace

import "slices"

// flavorSet numbers distinct sizes.
type flavorSet struct {
	sizes   []Vector
	numbers map[Vector]int32
	recent  [256]int32 // a cache in front of numbers, by a cheap hash
}

func (s *flavorSet) add(size Vector) int32 {
	recent := &s.recent[uint64(size[CPU]+size[Mem]*31+size[GPU]*961+size[Disk]*29791)*0x9e3779b97f4a7c15>>56]
	if int(*recent) < len(s.sizes) && s.sizes[*recent] == size {
		return *recent
	}
	number, known := s.numbers[size]
	if !known {
		if s.numbers == nil {
			s.numbers = map[Vector]int32{}
		}
		number = int32(len(s.sizes))
		s.numbers[size], s.sizes = number, append(s.sizes, size)
	}
	*recent = number
	return number
}

// numberFlavors renumbers the flavours in order of first use and drops those not used, so that
// the same requests give the same Trace however their file was ordered.
func (t *Trace) numberFlavors() {
	var used []Vector
	place := make([]int32, len(t.Flavors)) // counted from 1
	for i := range t.VMs {
		f := &t.VMs[i].Flavor
		if place[*f] == 0 {
			used = append(used, t.Flavors[*f])
			place[*f] = int32(len(used))
		}
		*f = place[*f] - 1
	}
	t.Flavors = used
	if len(t.Terms) == 0 {
		t.Terms = []Terms{{}}
	}
}

// Resources returns CPU, Mem, and each other resource that some VM asks for.
func (t *Trace) Resources() []int {
	resources := []int{CPU, Mem}
	for r := Mem + 1; r < Resources; r++ {
		if slices.ContainsFunc(t.Flavors, func(size Vector) bool { return size[r] > 0 }) {
			resources = append(resources, r)
		}
	}
	return resources
}
