package planner

import (
	"slices"

	"github.com/vmsched/vmsched/env"
)

// place is where a VM runs.
type place struct {
	action int
	cards  env.Cards
}

// nowhere is the place of a VM that has been lifted and not yet put down.
var nowhere = place{action: -1}

// vm is a running VM. A problem numbers its VMs PM by PM, and that number is the VM's ID in the search's clusters.
type vm struct {
	request *env.Request
	class   int // equal for VMs that can stand in for each other
	home    place
	// The VMs from this one up to alikeEnd have the same class and the same home.
	alikeEnd int
	// Its slots in the cluster that the caller gave, and in the problem's copy.
	given, slot env.Slot
}

// state is an assignment of VMs to places, with no regard for the order of the moves that lead to it.
// A VM that is not at its home is away, and stands for one move.
type state struct {
	*problem
	cluster *env.Cluster
	at      []place    // by VM
	slots   []env.Slot // by VM
	guests  [][]int    // by PM: the VMs that are away and have come there
	away    []int      // in no order
	awayAt  []int      // by VM: its position in away

	worth   []int // by PM, as of the last reckon
	value   int   // their sum
	journal []change
}

// change is an entry of the journal: a VM has left a place, which may be nowhere.
type change struct {
	vm   int
	from place
}

func newState(p *problem) *state {
	s := &state{
		problem: p, cluster: p.start.Clone(), guests: make([][]int, p.start.PMs()), worth: slices.Clone(p.startWorth), value: p.startValue,
		at: make([]place, len(p.vms)), slots: p.startSlots(), awayAt: make([]int, len(p.vms)),
	}
	for v := range p.vms {
		s.at[v] = p.vms[v].home
	}
	return s
}

// isAway reports whether a VM is lifted or somewhere else than at its home.
func (s *state) isAway(v int) bool { return s.at[v] != s.vms[v].home }

// set lifts a VM, or puts down one that is lifted. It checks nothing.
func (s *state) set(v int, to place) {
	s.journal = append(s.journal, change{v, s.at[v]})
	s.apply(v, to)
}

func (s *state) apply(v int, to place) {
	from, home := s.at[v], s.vms[v].home
	s.at[v] = to
	if to == nowhere {
		s.cluster.Remove(s.slots[v])
	} else {
		s.slots[v] = s.cluster.Restore(env.VM{Request: s.vms[v].request, ID: v, Action: to.action, Cards: to.cards})
	}
	switch {
	case from == home:
		s.awayAt[v] = len(s.away)
		s.away = append(s.away, v)
	case to == home:
		last := s.away[len(s.away)-1]
		s.away[s.awayAt[v]], s.awayAt[last] = last, s.awayAt[v]
		s.away = s.away[:len(s.away)-1]
	case to == nowhere:
		guests := &s.guests[s.cluster.PM(from.action)]
		at := slices.Index(*guests, v)
		*guests = slices.Delete(*guests, at, at+1)
	default:
		pm := s.cluster.PM(to.action)
		s.guests[pm] = append(s.guests[pm], v)
	}
}

// undo takes back all but the first keep changes of the journal.
func (s *state) undo(keep int) {
	for _, c := range slices.Backward(s.journal[keep:]) {
		s.apply(c.vm, c.from)
	}
	s.journal = s.journal[:keep]
}

// reckon brings the value up to date for the PMs that some changes concern.
func (s *state) reckon(pms []int) {
	for _, pm := range pms {
		worth := s.aim.worth(s.cluster, pm)
		s.value += worth - s.worth[pm]
		s.worth[pm] = worth
	}
}

// appendTouched appends the PMs that the changes from a position of the journal on concern, some of them twice.
func (s *state) appendTouched(pms []int, since int) []int {
	for _, c := range s.journal[since:] {
		at := c.from
		if at == nowhere {
			at = s.at[c.vm]
		}
		if pm := s.cluster.PM(at.action); at != nowhere && (len(pms) == 0 || pms[len(pms)-1] != pm) {
			pms = append(pms, pm)
		}
	}
	return pms
}

// appendMovable appends the VMs on a PM that are not pinned.
func (s *state) appendMovable(vms []int, pm int) []int {
	for v := s.firstVM[pm]; v < s.firstVM[pm+1]; v++ {
		if !s.isAway(v) && !s.vms[v].request.Terms.Pinned {
			vms = append(vms, v)
		}
	}
	return append(vms, s.guests[pm]...)
}

// fitsHome reports whether a VM that is lifted can stay where it was. Beside the VMs that it ran with it
// always can, even on a PM that is closed or overfull.
func (s *state) fitsHome(v int) bool {
	home := s.vms[v].home
	return len(s.guests[s.cluster.PM(home.action)]) == 0 || fitsOn(s.cluster, home, s.vms[v].request)
}
