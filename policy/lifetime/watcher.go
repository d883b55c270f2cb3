package lifetime

import (
	"math"
	"slices"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Watcher follows the VMs of one cluster and learns from them. Its answers depend only on what has
// happened there, and goroutines may ask it at once while the cluster stands still.
//
// So that scores can be kept, its outlooks are as of the last Review, and not of this instant.
type Watcher struct {
	estimator *estimator // nil in a rehearsal
	script    []Class    // of a rehearsal: the classes of the VMs to come
	model     *Model     // the estimator's, if there is one
	vms       []watched  // by slot
	tallies   []tally    // by PM
	batch     batch
	batchPM   int // where the batch's latest VM went
	mates     int // how many of its VMs in a row went there

	origin   trace.Time
	review   Review
	reviewed float32 // its time, in ageUnits from the origin
	outlooks *outlooks
	arrivals int // since the review
	unlisted int // arrivals since the outlooks were made

	latest *latestForecast
}

type watched struct {
	running bool
	recent  bool // it has started since the last review, or brought that review on
	class   Class
	pm      int32
	// independence is less than 1 for a VM that joined its batch on a PM, since they tend to leave together.
	independence float32
	cores        float32
	born         float32 // in ageUnits from the watcher's origin
}

// latestForecast saves making the same forecast for a placement and then for the arrival.
type latestForecast struct {
	sync.Mutex
	valid  bool
	series uint64
	at     trace.Time
	forecast
}

// Review is a cluster as it stood when the outlooks were last brought up to date. That is about once an
// hour, or when new VMs may have taken half of the Shelter.
type Review struct {
	Number int // counts the reviews
	At     trace.Time
	PMsOn  int
	Busy   [trace.Resources]float32 // the allocated share of each resource, on the PMs that are on
	// Ebb is the share by which the use of each resource has fallen from its peak, which fades over a week.
	Ebb [trace.Resources]float32
	// Shelter is the share of the PMs that are on that is free, counting only those that their VMs will keep
	// on for days. A VM that stays for long does no harm there.
	Shelter float32

	peak    [trace.Resources]float64
	ceiling trace.Vector // the use that brings the next review forward
}

// Watch returns the watcher that follows c with this model, and attaches one if there is none.
// The VMs that are running by then are of the class Unseen, so attach it early.
func (m *Model) Watch(c *env.Cluster) *Watcher {
	return env.Attached(c, m, func() *Watcher {
		e := newEstimator(m)
		return newWatcher(c, &Watcher{estimator: e, model: &e.model})
	})
}

// Rehearse attaches a watcher that learns nothing, and gives the VMs that arrive the listed classes in turn.
// Training plays a thinned trace many times with it, and the classes that Classify found on the whole one.
func (m *Model) Rehearse(c *env.Cluster, classes []Class) {
	env.Attached(c, m, func() *Watcher { return newWatcher(c, &Watcher{script: classes, model: m}) })
}

func newWatcher(c *env.Cluster, w *Watcher) *Watcher {
	w.origin, w.latest, w.outlooks = c.Now, new(latestForecast), w.model.table.outlooks()
	for pm := range c.PMs() {
		for slot := range c.Slots(pm) {
			w.note(c, slot, Unseen, 1)
		}
	}
	w.reviewNow(c)
	return w
}

// Clone implements env.Witness.
func (w *Watcher) Clone() env.Witness {
	clone := *w
	clone.vms, clone.tallies, clone.latest = slices.Clone(w.vms), slices.Clone(w.tallies), new(latestForecast)
	if w.estimator != nil {
		clone.estimator = w.estimator.clone()
		clone.model = &clone.estimator.model
	}
	return &clone
}

func (w *Watcher) note(c *env.Cluster, slot env.Slot, class Class, independence float32) {
	if missing := int(slot) + 1 - len(w.vms); missing > 0 {
		w.vms = append(w.vms, make([]watched, missing)...)
	}
	vm := c.VM(slot)
	w.vms[slot] = watched{
		running: true, class: class, pm: int32(c.PM(vm.Action)),
		independence: independence, cores: float32(vm.Request.Size[trace.CPU].Float()), born: w.units(vm.Since),
	}
}

// units returns a time in ageUnits from the origin. A float32 has that to the minute for years.
func (w *Watcher) units(t trace.Time) float32 { return float32(t-w.origin) / float32(ageUnit) }

// independence returns how much of a VM's chance to stay is its own, beside so many of its batch.
func independence(mates int) float32 { return 1 / float32(1+MateWeight*mates) }

// MateWeight says how alike a batch is: a VM that joins n of its batch on a PM counts as 1/(1 + MateWeight*n).
const MateWeight = 2

// Arrived implements env.Witness. A VM that is over a minute old already is of the class Unseen.
func (w *Watcher) Arrived(c *env.Cluster, slot env.Slot) {
	isNew := c.Now-c.VM(slot).Since <= minute
	if isNew {
		w.started(c, slot)
	} else {
		w.note(c, slot, Unseen, 1)
	}
	pm := int(w.vms[slot].pm)
	w.count(pm, slot, 1)
	w.arrivals++
	used, overtaken := c.TotalUsed(), c.Now-w.review.At >= hour
	if w.arrivals >= c.PMsOn()/16 && (overtaken || !w.review.ceiling.Holds(&used)) {
		w.reviewNow(c)
	}
	w.vms[slot].recent = isNew
	w.findLatest(c, pm, env.NoSlot)
}

func (w *Watcher) started(c *env.Cluster, slot env.Slot) {
	vm := c.VM(slot)
	id, pm := identify(&vm.Request.Size, vm.Request.Terms.Group), c.PM(vm.Action)
	if !w.batch.takes(id, c.Now) || pm != w.batchPM {
		w.mates = 0
	}
	f := w.forecast(id, c.Now)
	w.note(c, slot, f.class, independence(w.mates))
	w.batch, w.batchPM = batch{id, c.Now, 1}, pm
	w.mates++
	if w.estimator == nil {
		w.script = w.script[min(1, len(w.script)):]
		return
	}
	w.estimator.arrive(int(slot), id, &f, c.Now)
	w.latest.valid = false
	w.unlisted++
}

// Leaving implements env.Witness.
func (w *Watcher) Leaving(c *env.Cluster, slot env.Slot) {
	vm := &w.vms[slot]
	w.count(int(vm.pm), slot, -1)
	w.findLatest(c, int(vm.pm), slot)
	vm.running = false
	if w.estimator != nil {
		w.estimator.leave(int(slot), c.Now)
		w.latest.valid = false
	}
}

// Moved implements env.Witness.
func (w *Watcher) Moved(c *env.Cluster, slot env.Slot) {
	from, to := int(w.vms[slot].pm), c.PM(c.VM(slot).Action)
	w.vms[slot].pm = int32(to)
	w.count(from, slot, -1)
	w.count(to, slot, 1)
	w.findLatest(c, from, env.NoSlot)
	w.findLatest(c, to, env.NoSlot)
}

func (w *Watcher) reviewNow(c *env.Cluster) {
	const worthListing = 500 // arrivals
	if w.unlisted >= worthListing {
		w.outlooks, w.unlisted = w.model.table.outlooks(), 0
	}
	review := &w.review
	fading := math.Exp(-float64(max(c.Now-review.At, 0)) / float64(7*day))
	review.Number, review.At, review.PMsOn, w.arrivals = review.Number+1, c.Now, c.PMsOn(), 0
	w.reviewed = w.units(c.Now)
	w.recount()
	var capacity trace.Vector
	var shelter float64
	for pm := range c.PMs() {
		if c.On(pm) {
			capacity.Add(c.Capacity(pm))
			shelter += w.shelter(c, pm) / float64(c.PMsOn())
		}
	}
	review.Shelter = float32(shelter)
	for r, used := range c.TotalUsed() {
		review.ceiling[r] = used + trace.Quantity((shelter/2+0.01)*float64(capacity[r])*float64(c.Nodes()))
		review.Busy[r] = float32(float64(used) / float64(max(capacity[r], 1)) / float64(c.Nodes()))
		review.peak[r] = max(review.peak[r]*fading, float64(used))
		review.Ebb[r] = float32((review.peak[r] - float64(used)) / max(review.peak[r], 1))
	}
}

// shelter returns the free share of a PM, times the chance that a VM on it stays until the last horizon.
func (w *Watcher) shelter(c *env.Cluster, pm int) float64 {
	staying, _ := w.Staying(pm, Horizons-1)
	allocated := c.Utilization(pm)
	return max(1-slices.Max(allocated[:]), 0) * (1 - math.Exp(-StayingRate*float64(staying)))
}

func (w *Watcher) forecast(id identity, now trace.Time) forecast {
	switch {
	case w.estimator != nil:
	case len(w.script) > 0:
		return forecast{class: w.script[0]}
	default:
		return forecast{class: Unseen}
	}
	l := w.latest
	l.Lock()
	defer l.Unlock()
	if !l.valid || l.series != id.series || l.at != now {
		l.valid, l.series, l.at, l.forecast = true, id.series, now, w.estimator.forecast(id, now)
	}
	return l.forecast
}

// Review returns the last review. The caller must not change it.
func (w *Watcher) Review() *Review { return &w.review }

// Prospects is what is known of the future of a VM that is to be placed.
type Prospects struct {
	Class  Class
	Lasts  Outlook // the chances that it is still running
	Mates  int     // how many VMs of its batch have just gone to the same PM, one after another
	MatePM int     // that PM, or -1
}

// Newcomer returns the prospects of a VM that arrives now.
func (w *Watcher) Newcomer(c *env.Cluster, r *env.Request) Prospects {
	id := identify(&r.Size, r.Terms.Group)
	class := w.forecast(id, c.Now).class
	p := Prospects{Class: class, Lasts: w.outlooks[class][0], MatePM: -1}
	if w.batch.takes(id, c.Now) {
		p.Mates, p.MatePM = w.mates, w.batchPM
	}
	return p
}

// Resident returns the prospects of a running VM.
func (w *Watcher) Resident(slot env.Slot) Prospects {
	vm := &w.vms[slot]
	return Prospects{Class: vm.class, Lasts: *w.outlookOf(vm), MatePM: -1}
}

// Survival returns the chance that a running VM is still running after a further time. Unlike an
// Outlook it is as of this instant, and it takes about a hundred times as long.
func (w *Watcher) Survival(c *env.Cluster, slot env.Slot, further trace.Time) float64 {
	return w.model.Survival(w.vms[slot].class, c.Now-c.VM(slot).Since, further)
}
