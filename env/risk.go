package env

import (
	"math"

	"github.com/vmsched/vmsched/env/trace"
)

const (
	riskFlavors  = 24 // the most common ones
	longestBurst = 8
)

// burst describes runs of one flavour.
type burst struct {
	split            bool
	perNode, perPool [trace.Resources]float32 // requests for each unit of a resource; huge if it needs none
	// longer holds the chance that the next request begins a run of more than n.
	longer [longestBurst + 1]float32
}

// typicalBursts models each common flavour of the training split as runs of geometric length.
func (s *Simulator) typicalBursts() (bursts []burst) {
	for _, f := range s.CommonFlavors(riskFlavors) {
		b := burst{split: f.Split}
		for r, amount := range f.PerNode {
			if amount > 0 {
				b.perNode[r], b.perPool[r] = 1.00001/float32(amount), 1.00001/float32(f.Size[r])
			}
		}
		for n := range longestBurst {
			b.longer[n] = float32(math.Pow(f.Share, 1+Knob[4]) * math.Pow(Knob[2], float64(n)))
		}
		bursts = append(bursts, b)
	}
	return bursts
}

// fitting returns how many requests fit into free, up to longestBurst.
func fitting(free *trace.Vector, perUnit *[trace.Resources]float32) int {
	n := longestBurst
	for r, rate := range perUnit {
		if rate > 0 {
			n = min(n, int(float32(free[r])*rate))
		}
	}
	return n
}

// Risk returns the chance that the next run of requests would fit the cluster's pooled resources
// but not its PMs. Where energy is the objective it adds a charge for each needless awake PM.
func (e *Env) Risk() float64 {
	c, risk := &e.cluster, float32(0)
	e.distinct = c.AppendDistinct(e.distinct[:0])
	bursts := e.sim.bursts()
	for i := range bursts {
		b := &bursts[i]
		pooled, placed := fitting(&c.pooled.free, &b.perPool), 0
		for j := len(e.distinct) - 1; j >= 0 && placed < pooled; j-- {
			first := int(e.distinct[j].PM) * c.Nodes()
			n := fitting(&c.free[first], &b.perNode)
			if b.split {
				n = min(n, fitting(&c.free[first+1], &b.perNode))
			} else if c.shift == 1 {
				n += fitting(&c.free[first+1], &b.perNode)
			}
			placed += n * int(e.distinct[j].Count)
		}
		risk += b.longer[min(placed, pooled)] - b.longer[pooled]
	}
	if e.sim.Scenario.SaveEnergy {
		return float64(risk) + Knob[3]*(e.meter.total.awake-e.sim.leastDraw(c, e.pms).awake)
	}
	return float64(risk)
}
