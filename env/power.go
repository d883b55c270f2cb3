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
	return p.watts(utilization[trace.CPU]), 1
}

func (p *LinearPower) watts(cpu float64) float64 { return p.Idle + (p.Peak-p.Idle)*cpu }

// Metered reports whether every PM has a power model.
func (l Layout) Metered() bool {
	for _, m := range l.Machines {
		if m.Power == nil {
			return false
		}
	}
	return len(l.Machines) > 0
}

// Utilization returns the allocated share of each resource of a PM: zero for one that it lacks.
func (c *Cluster) Utilization(pm int) (shares [trace.Resources]float64) {
	for r, capacity := range c.Capacity(pm) {
		if capacity > 0 {
			shares[r] = c.allocated(pm, r, capacity)
		}
	}
	return shares
}

// allocated returns the share of a resource that is in use on a PM, of which each node has the given capacity.
func (c *Cluster) allocated(pm, resource int, capacity trace.Quantity) float64 {
	return 1 - float64(c.PMFree(pm, resource))/float64(capacity<<c.shift)
}

// draw is what a PM, or a cluster, uses and does at one instant.
type draw struct{ watts, cores, work float64 }

func (d *draw) add(e draw, times float64) {
	d.watts += times * e.watts
	d.cores += times * e.cores
	d.work += times * e.work
}

// Draw returns the power of a PM that has a power model, and its allocated cores weighted by its throughput.
// An empty PM sleeps, but in an elastic cluster it is not there at all.
func (c *Cluster) Draw(pm int) (watts, work float64) {
	d := c.draw(pm)
	return d.watts, d.work
}

func (c *Cluster) draw(pm int) draw {
	machine := c.Machine(pm)
	switch {
	case c.On(pm):
		cores := (machine.Capacity[trace.CPU]<<c.shift - c.PMFree(pm, trace.CPU)).Float()
		if linear, is := machine.Power.(LinearPower); is { // it reads only the CPU, and this runs at every event
			return draw{linear.watts(c.allocated(pm, trace.CPU, machine.Capacity[trace.CPU])), cores, cores}
		}
		watts, throughput := machine.Power.Awake(c.Utilization(pm))
		return draw{watts, cores, cores * throughput}
	case c.Elastic():
		return draw{}
	}
	return draw{watts: machine.Power.Asleep()}
}

// meter follows the draw of a cluster.
type meter struct {
	total draw
	pms   []draw
}

func (m *meter) update(c *Cluster, pm int) {
	for pm >= len(m.pms) {
		m.pms = append(m.pms, draw{})
	}
	d := c.draw(pm)
	m.total.add(m.pms[pm], -1)
	m.total.add(d, 1)
	m.pms[pm] = d
}
