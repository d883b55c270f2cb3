package env

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

const microsecondsPerHour = float64(3600 * trace.Second)

// ledger sums what accrues as time passes.
type ledger struct {
	incomeRate, costRate float64      // for an hour
	onCapacity           trace.Vector // of the PMs that are on, in a fleet
	askedGPUs            trace.Quantity
	meter                meter
	sums
}

// sums is what has accrued since the first counted VM. Its own fields run over microseconds.
type sums struct {
	since              trace.Time
	totals             Outcome // the counts and flags
	income, cost       float64
	unpaidTime         float64 // that of the PMs which were added later, from since until then
	onTime, fewestTime float64
	drawn              draw
}

func (l *ledger) reset() { l.copyFrom(&ledger{}) }

// copyFrom takes over the rates of source, and none of its sums.
func (l *ledger) copyFrom(source *ledger) {
	l.incomeRate, l.costRate, l.onCapacity, l.askedGPUs = source.incomeRate, source.costRate, source.onCapacity, source.askedGPUs
	l.meter = meter{source.meter.total, append(l.meter.pms[:0], source.meter.pms...)}
	l.sums.clear(0)
}

func (s *sums) clear(now trace.Time) {
	rejections, stretches := s.totals.Rejections[:0], s.totals.Stretches[:0]
	*s = sums{since: now}
	s.totals.Rejections, s.totals.Stretches = rejections, stretches
}

func (e *Env) clearTotals() { e.sums.clear(e.cluster.Now) }

// passTime moves the clock forward to an instant, unless it is there already.
func (e *Env) passTime(to trace.Time) {
	to = max(to, e.cluster.Now)
	e.income += e.incomeRate * float64(to-e.cluster.Now)
	e.cluster.Now = to
}

// accrue adds the time up to an instant to the sums that only power models and fleets need.
// It must be called before passTime moves the clock.
func (e *Env) accrue(to trace.Time) {
	if to <= e.cluster.Now {
		return
	}
	elapsed := float64(to - e.cluster.Now)
	e.onTime += float64(e.cluster.on) * elapsed
	e.cost += e.costRate * elapsed
	if e.sim.metered {
		if e.isPool {
			e.meter.total.watts = e.leastWatts()
		}
		e.drawn.add(e.meter.total, elapsed)
	}
	e.sim.rules.elapse(e, to)
}

// switchedPM accounts for a PM of a fleet that has just gone on or off.
func (e *Env) switchedPM(pm int) {
	machine, change, sign := e.cluster.Machine(pm), e.onCapacity.Sub, -1.0
	if e.cluster.On(pm) {
		change, sign = e.onCapacity.Add, 1
	}
	e.costRate += sign * machine.Cost
	for range e.cluster.Nodes() {
		change(&machine.Capacity)
	}
}

// tally returns the outcome so far, without the bound. It holds until the next change.
func (e *Env) tally() *Outcome {
	o := &e.totals
	o.Episode, o.PMs, o.Cut = e.episode, e.pms, e.truncated
	o.Capacity, o.Used = e.cluster.total.capacity, e.cluster.TotalUsed()
	o.Hours, o.Income, o.Cost = (e.cluster.Now - e.since).Hours(), e.income/microsecondsPerHour, e.cost/microsecondsPerHour
	o.PMHours, o.AwakeHours = (float64(e.pms)*float64(e.cluster.Now-e.since)-e.unpaidTime)/microsecondsPerHour, e.onTime/microsecondsPerHour
	o.KWh = e.drawn.watts / microsecondsPerHour / 1000
	o.CoreHours, o.Work = e.drawn.cores/microsecondsPerHour, e.drawn.work/microsecondsPerHour
	e.sim.rules.tally(e, o)
	o.Value = e.sim.Traits.Objective.Of(o)
	return o
}

// Value returns the scenario's objective so far. It is cheaper than Outcome.
func (e *Env) Value() float64 {
	if e.next < e.stage.counted {
		return 0
	}
	return e.tally().Value
}

// Watts returns what the cluster draws now, or zero if its PMs have no power model.
func (e *Env) Watts() float64 { return e.meter.total.watts }

// Outcome returns the result of the episode so far, beside the bound of the whole episode.
func (e *Env) Outcome() Outcome {
	o := *e.tally()
	o.Rejections, o.Stretches = slices.Concat(o.Rejections), slices.Concat(o.Stretches)
	o.Counted = trace.Span{Start: min(e.stage.counted, e.next), End: e.next}
	o.LeftOut = e.stage.leftOutBetween(min(e.episode.Start, e.stage.counted), e.next)
	o.Truncated, o.Bound, o.Shortfall = e.truncated, math.NaN(), math.NaN()
	if e.sim.Traits.Objective.Bounded {
		o.Truncated, o.Bound, o.Shortfall = e.truncated || e.bound().cut, e.bound().value, e.shortfall()
	}
	return o
}
