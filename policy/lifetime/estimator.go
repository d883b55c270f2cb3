package lifetime

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// estimator classes VMs as they arrive, and learns from what becomes of them. Its caller gives each
// running VM a slot: a small number that no other running VM has.
type estimator struct {
	model    Model
	history  history
	slots    []slot
	arrivals uint32
	waiting  [stages][]pupil // the VMs that have begun each stage, the earliest first
	due      trace.Time      // no VM reaches the end of a stage before this
}

// slot holds a running VM whose start was seen, or is the zero value.
type slot struct {
	serial  uint32
	number  int // in its series
	series  uint64
	arrival trace.Time
}

// pupil is a VM that the model has yet to learn from.
type pupil struct {
	forecast
	slot    int32
	serial  uint32
	arrival trace.Time
}

// forecast is what the model predicts for a VM when it starts.
type forecast struct {
	circumstances circumstances
	class         Class
	prospect      prospect
	weight        float32
}

func newEstimator(m *Model) *estimator {
	return &estimator{model: *m, history: history{series: map[uint64]*series{}}}
}

func (e *estimator) clone() *estimator {
	clone := *e
	clone.history, clone.slots = e.history.clone(), slices.Clone(e.slots)
	for stage, pupils := range e.waiting {
		clone.waiting[stage] = slices.Clone(pupils)
	}
	return &clone
}

// forecast returns the forecast for a VM that arrives now, and does not record the VM.
func (e *estimator) forecast(id identity, now trace.Time) (f forecast) {
	var place int
	f.circumstances, place = e.history.describe(id, now)
	f.prospect = e.model.prospect(&f.circumstances)
	f.class = f.prospect.class()
	f.weight = float32(1 / math.Sqrt(float64(1+place))) // the VMs of a batch are alike, so its later ones count for less
	return f
}

// arrive records the start of a VM.
func (e *estimator) arrive(at int, id identity, f *forecast, now trace.Time) {
	e.catchUp(now)
	if missing := at + 1 - len(e.slots); missing > 0 {
		e.slots = append(e.slots, make([]slot, missing)...)
	}
	e.arrivals = max(e.arrivals+1, 1)
	number := e.history.arrive(id, now)
	e.slots[at] = slot{serial: e.arrivals, number: number, series: id.series, arrival: now}
	e.waiting[0] = append(e.waiting[0], pupil{*f, int32(at), e.arrivals, now})
	e.due = min(e.due, now+ages[0])
}

// leave records the end of the VM in a slot, if its start was seen.
func (e *estimator) leave(at int, now trace.Time) {
	e.catchUp(now - 1)
	if at >= len(e.slots) || e.slots[at].serial == 0 {
		return
	}
	vm := e.slots[at]
	e.slots[at] = slot{}
	e.history.leave(vm.series, vm.number, now-vm.arrival)
}

// catchUp learns from the stages that have ended by now. A VM that leaves early waits for the end of its
// stage too: if early ends were learned sooner than survivals, the model would lean towards short lives.
func (e *estimator) catchUp(now trace.Time) {
	if now < e.due {
		return
	}
	e.due = trace.Never
	for stage, age := range ages {
		pupils := e.waiting[stage]
		for ; len(pupils) > 0 && pupils[0].arrival+age <= now; pupils = pupils[1:] {
			vm := &pupils[0]
			running := e.slots[vm.slot].serial == vm.serial
			e.model.learn(vm, stage, running)
			if running && stage+1 < stages {
				e.waiting[stage+1] = append(e.waiting[stage+1], *vm)
			}
		}
		e.waiting[stage] = pupils
		if len(pupils) > 0 {
			e.due = min(e.due, pupils[0].arrival+age)
		}
	}
}

// replay shows the estimator a trace up to the arrival of VM end-1, and tells each VM's forecast.
func (e *estimator) replay(t *trace.Trace, end int, tell func(vm int, f *forecast)) {
	if end == 0 {
		return
	}
	e.slots = make([]slot, end)
	for number, created := range t.Events {
		vm := &t.VMs[number]
		if !created {
			e.leave(number, vm.Release)
			continue
		}
		id := identify(&t.Flavors[vm.Flavor], t.Terms[vm.Terms].Group)
		f := e.forecast(id, vm.Arrival)
		tell(number, &f)
		e.arrive(number, id, &f, vm.Arrival)
		if number == end-1 {
			return
		}
	}
}

// Fit returns what can be learned from a trace by the time that the first n of its VMs have arrived.
func Fit(t *trace.Trace, n int) *Model {
	e := newEstimator(new(Model))
	e.replay(t, n, func(int, *forecast) {})
	return new(e.model)
}

// Classify returns the classes that a Watcher gives the first n VMs of a trace.
func (m *Model) Classify(t *trace.Trace, n int) []Class {
	classes := make([]Class, n)
	newEstimator(m).replay(t, n, func(vm int, f *forecast) { classes[vm] = f.class })
	return classes
}

// Batches returns the batches among the first n VMs of a trace: VMs of one flavour and group that arrive
// one after another, and tend to leave together.
func Batches(t *trace.Trace, n int) (batches []trace.Span) {
	for number, vm := range t.VMs[:n] {
		previous := t.VMs[max(number-1, 0)]
		if number == 0 || vm.Flavor != previous.Flavor || vm.Terms != previous.Terms || vm.Arrival-previous.Arrival > batchGap {
			batches = append(batches, trace.Span{Start: number})
		}
		batches[len(batches)-1].End = number + 1
	}
	return batches
}
