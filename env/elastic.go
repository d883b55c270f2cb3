package env

import "math/bits"

// elastic is the state of a cluster that has as many PMs as it takes. Of the PMs that are off, only
// the lowest of each type takes a VM, and the cluster grows so that there always is one.
type elastic struct {
	spare []int    // by type: the lowest PM that is off, or -1 if the type is closed; empty if not elastic
	off   []uint64 // a bit for each PM
	// mirror means that the owner says which PMs take a VM, and that the fields above are unused.
	mirror bool
}

func (e *elastic) markOff(pm int) {
	for len(e.off) <= pm/64 {
		e.off = append(e.off, 0)
	}
	e.off[pm/64] |= 1 << (pm % 64)
}

// Elastic reports whether the cluster has as many PMs as it takes, as in a fleet. The legal actions
// are then on the PMs that are on, and on the lowest PM of each type that is off.
func (c *Cluster) Elastic() bool { return len(c.elastic.spare) > 0 || c.elastic.mirror }

// makeElastic makes a cluster with no PMs elastic.
func (c *Cluster) makeElastic() {
	for range c.catalog.machines {
		c.elastic.spare = append(c.elastic.spare, -1)
	}
	c.Grow(len(c.catalog.listed))
	for machine := range c.catalog.machines {
		if !c.catalog.machines[machine].Closed {
			c.setSpare(c.nextOff(int32(machine), 0))
		}
	}
}

// switched notes that a PM has just gone on or off.
func (c *Cluster) switched(pm int) {
	on := c.On(pm)
	if on {
		c.on++
	} else {
		c.on--
	}
	if len(c.elastic.spare) == 0 || c.Machine(pm).Closed {
		return
	}
	machine := c.pms[pm].machine
	spare := c.elastic.spare[machine]
	c.elastic.off[pm/64] ^= 1 << (pm % 64)
	c.pms[pm].barred = !on
	switch {
	case on && pm == spare:
		c.setSpare(c.nextOff(machine, pm))
	case !on && pm < spare:
		c.pms[spare].barred = true
		c.touch(spare)
		c.setSpare(pm)
	}
}

func (c *Cluster) setSpare(pm int) {
	c.elastic.spare[c.pms[pm].machine] = pm
	c.pms[pm].barred = false
	c.touch(pm)
}

// nextOff returns the lowest PM of a type that is off, given that none below from is.
func (c *Cluster) nextOff(machine int32, from int) int {
	for word := from / 64; word < len(c.elastic.off); word++ {
		for off := c.elastic.off[word]; off != 0; off &= off - 1 {
			if pm := 64*word + bits.TrailingZeros64(off); c.pms[pm].machine == machine {
				return pm
			}
		}
	}
	for {
		c.Grow(1)
		if last := c.PMs() - 1; c.pms[last].machine == machine {
			return last
		}
	}
}
