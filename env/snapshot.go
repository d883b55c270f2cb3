package env

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Snapshot is an episode as it stands before one of its decisions. It does not change, so any number of
// environments of the same simulator may go on from it: see Episode.From.
type Snapshot struct {
	state
	episode Episode
	placed  int
}

// Snapshot returns the state of an episode that is not over.
func (e *Env) Snapshot() *Snapshot {
	s := &Snapshot{episode: e.episode, placed: e.observation.Placed}
	s.state.copyFrom(&e.state)
	s.inherited, s.firstRunning = slices.Concat(e.inherited, e.running), e.next
	if !e.sim.Traits.Shuffled {
		s.episode.Start = min(max(e.stage.counted, e.next), e.stage.end-1)
	}
	s.episode.Requests = 0
	if e.episode.Requests > 0 {
		s.episode.Requests = e.episode.Requests - max(e.next-e.stage.counted-e.stage.leftOutBetween(e.stage.counted, e.next), 0)
	}
	return s
}

// VM returns the number of the VM to place next.
func (s *Snapshot) VM() int { return s.next }

// Cluster returns the cluster as it stands. The caller must not change it.
func (s *Snapshot) Cluster() *Cluster { return &s.cluster }

// Rest returns the episode that plays what was left of the one that the snapshot was taken in.
func (s *Snapshot) Rest() Episode {
	rest := s.episode
	rest.From = s
	return rest
}

func (s *state) copyFrom(source *state) {
	s.cluster.copyFrom(&source.cluster)
	s.cluster.inheritFollowers(&source.cluster)
	s.pms, s.next, s.credits = source.pms, source.next, source.credits
	s.queue.reset(source.next, source.released)
	s.inherited, s.delayed = source.inherited, append(s.delayed, source.delayed...)
	s.ledger.copyFrom(&source.ledger)
}

func (e *Env) restore(from *Snapshot) {
	e.state.copyFrom(&from.state)
	e.observation.Placed = from.placed
	if e.isPool {
		e.poolCluster()
	}
}

// PlayUntil lets a policy play an episode up to the VM of the given number, and returns the state there.
func (s *Simulator) PlayUntil(policy Policy, episode Episode, vm int) (*Snapshot, error) {
	e := s.NewEnv(nil)
	if err := e.playUntil(policy, episode, vm); err != nil {
		return nil, err
	}
	if e.Done() {
		return nil, fmt.Errorf("the episode ends before VM %d", vm)
	}
	return e.Snapshot(), nil
}

// Inhabit returns the state in which the residents are running, and nothing else is.
//
// A resident with the id and the size of one of the trace's VMs is that VM. It leaves when the trace
// says, and the state comes right after the last such. Any other stays for ever; if all do, the state
// comes before the VM start.
func (s *Simulator) Inhabit(residents []Resident, start int) (*Snapshot, error) {
	if s.Traits.Shuffled {
		return nil, errors.New("this scenario shuffles its PMs, so it cannot begin with running VMs")
	}
	numbers := s.identify(residents)
	if len(numbers) > 0 && slices.Max(numbers) != Anonymous {
		start = slices.Max(numbers) + 1
	}
	if start >= len(s.vms) {
		return nil, errors.New("the state holds the trace's last VM, so nothing is left to place")
	}
	e := s.NewEnv(nil)
	e.setStage(Episode{Start: start, End: len(s.vms)})
	e.stage.first = start
	e.empty()
	e.inherited = slices.Repeat([]holding{{slot: NoSlot}}, start)
	for i, number := range numbers {
		if err := e.adopt(&residents[i], number); err != nil {
			return nil, err
		}
	}
	return e.Snapshot(), nil
}

// identify returns the trace's number for each resident, or Anonymous.
func (s *Simulator) identify(residents []Resident) []int {
	numbers, byName := slices.Repeat([]int{Anonymous}, len(residents)), map[string]int{}
	for i := range residents {
		byName[residents[i].Name] = i
	}
	for vm := range s.Trace.VMs {
		i, named := byName[s.Trace.ID(vm)]
		if named && numbers[i] == Anonymous && residents[i].Size == s.Trace.Flavors[s.Trace.VMs[vm].Flavor] {
			numbers[i] = vm
		}
	}
	return numbers
}

// adopt adds a resident before the episode begins.
func (e *Env) adopt(resident *Resident, number int) error {
	known := *resident
	if number != Anonymous {
		vm := &e.sim.Trace.VMs[number]
		if known.Terms == (trace.Terms{}) {
			known.Terms = e.sim.Trace.Terms[vm.Terms]
		}
		known.Age = max(known.Age, e.cluster.Now-vm.Arrival)
	}
	if missing := resident.PM + 1 - e.cluster.PMs(); missing > 0 && e.stage.elastic {
		e.cluster.Grow(missing)
	}
	on := e.cluster.on
	slot, err := e.cluster.Adopt(&known, number)
	if err != nil {
		return err
	}
	e.incomeRate += e.sim.Scenario.Prices.Hourly(known.Size)
	e.changed(Placed, number, e.cluster.VM(slot).Action, 0, on)
	if number != Anonymous {
		// The queue begins past a release that comes before the next creation.
		release := e.sim.vms[number].Release
		e.inherited[number] = holding{slot, release <= e.cluster.Now}
		if e.inherited[number].delayed {
			e.delayed.Push(release, number)
		}
	}
	return nil
}
