package features

import (
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// contentions keeps the raw input Contention of each type of PM in a cluster.
type contentions struct {
	mu        sync.Mutex
	byMachine map[*env.Machine]float32
	pressures []float32 // by entry of Local.Wanted
}

// contentionsOf returns those of a cluster, locked.
func (l *Local) contentionsOf(c *env.Cluster) *contentions {
	known := env.Attached(c, l, func() *contentions {
		return &contentions{byMachine: map[*env.Machine]float32{}, pressures: l.pressures(c.Layout().Machines)}
	})
	known.mu.Lock()
	return known
}

func (known *contentions) of(machine *env.Machine, l *Local) float32 {
	contention, found := known.byMachine[machine]
	if found {
		return contention
	}
	for i, wanted := range l.Wanted {
		if machine.Labels.Satisfy(wanted.Accepts) {
			contention += known.pressures[i]
		}
	}
	known.byMachine[machine] = contention
	return contention
}

// pressures returns each share of the demand in l.Wanted, divided by the share of the supply that it accepts.
func (l *Local) pressures(machines []env.Machine) []float32 {
	supplies, all := map[trace.Labels]trace.Quantity{}, trace.Quantity(0)
	for i := range machines {
		supplies[machines[i].Labels] += machines[i].Capacity[l.Main]
		all += machines[i].Capacity[l.Main]
	}
	pressures := make([]float32, len(l.Wanted))
	for i, wanted := range l.Wanted {
		var accepted trace.Quantity
		for labels, supply := range supplies {
			if labels.Satisfy(wanted.Accepts) {
				accepted += supply
			}
		}
		if accepted > 0 {
			pressures[i] = float32(wanted.Share * float64(all) / float64(accepted))
		}
	}
	return pressures
}
