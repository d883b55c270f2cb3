package env

import (
	"math"

	"github.com/vmsched/vmsched/env/trace"
)

const microsecondsPerHour = float64(3600 * trace.Second)

// ledger sums what accrues as time passes. Its own sums run over microseconds.
type ledger struct {
	now        trace.Time
	incomeRate float64
	meter      meter

	totals         Outcome // the counts and flags
	income, pmTime float64
	drawn          draw
}

func (l *ledger) open(now trace.Time) {
	*l = ledger{now: now, meter: meter{pms: l.meter.pms[:0]}}
}

func (l *ledger) clearTotals() { l.totals, l.income, l.pmTime, l.drawn = Outcome{}, 0, 0, draw{} }

// passTime moves the clock forward to an instant, unless it is there already.
func (e *Env) passTime(to trace.Time) {
	elapsed := float64(max(to-e.now, 0))
	e.now = max(e.now, to)
	e.income += e.incomeRate * elapsed
	e.pmTime += float64(e.pms) * elapsed
	if e.sim.metered {
		e.drawn.add(e.meter.total, elapsed)
	}
}

func (e *Env) measure(pm int) {
	if !e.isPool {
		e.meter.update(&e.cluster, pm)
	} else if e.sim.Scenario.SaveEnergy {
		e.meter.total = e.sim.leastDraw(&e.cluster, e.pms)
	}
}

// tally returns the outcome so far, without the bound and the list of rejections.
func (e *Env) tally() *Outcome {
	o := &e.totals
	o.Episode, o.PMs = e.episode, e.pms
	o.Capacity, o.Used = e.cluster.pooled.capacity, e.cluster.pooled.capacity
	o.Used.Sub(&e.cluster.pooled.free)
	o.Income, o.PMHours = e.income/microsecondsPerHour, e.pmTime/microsecondsPerHour
	o.KWh, o.AwakeHours = e.drawn.watts/microsecondsPerHour/1000, e.drawn.awake/microsecondsPerHour
	o.CoreHours, o.Work = e.drawn.cores/microsecondsPerHour, e.drawn.work/microsecondsPerHour
	o.Value = e.sim.objective.Of(o)
	return o
}

// Outcome returns the result of the episode so far, beside the bound of the whole episode.
func (e *Env) Outcome() Outcome {
	o := *e.tally()
	o.Truncated, o.Bound, o.Shortfall = e.truncated, math.NaN(), math.NaN()
	if e.sim.objective.Bounded {
		bound := e.bound()
		o.Truncated, o.Bound, o.Shortfall = e.truncated || e.pool.truncated, bound.Value, e.shortfall()
	}
	if o.Rejected > 0 {
		o.Rejections = make([]int32, 0, o.Rejected)
		for vm := e.episode.Start + e.sim.Scenario.Warmup; vm < e.next; vm++ {
			if request := &e.sim.Trace.VMs[vm]; e.actions[vm-e.episode.Start] == nowhere {
				o.Rejections = append(o.Rejections, int32(vm))
				o.LostIncome += e.flavor(vm).price * (e.heldUntil(request) - request.Arrival).Hours()
			}
		}
	}
	return o
}

func (e *Env) heldUntil(vm *trace.VM) trace.Time {
	if e.sim.Scenario.Release {
		return min(vm.Release, e.now)
	}
	return e.now
}
