package env

import "github.com/vmsched/vmsched/env/trace"

// PowerModel gives the power of a type of PM. Its values must be comparable, as pointers are.
type PowerModel interface {
	// Asleep returns the watts of an empty PM.
	Asleep() float64
	// Awake returns the watts at the given allocated shares, and the speed of the PM's VMs as a
	// share of their speed on an uncrowded PM.
	Awake(utilization [trace.Resources]float64) (watts, throughput float64)
	// Optimal returns the allocated shares at which a unit of work takes least energy, with zero
	// for a resource that does not count. All zeros stand for a PM that is full.
	Optimal() [trace.Resources]float64
}

// LinearPower rises in a straight line with the allocated CPU, and never slows a VM down.
type LinearPower struct {
	Sleep, Idle, Peak float64                  // watts
	Optimum           [trace.Resources]float64 // what Optimal returns
}

// Optimal implements PowerModel.
func (p LinearPower) Optimal() [trace.Resources]float64 { return p.Optimum }

// Asleep implements PowerModel.
func (p LinearPower) Asleep() float64 { return p.Sleep }

// Awake implements PowerModel.
func (p LinearPower) Awake(utilization [trace.Resources]float64) (watts, throughput float64) {
	return p.Idle + (p.Peak-p.Idle)*utilization[trace.CPU], 1
}

// Metered reports whether every PM has a power model.
func (l Layout) Metered() bool {
	for _, m := range l.Machines {
		if m.Power == nil {
			return false
		}
	}
	return len(l.Machines) > 0
}

// linearPower returns the power model if all PMs are identical and linear: the case with a bound.
func (l Layout) linearPower() (LinearPower, bool) {
	for _, m := range l.Machines {
		if m != l.Machines[0] {
			return LinearPower{}, false
		}
	}
	power, linear := l.Machines[0].Power.(LinearPower)
	return power, linear && power.Sleep >= 0 && power.Idle >= power.Sleep
}

// Utilization returns the allocated share of each resource of a PM: zero for one that it lacks.
func (c *Cluster) Utilization(pm int) (shares [trace.Resources]float64) {
	for r, capacity := range c.capacity[pm] {
		if capacity > 0 {
			shares[r] = 1 - float64(c.PMFree(pm, r))/float64(capacity<<c.shift)
		}
	}
	return shares
}

// Awake reports whether anything is allocated on a PM.
func (c *Cluster) Awake(pm int) bool {
	first := pm * c.Nodes()
	return c.free[first] != c.capacity[pm] || c.free[c.Sibling(first)] != c.capacity[pm]
}

// draw is what a PM, or a cluster, uses and does at one instant.
type draw struct{ watts, awake, cores, work float64 }

func (d *draw) add(e draw, times float64) {
	d.watts += times * e.watts
	d.awake += times * e.awake
	d.cores += times * e.cores
	d.work += times * e.work
}

// Draw returns the power of a PM that has a power model, and its allocated cores weighted by its throughput.
func (c *Cluster) Draw(pm int) (watts, work float64) {
	d := c.draw(pm)
	return d.watts, d.work
}

func (c *Cluster) draw(pm int) draw {
	power := c.Machine(pm).Power
	if !c.Awake(pm) {
		return draw{watts: power.Asleep()}
	}
	watts, throughput := power.Awake(c.Utilization(pm))
	cores := (c.capacity[pm][trace.CPU]<<c.shift - c.PMFree(pm, trace.CPU)).Float()
	return draw{watts, 1, cores, cores * throughput}
}

// meter follows the draw of a cluster.
type meter struct {
	total draw
	pms   []draw
}

func (m *meter) update(c *Cluster, pm int) {
	if pm == len(m.pms) {
		m.pms = append(m.pms, draw{})
	}
	d := c.draw(pm)
	m.total.add(m.pms[pm], -1)
	m.total.add(d, 1)
	m.pms[pm] = d
}

// leastDraw returns the draw of pms identical PMs of which only as many are awake as the resources
// allocated in c need.
func (s *Simulator) leastDraw(c *Cluster, pms int) draw {
	var awake, cpu float64
	for r, capacity := range s.Scenario.Machines[0].Capacity {
		if capacity *= trace.Quantity(s.Scenario.Nodes); capacity > 0 {
			used := c.pooled.capacity[r] - c.pooled.free[r]
			awake = max(awake, float64((used+capacity-1)/capacity))
			if r == trace.CPU {
				cpu = float64(used) / float64(capacity)
			}
		}
	}
	p := s.linearPower
	return draw{watts: p.Sleep*(float64(pms)-awake) + p.Idle*awake + (p.Peak-p.Idle)*cpu, awake: awake}
}
