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

	state
	sim         *Simulator
	reward      Reward
	transition  Transition
	observation Observation
	episode     Episode
	stage       stage
	actions     []int32
	draft       Draft
	fetched     int // keeps the compiler from dropping the reads of fetchLeaving

	terminated, truncated bool

	// A pool is an Env whose cluster has no PMs, only their total resources.
	isPool     bool
	knownBound bound
	hasBound   bool
	*scouts
}

// scouts holds the environments that play an episode ahead, each made on first use. They keep nothing
// from one play to the next, so the environments of one goroutine may share them.
type scouts struct {
	pool     *Env
	stopping *Env // see recovering
}

// state is what changes as an episode is played, and what a Snapshot keeps.
type state struct {
	cluster Cluster
	pms     int // those paid for
	next    int // the current VM
	credits credits
	queue
	ledger
}

// Event is a change to the cluster.
type Event struct {
	Kind   EventKind
	Time   trace.Time
	VM     int // the VM that caused it
	Action int // where the VM is placed, released or moved to; the new number of PMs when the cluster grows
	Cards  Cards
	From   int // the action that a moved VM leaves
}

// EventKind tells events apart.
type EventKind int

// The kinds of Event.
const (
	Placed EventKind = iota
	Released
	Rejected
	Grown
	Moved
)

// Step is the result of a placement.
type Step struct {
	Reward     float64
	Terminated bool // the episode ended by the scenario's rules
	Truncated  bool // it was cut off at Episode.End
}

const (
	nowhere = -1 // the action recorded for a VM that is rejected or left out
	// reservedVMs is the length that Reset sets memory aside for, where it cannot know an episode's. A Vector pays it for each slot.
	reservedVMs = 1 << 10
)

// NewEnv returns an environment that needs a Reset. With a nil reward every step gives zero.
func (s *Simulator) NewEnv(reward Reward) *Env { return s.newEnv(reward, new(scouts)) }

func (s *Simulator) newEnv(reward Reward, shared *scouts) *Env {
	return &Env{sim: s, reward: reward, terminated: true, scouts: shared}
}

// Reset begins an episode. Every Step updates the observation in place. An episode may be over
// before its first step: see Done.
func (e *Env) Reset(episode Episode) (*Observation, error) {
	vms := len(e.sim.vms)
	episode.End = cmp.Or(episode.End, vms)
	episode.Requests = cmp.Or(episode.Requests, e.sim.Scenario.Requests)
	shuffled := e.sim.Traits.Shuffled
	switch {
	case episode.Start < 0 || episode.Start >= episode.End && !shuffled || episode.End > vms:
		return nil, fmt.Errorf("an episode cannot start at VM %d: the VMs are numbered from 0 to %d", episode.Start, min(episode.End, vms)-1)
	case episode.Requests < 0 || episode.PMs < 0:
		return nil, fmt.Errorf("the episode at VM %d has a negative number of requests or PMs", episode.Start)
	case episode.From != nil && episode.From.next > episode.Start && !shuffled:
		return nil, fmt.Errorf("an episode that goes on from VM %d cannot start at VM %d", episode.From.next, episode.Start)
	}
	e.begin(episode)
	return &e.observation, nil
}

// begin starts an episode that Reset has checked.
func (e *Env) begin(episode Episode) {
	e.setStage(episode)
	e.terminated, e.truncated, e.hasBound = false, false, false
	e.observation = Observation{Cluster: &e.cluster, Request: &e.sim.requests[0], first: nowhere}
	if episode.From != nil {
		e.restore(episode.From)
	} else {
		e.empty()
	}
	reserved := max(e.stage.limit-e.next, 0)
	if e.sim.Traits.Stops { // the episode may end far sooner
		reserved = min(reserved, reservedVMs)
	}
	e.actions, e.running = slices.Grow(e.actions[:0], reserved), slices.Grow(e.running, reserved)
	e.advance()
}

// empty gives the episode its PMs, with nothing on them.
func (e *Env) empty() {
	first := &e.stage.vms[e.stage.first]
	e.next, e.pms, e.credits = e.stage.first, 0, 0
	e.queue.reset(e.next, int(first.Released))
	e.ledger.reset()
	e.cluster.reset(e.stage.catalog)
	e.cluster.Now = first.Arrival
	if e.stage.elastic {
		e.cluster.makeElastic()
	} else {
		e.addPMs(e.sim.pmsOf(e.episode.PMs))
	}
}

// Done reports whether the episode is over.
func (e *Env) Done() bool { return e.terminated || e.truncated }

// Observation returns what Reset returned.
func (e *Env) Observation() *Observation { return &e.observation }

// Episode returns the current episode, with its defaults filled in.
func (e *Env) Episode() Episode { return e.episode }

// VM returns the number of the VM to place next, or of the one that the episode ended at.
func (e *Env) VM() int { return e.next }

// Actions returns the choice for each VM since Reset, or -1 for one that was rejected or left out.
// It holds until the next Step.
func (e *Env) Actions() []int32 { return e.actions }

// Step places the current VM and moves on to the next that fits somewhere. The choice is an action,
// or what OnCard returns. An illegal one is an error and changes nothing.
func (e *Env) Step(choice int) (Step, error) {
	if e.Done() {
		return Step{}, ErrEpisodeOver
	}
	r, on := e.observation.Request, e.cluster.on
	action, cards := choice, Cards(0)
	if checked := choice >= 0 && choice == e.observation.first; r.perCard > 0 || !checked && !e.cluster.Fits(choice, r) {
		var err error
		if action, cards, err = e.cluster.resolve(choice, r); err != nil {
			return Step{}, err
		}
	}
	slot := e.cluster.add(r, e.next, action, cards, e.cluster.Now)
	if e.reward != nil {
		e.transition.open(e, e.cluster.VM(slot), e.cluster.on > on)
	}
	e.actions = append(e.actions, int32(choice))
	e.observation.Placed++
	e.started(slot)
	if e.followed() {
		e.changed(Placed, e.next, action, cards, on)
	}
	e.sim.rules.placed(e)
	e.next++
	e.advance()
	step := Step{Terminated: e.terminated, Truncated: e.truncated}
	if e.reward != nil {
		step.Reward = e.reward(e.transition.close())
		e.totals.Return += step.Reward
	}
	return step, nil
}

// started accounts for the current VM, which has just got its resources.
func (e *Env) started(slot Slot) {
	e.totals.Allocations++
	e.incomeRate += e.observation.Request.price
	if e.sim.Scenario.Release {
		e.schedule(slot)
	}
}

// advance moves to the next VM that fits somewhere, or ends the episode.
func (e *Env) advance() {
	for ; e.next < e.stage.limit; e.skip() {
		vm := &e.stage.vms[e.next]
		r := &e.sim.requests[vm.Flavor]
		if r.leftOut {
			continue
		}
		if e.sim.Scenario.Release {
			e.releaseDue(vm)
		}
		if e.sim.timed {
			e.accrue(vm.Arrival)
		}
		e.passTime(vm.Arrival)
		if e.next == e.stage.counted {
			e.clearTotals()
		}
		e.observation.Request = r
		if e.fits() || e.misfit() {
			if e.cluster.Now > vm.Arrival {
				e.totals.Wait += (e.cluster.Now - vm.Arrival).Seconds()
			}
			return
		}
		if e.terminated {
			return
		}
	}
	if e.stage.limit <= e.stage.counted {
		e.clearTotals()
	}
	e.terminated, e.truncated = !e.stage.cut, e.stage.cut
}

// skip passes over a VM that is rejected or left out.
func (e *Env) skip() {
	e.actions, e.running = append(e.actions, nowhere), append(e.running, holding{slot: NoSlot})
	e.next++
}

// fits reports whether the current VM has a legal action.
func (e *Env) fits() bool {
	o := &e.observation
	switch {
	case e.isPool:
		return e.cluster.total.free.Holds(&o.Request.Size)
	case e.stage.elastic:
		o.first = notSought
		return true
	}
	o.first = e.cluster.firstFit(o.Request)
	return o.first >= 0
}

func (e *Env) misfit() (hasRoom bool) {
	if r := e.observation.Request; e.reward != nil && e.cluster.total.free.Holds(&r.Size) {
		e.transition.Misfits++
		e.transition.misfitNodes += Bulk(r.Size, e.sim.largestPM) * float64(e.cluster.Nodes())
	}
	return e.sim.rules.misfit(e)
}

// reject turns the current VM away.
func (e *Env) reject() {
	e.totals.Rejected++
	e.totals.Rejections = append(e.totals.Rejections, int32(e.Number(e.next)))
	e.tell(Rejected, e.next, nowhere, 0)
}

func (e *Env) grow(pms int) {
	e.addPMs(pms)
	e.tell(Grown, e.next, e.pms, 0)
}

func (e *Env) addPMs(n int) {
	from := e.pms
	e.pms += n
	e.unpaidTime += float64(n) * float64(e.cluster.Now-e.since)
	if e.isPool {
		e.growPool(from, e.pms)
		return
	}
	e.cluster.Grow(n)
	for pm := from; pm < e.pms && e.sim.metered; pm++ {
		e.meter.update(&e.cluster, pm)
	}
}

// followed reports whether anything needs to be told of the VMs that come and go.
func (e *Env) followed() bool { return e.sim.timed || e.Watch != nil }

// changed accounts for a VM that has come to an action or left it. Before that, wereOn PMs were on.
func (e *Env) changed(kind EventKind, vm, action int, cards Cards, wereOn int) {
	if e.cluster.on != wereOn && e.stage.elastic {
		e.switchedPM(e.cluster.PM(action))
	}
	if e.sim.metered {
		e.meter.update(&e.cluster, e.cluster.PM(action))
	}
	e.tell(kind, vm, action, cards)
}

func (e *Env) tell(kind EventKind, vm, action int, cards Cards) {
	if e.Watch != nil {
		e.Watch(Event{Kind: kind, Time: e.cluster.Now, VM: vm, Action: action, Cards: cards})
	}
}
