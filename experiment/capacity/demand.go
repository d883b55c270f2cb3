package capacity

import (
	"math"
	"sort"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// countingSimulator returns the simulator whose one episode counts all the VMs that NewPlan must.
func countingSimulator(sim *env.Simulator, episodes []env.Episode) (*env.Simulator, error) {
	scenario, t := sim.Scenario, sim.Trace
	scenario.Rules, scenario.Requests, scenario.SkipOversized = env.Rejecting{}, 0, true
	if len(episodes) == 0 {
		return env.NewSimulator(scenario, t)
	}
	// nextPlayed holds, by VM, the first from it on that an episode plays.
	nextPlayed, e := make([]int, len(t.VMs)+1), sim.NewEnv(nil)
	opened := make([]int, len(t.VMs)+1) // episodes that begin at a VM, less those that end before it
	for _, episode := range episodes {
		if _, err := e.Reset(episode); err != nil {
			return nil, err
		}
		span, _ := e.Played()
		opened[span.Start]++
		opened[span.End]--
	}
	nextPlayed[len(t.VMs)] = len(t.VMs)
	for vm, open := len(t.VMs)-1, 0; vm >= 0; vm-- {
		open -= opened[vm+1]
		if nextPlayed[vm] = nextPlayed[vm+1]; open > 0 {
			nextPlayed[vm] = vm
		}
	}
	return env.NewSimulator(scenario, t.Select(func(vm int) bool {
		next := nextPlayed[vm]
		return next == vm || next < len(t.VMs) && (!scenario.Release || t.VMs[vm].Release > t.VMs[next].Arrival)
	}))
}

// demand is what the running VMs would hold, if none were rejected, for some hours after an event.
type demand struct {
	held  trace.Vector
	hours float64
}

// leastPMs returns a number of PMs below which no policy stays within the limit. Whenever the demand for
// a resource exceeds the pool, the excess has been rejected. That takes at least as many VMs as if all
// were of the largest size, and costs at least the lowest price that any VM pays for the resource.
func leastPMs(sim *env.Simulator, limit float64) int {
	demands, requests, income := demandOverTime(sim)
	largest, cheapest := extremes(sim)
	return 1 + sort.Search(MaxPMs, func(fewer int) bool {
		pool := sim.Pooled(fewer + 1)
		for _, r := range sim.Resources() {
			peak, excessHours := trace.Quantity(0), 0.0
			for i := range demands {
				if excess := demands[i].held[r] - pool[r]; excess > 0 {
					peak, excessHours = max(peak, excess), excessHours+excess.Float()*demands[i].hours
				}
			}
			const rounding = 1 + 1e-9
			if peak > 0 && (float64((peak+largest[r]-1)/largest[r]) > limit*requests*rounding || excessHours*cheapest[r] > limit*income*rounding) {
				return false
			}
		}
		return true
	})
}

// demandOverTime follows the trace up to its last arrival. It also counts the requests, and their income.
func demandOverTime(sim *env.Simulator) (demands []demand, requests, income float64) {
	t := sim.Trace
	var held trace.Vector
	var hourly float64
	var now trace.Time
	for vm, created := range t.Events {
		if !sim.Plays(vm) || !created && !sim.Scenario.Release {
			continue
		}
		at, size := t.VMs[vm].Release, &sim.Request(vm).Size
		if created {
			at = t.VMs[vm].Arrival
		}
		if last := len(demands) - 1; last >= 0 {
			demands[last].hours = (at - now).Hours()
			income += hourly * demands[last].hours
		}
		if now = at; created {
			held.Add(size)
			hourly, requests = hourly+sim.Request(vm).Price(), requests+1
		} else {
			held.Sub(size)
			hourly -= sim.Request(vm).Price()
		}
		demands = append(demands, demand{held: held})
		if int(requests)+sim.LeftOutVMs() == len(t.VMs) {
			break
		}
	}
	return demands, requests, income
}

// extremes returns the most of each resource that a VM takes, and the lowest hourly price for a unit of it.
func extremes(sim *env.Simulator) (largest trace.Vector, cheapest [trace.Resources]float64) {
	for r := range cheapest {
		cheapest[r] = math.Inf(1)
	}
	for vm := range sim.Trace.VMs {
		for r, amount := range &sim.Request(vm).Size {
			if amount > 0 && sim.Plays(vm) {
				largest[r], cheapest[r] = max(largest[r], amount), min(cheapest[r], sim.Request(vm).Price()/amount.Float())
			}
		}
	}
	return largest, cheapest
}
