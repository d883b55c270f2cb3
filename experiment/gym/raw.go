package gym

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// part is a named array within a raw observation.
type part struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`

	size int
	high []float32                               // repeats along the array
	fill func(dst []float32, o *env.Observation) // dst begins as zeros
}

// rawParts returns what a raw observation holds, in cores, GB and GPUs. A part that would be the same
// in every observation of the scenario is left out.
func (v *View) rawParts() (parts []part) {
	add := func(name string, shape []int, high []float32, fill func([]float32, *env.Observation)) {
		size := 1
		for _, n := range shape {
			size *= n
		}
		parts = append(parts, part{name, shape, size, high, fill})
	}
	scenario, resources := &v.sim.Scenario, v.sim.Resources()
	nodes, width := v.pms*scenario.Nodes, len(resources)
	shown := func(c *env.Cluster) int { return min(c.PMs(), v.pms) }
	largest := make([]float32, width)
	put(largest, new(scenario.LargestNode()), resources)

	add("free", []int{nodes, width}, largest, func(dst []float32, o *env.Observation) {
		for node := range min(nodes, o.Cluster.Actions()) {
			put(dst[node*width:], o.Cluster.Free(node), resources)
		}
	})
	add("request", []int{width}, largest, func(dst []float32, o *env.Observation) { put(dst, &o.Request.PerNode, resources) })
	add("split", []int{}, []float32{1}, func(dst []float32, o *env.Observation) {
		if o.Request.Split {
			dst[0] = 1
		}
	})
	if slices.ContainsFunc(scenario.Machines, func(m env.Machine) bool { return m.Capacity != scenario.Machines[0].Capacity }) {
		add("capacity", []int{v.pms, width}, largest, func(dst []float32, o *env.Observation) {
			for pm := range shown(o.Cluster) {
				put(dst[pm*width:], o.Cluster.Capacity(pm), resources)
			}
		})
	}
	if labels := labelSets(scenario.Machines); len(labels) > 1 {
		add("labels", []int{v.pms}, []float32{float32(len(labels) - 1)}, func(dst []float32, o *env.Observation) {
			for pm := range shown(o.Cluster) {
				dst[pm] = labels[o.Cluster.Machine(pm).Labels]
			}
		})
	}
	if cards := mostCards(v.sim); cards > 0 {
		add("cards", []int{v.pms, cards}, []float32{1}, func(dst []float32, o *env.Observation) {
			for pm := range shown(o.Cluster) {
				for card, free := range o.Cluster.PMCards(pm) {
					dst[pm*cards+card] = amount(free)
				}
			}
		})
	}
	if v.sim.Traits.Grows {
		add("on", []int{v.pms}, []float32{1}, func(dst []float32, o *env.Observation) {
			for pm := range shown(o.Cluster) {
				if o.Cluster.On(pm) {
					dst[pm] = 1
				}
			}
		})
	}
	return parts
}

// amount shows a node that a state file has overfilled as full.
func amount(q trace.Quantity) float32 { return float32(float64(max(q, 0)) * (1 / float64(trace.Unit))) }

func put(dst []float32, v *trace.Vector, resources []int) {
	for i, r := range resources {
		dst[i] = amount(v[r])
	}
}

// labelSets numbers the distinct sets of labels, in order of first use.
func labelSets(machines []env.Machine) map[trace.Labels]float32 {
	numbers := map[trace.Labels]float32{}
	for _, m := range machines {
		if _, known := numbers[m.Labels]; !known {
			numbers[m.Labels] = float32(len(numbers))
		}
	}
	return numbers
}

// mostCards returns the most GPU cards that a PM has.
func mostCards(sim *env.Simulator) int {
	return int(sim.Scenario.LargestNode()[trace.GPU]/trace.Unit) * sim.Scenario.Nodes
}
