package env

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// ErrEpisodeOver is returned by a Step that follows the end of an episode.
var ErrEpisodeOver = errors.New("the episode is over")

// Env plays one episode at a time. It belongs to one goroutine.
type Env struct {
	// Watch, if not nil, is told of every change to the cluster.
	Watch func(Event)

	sim         *Simulator
	reward      Reward
	transition  Transition
	cluster     Cluster
	observation Observation
	episode     Episode
	pms         int
	next, limit int  // the current VM, and the one that the episode stops before
	cut         bool // the limit is Episode.End, which comes too soon
	released    int  // the position in Trace.Releases
	actions     []int32
	queue       departures
	ledger

	terminated, truncated bool

	isPool   bool
	pool     *Env // plays the bound
	hasBound bool
	stopped  *Env // plays first-fit, to find the length of a waiting episode
}

// Event is a change to the cluster.
type Event struct {
	Kind   EventKind
	Time   trace.Time
	VM     int // the VM that caused it
	Action int // where the VM is placed or released; the new number of PMs when the cluster grows
}

// EventKind tells events apart.
type EventKind int

// The kinds of Event.
const (
	Placed EventKind = iota
	Released
	Rejected
	Grown
)

// Step is the result of a placement.
type Step struct {
	Reward     float64
	Terminated bool // the episode ended by the scenario's rules
	Truncated  bool // it was cut off at Episode.End
}

const (
	nowhere = -1 // the action recorded for a rejected VM
	// reservedVMs is the episode length up to which Reset sets all memory aside.
	reservedVMs = 1 << 15
)

// NewEnv returns an environment that needs a Reset. With a nil reward every step gives zero.
func (s *Simulator) NewEnv(reward Reward) *Env { return &Env{sim: s, reward: reward, terminated: true} }

// Reset begins an episode. Every Step updates the observation in place. An episode may be over
// before its first step: see Done.
func (e *Env) Reset(episode Episode) (*Observation, error) {
	vms := len(e.sim.Trace.VMs)
	episode.End = cmp.Or(episode.End, vms)
	if episode.Start < 0 || episode.Start >= episode.End || episode.End > vms {
		return nil, fmt.Errorf("an episode cannot start at VM %d: the VMs are numbered from 0 to %d", episode.Start, min(episode.End, vms)-1)
	}
	if episode.Requests < 0 || episode.PMs < 0 {
		return nil, fmt.Errorf("the episode at VM %d has a negative number of requests or PMs", episode.Start)
	}
	episode.Requests = cmp.Or(episode.Requests, e.sim.Scenario.Requests)
	if episode.Requests == 0 && e.sim.waiting != nil {
		episode.Requests = e.waitingLength(episode)
	}
	e.begin(episode)
	return &e.observation, nil
}

// begin starts an episode that Reset has checked and completed.
func (e *Env) begin(episode Episode) {
	scenario, first := &e.sim.Scenario, &e.sim.Trace.VMs[episode.Start]
	e.episode, e.next, e.released = episode, episode.Start, int(first.Released)
	e.limit, e.cut = episode.End, true
	if episode.Requests > 0 && episode.Requests <= episode.End-episode.Start-scenario.Warmup {
		e.limit, e.cut = episode.Start+scenario.Warmup+episode.Requests, false
	}
	reserved := min(e.limit-e.next, reservedVMs)
	e.actions = slices.Grow(e.actions[:0], reserved)
	if e.sim.waiting != nil {
		e.queue = slices.Grow(e.queue[:0], reserved)
	}
	e.terminated, e.truncated, e.hasBound, e.pms = false, false, false, 0
	e.ledger.open(first.Arrival)
	e.observation = Observation{Cluster: &e.cluster}
	e.cluster.reset(scenario.Layout, 0)
	e.addPMs(cmp.Or(episode.PMs, len(scenario.Machines)))
	e.advance()
}

// Done reports whether the episode is over.
func (e *Env) Done() bool { return e.terminated || e.truncated }

// Observation returns what Reset returned.
func (e *Env) Observation() *Observation { return &e.observation }

// Episode returns the current episode, with its defaults filled in.
func (e *Env) Episode() Episode { return e.episode }

// VM returns the number of the VM to place next, or of the one that the episode ended at.
func (e *Env) VM() int { return e.next }

// Actions returns the action of each VM so far, or -1 for a rejected one. It holds until the next Step.
func (e *Env) Actions() []int32 { return e.actions }

// Step places the current VM and moves on to the next that fits somewhere.
// An illegal action is an error and changes nothing.
func (e *Env) Step(action int) (Step, error) {
	if e.Done() {
		return Step{}, ErrEpisodeOver
	}
	f := e.flavor(e.next)
	if err := e.cluster.Place(action, e.request(f)); err != nil {
		return Step{}, err
	}
	if e.reward != nil {
		e.transition.open(e, f, action)
	}
	e.actions = append(e.actions, int32(action))
	e.observation.Placed++
	e.totals.Allocations++
	e.incomeRate += f.price
	e.changed(Placed, e.next, action)
	if e.sim.waiting != nil {
		e.schedule(e.next)
	} else if e.sim.Scenario.Overflow == Expand && e.crowded() {
		e.grow()
	}
	e.next++
	e.advance()
	step := Step{Terminated: e.terminated, Truncated: e.truncated}
	if e.reward != nil {
		step.Reward = e.reward(e.transition.close())
		e.totals.Return += step.Reward
	}
	return step, nil
}

func (e *Env) flavor(vm int) *flavor { return &e.sim.flavors[e.sim.Trace.VMs[vm].Flavor] }

// advance moves to the next VM that fits somewhere, or ends the episode.
func (e *Env) advance() {
	scenario := &e.sim.Scenario
	for ; e.next < e.limit; e.next++ {
		vm := &e.sim.Trace.VMs[e.next]
		f := &e.sim.flavors[vm.Flavor]
		if e.sim.waiting != nil {
			e.releaseDue(max(e.now, vm.Arrival))
		} else if scenario.Release {
			e.releaseBefore(vm)
		}
		e.passTime(vm.Arrival)
		if scenario.Warmup > 0 && e.next == e.episode.Start+scenario.Warmup {
			e.clearTotals()
		}
		e.observation.Request = f.Request
		if f.oversized {
			if e.next < e.episode.Start+scenario.Warmup {
				e.clearTotals()
			}
			e.terminated, e.totals.Oversized, e.observation.first = true, true, nowhere
			return
		}
		if e.fits(f) && scenario.Overflow != Wait {
			return
		}
		if e.observation.first < 0 && e.cluster.pooled.free.Holds(&f.Size) {
			e.transition.Misfits++
		}
		switch scenario.Overflow {
		case Stop:
			e.terminated = true
		case Expand:
			for !e.fits(f) {
				e.grow()
			}
		case Wait:
			e.waitForRoom(vm, f)
		case Reject:
			e.reject()
			continue
		}
		return
	}
	if e.limit <= e.episode.Start+scenario.Warmup {
		e.clearTotals()
	}
	e.terminated, e.truncated = !e.cut, e.cut
}

// fits looks for the first legal action of the current VM.
func (e *Env) fits(f *flavor) bool {
	e.observation.first = e.cluster.firstFit(e.request(f))
	return e.observation.first >= 0
}

// releaseBefore applies the trace's releases up to the creation of vm.
func (e *Env) releaseBefore(vm *trace.VM) {
	for _, gone := range e.sim.Trace.Releases[e.released:vm.Released] {
		if int(gone) >= e.episode.Start {
			e.release(int(gone), e.sim.Trace.VMs[gone].Release)
		}
	}
	e.released = int(vm.Released)
}

func (e *Env) release(vm int, at trace.Time) {
	action := int(e.actions[vm-e.episode.Start])
	if action == nowhere {
		return
	}
	e.passTime(at)
	f := e.flavor(vm)
	e.cluster.Release(action, e.request(f))
	e.incomeRate -= f.price
	e.changed(Released, vm, action)
}

func (e *Env) reject() {
	e.actions = append(e.actions, nowhere)
	e.totals.Rejected++
	e.tell(Rejected, e.next, nowhere)
}

// crowded reports whether the allocated share of a resource calls for more PMs.
func (e *Env) crowded() bool {
	if above := e.sim.Scenario.GrowAbove; above > 0 && !e.isPool {
		for r, capacity := range e.cluster.pooled.capacity {
			if capacity > 0 && float64(capacity-e.cluster.pooled.free[r])/float64(capacity) > above {
				return true
			}
		}
	}
	return false
}

func (e *Env) grow() {
	e.addPMs(e.sim.Scenario.GrowBy)
	e.tell(Grown, e.next, e.pms)
}

func (e *Env) addPMs(n int) {
	if e.isPool {
		e.growPool(n)
	} else {
		e.cluster.Grow(n)
	}
	for range n {
		e.pms++
		if e.sim.metered {
			e.measure(e.pms - 1)
		}
	}
}

func (e *Env) changed(kind EventKind, vm, action int) {
	if e.sim.metered {
		e.measure(e.cluster.PM(action))
	}
	e.tell(kind, vm, action)
}

func (e *Env) tell(kind EventKind, vm, action int) {
	if e.Watch != nil {
		e.Watch(Event{kind, e.now, vm, action})
	}
}
