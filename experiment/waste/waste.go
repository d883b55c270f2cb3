// Package waste says why a fleet has more PMs on than its bound.
//
// The excess is free room on PMs that are on, in the resource that is most in demand. Room on a node is
// stranded where another resource would run out first, and for the share of the demand that does not fit
// there at all. The rest is pinned: requests could use it, but the PM's own VMs keep it on meanwhile, and
// the oldest of them is held to account.
package waste

import (
	"cmp"
	"context"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Waste is a number of PMs beyond the bound, by cause.
type Waste struct {
	Stranded, Pinned float64
	// The parts of each, largest first: by the flavour that cannot use the room, and by that of a PM's oldest VM.
	StrandedFor, PinnedBy []Part
}

// Part is the PMs of waste that are put down to one flavour.
type Part struct {
	Size trace.Vector
	PMs  float64
}

// Meter measures the waste in a simulator's clusters. Goroutines may share it.
type Meter struct {
	sim    *env.Simulator
	demand []env.Flavor // the shares add up to 1
	// By resource: what a request asks for on average, and the share of the requests that ask for any.
	mean, needed [trace.Resources]float64
}

// NewMeter returns a meter that takes the commonest requests of the training split for the demand.
func NewMeter(sim *env.Simulator) *Meter {
	const requests = 64
	m, total := &Meter{sim: sim, demand: sim.CommonRequests(requests)}, 0.0
	for _, flavor := range m.demand {
		total += flavor.Share
	}
	for i := range m.demand {
		flavor := &m.demand[i]
		flavor.Share /= total
		for r, amount := range flavor.Size {
			m.mean[r] += flavor.Share * amount.Float()
			if amount > 0 {
				m.needed[r] += flavor.Share
			}
		}
	}
	return m
}

// Measure returns the waste in a cluster, which adds up to its PMs on less the bound.
func (m *Meter) Measure(c *env.Cluster) Waste {
	sum := newTally()
	m.add(sum, c, 1)
	return sum.scaledTo(sum.total())
}

// Average plays a fleet's episode, and returns the time-average of the waste in its window, which adds
// up to the outcome's shortfall. The causes are sampled about env.Stretches times.
func (m *Meter) Average(ctx context.Context, policy env.Policy, episode env.Episode) (Waste, error) {
	w, _, err := m.Play(policy, episode, func(float64) error { return ctx.Err() })
	return w, err
}

// Play is Average for a caller that wants the outcome too. Now and then it tells report what share
// of the episode has been played since the last time, and an error from that ends the play.
func (m *Meter) Play(policy env.Policy, episode env.Episode, report func(share float64) error) (Waste, env.Outcome, error) {
	const reportedSteps = 256
	e := m.sim.NewEnv(nil)
	o, err := e.Reset(episode)
	if err != nil {
		return Waste{}, env.Outcome{}, err
	}
	played, counted := e.Played()
	vms := m.sim.Trace.VMs
	sampled := vms[min(counted, played.End-1)].Arrival
	interval := (vms[played.End-1].Arrival - sampled) / env.Stretches
	sum := newTally()
	for step := 0; !e.Done(); step++ {
		if err := e.LetMove(policy); err != nil {
			return Waste{}, env.Outcome{}, err
		}
		if elapsed := o.Cluster.Now - sampled; elapsed > interval {
			m.add(sum, o.Cluster, elapsed.Seconds())
			sampled = o.Cluster.Now
		}
		_, err := e.Step(policy.Place(o))
		if err == nil && step%reportedSteps == 0 {
			err = report(reportedSteps / float64(played.Len()))
		}
		if err != nil {
			return Waste{}, env.Outcome{}, err
		}
	}
	if sum.total() == 0 {
		m.add(sum, o.Cluster, 1)
	}
	outcome := e.Outcome()
	return sum.scaledTo(outcome.Shortfall), outcome, nil
}

// add adds the waste in a cluster, times a weight.
func (m *Meter) add(sum tally, c *env.Cluster, weight float64) {
	excess := float64(c.PMsOn() - m.sim.FewestPMs(c))
	if excess <= 0 {
		return
	}
	resource := scarcest(c)
	stranded, pinned := make([]float64, len(m.demand)), map[trace.Vector]float64{}
	var allRoom float64
	for action := range c.Actions() {
		pm, room := c.PM(action), c.Free(action)[resource].Float()
		if !c.On(pm) || room <= 0 {
			continue
		}
		allRoom += room
		fillable, limit := m.fillable(c.Free(action), resource)
		usable := fillable
		for i := range m.demand {
			stranded[i] += (room - fillable) * m.share(i, limit)
			if !fits(c, action, &m.demand[i].Request) {
				misfit := fillable * m.share(i, resource)
				stranded[i] += misfit
				usable -= misfit
			}
		}
		pinned[oldest(c, pm)] += usable
	}
	if allRoom == 0 {
		return
	}
	scale := weight * excess / allRoom
	for i, room := range stranded {
		sum.stranded[m.demand[i].Size] += room * scale
	}
	for size, room := range pinned {
		sum.pinned[size] += room * scale
	}
}

// fillable returns how much of a resource the demand could take from a node before another runs out, and
// which that is. It counts only resources that nearly every request needs; the others get by without.
func (m *Meter) fillable(free *trace.Vector, resource int) (amount float64, limit int) {
	const nearlyAll = 0.9
	amount, limit = free[resource].Float(), resource
	for r, mean := range m.mean {
		if filled := max(free[r], 0).Float() / mean * m.mean[resource]; r != resource && m.needed[r] > nearlyAll && filled < amount {
			amount, limit = filled, r
		}
	}
	return amount, limit
}

// share returns the i-th request's share of the demand for a resource.
func (m *Meter) share(i, resource int) float64 {
	return m.demand[i].Share * m.demand[i].Size[resource].Float() / cmp.Or(m.mean[resource], 1)
}

// scarcest returns the resource of which the PMs that are on have the largest share allocated.
func scarcest(c *env.Cluster) (resource int) {
	var capacity trace.Vector
	for pm := range c.PMs() {
		if c.On(pm) {
			capacity.Add(c.Capacity(pm))
		}
	}
	used, most := c.TotalUsed(), 0.0
	for r := range used {
		if share := used[r].Float() / capacity[r].Float(); capacity[r] > 0 && share > most {
			resource, most = r, share
		}
	}
	return resource
}

// fits reports whether r could use the node that an action names, alone or with its sibling.
func fits(c *env.Cluster, action int, r *env.Request) bool {
	if r.Split {
		action = min(action, c.Sibling(action))
	}
	return c.Fits(action, r)
}

// oldest returns the size of the VM that has run longest on a PM.
func oldest(c *env.Cluster, pm int) (size trace.Vector) {
	since := trace.Never
	for slot := range c.Slots(pm) {
		if vm := c.VM(slot); vm.Since <= since {
			size, since = vm.Request.Size, vm.Since
		}
	}
	return size
}

// tally sums waste by flavour.
type tally struct{ stranded, pinned map[trace.Vector]float64 }

func newTally() tally { return tally{map[trace.Vector]float64{}, map[trace.Vector]float64{}} }

func (t tally) total() float64 {
	_, stranded := parts(t.stranded, 1)
	_, pinned := parts(t.pinned, 1)
	return stranded + pinned
}

func (t tally) scaledTo(pms float64) (w Waste) {
	scale := pms / cmp.Or(t.total(), 1)
	w.StrandedFor, w.Stranded = parts(t.stranded, scale)
	w.PinnedBy, w.Pinned = parts(t.pinned, scale)
	return w
}

// parts returns the amounts that are more than rounding, times a scale and largest first, and their sum.
func parts(amounts map[trace.Vector]float64, scale float64) (list []Part, sum float64) {
	for size, amount := range amounts {
		if pms := amount * scale; pms > 1e-12 {
			list = append(list, Part{size, pms})
		}
	}
	slices.SortFunc(list, func(a, b Part) int { return cmp.Or(cmp.Compare(b.PMs, a.PMs), slices.Compare(a.Size[:], b.Size[:])) })
	for _, part := range list {
		sum += part.PMs
	}
	return list, sum
}
