package planner

import (
	"math"
	"math/bits"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

const (
	deepest   = 6    // the longest chain of VMs that push each other out
	learnRate = 0.02 // of the trouble that a class makes
)

// settle puts down every lifted VM, the largest first. It fails if that takes more than the given moves.
func (s *search) settle(mostMoves float64) bool {
	for len(s.lifted) > 0 {
		if float64(len(s.away)) > mostMoves {
			return false
		}
		next := 0
		for i, l := range s.lifted {
			if s.bulk[s.vms[l.vm].class] > s.bulk[s.vms[s.lifted[next].vm].class] {
				next = i
			}
		}
		s.work += len(s.lifted) / 4
		l := s.lifted[next]
		s.lifted = slices.Delete(s.lifted, next, next+1)
		if !s.putDown(l) {
			return false
		}
	}
	return true
}

// putDown puts a VM at its home, or else where there is room, or else where it is cheap to make some.
func (s *search) putDown(l lifted) bool {
	v, vm := l.vm, &s.vms[l.vm]
	if s.isWelcome(v) && (l.depth > 0 || s.rng.IntN(16) > 0) {
		s.set(v, vm.home)
		return true
	}
	trouble := &s.trouble[vm.class]
	action := s.vacancy(v)
	if action >= 0 && (l.depth > 0 || s.rng.IntN(32) > 0) {
		*trouble -= learnRate * *trouble
		return s.putAt(v, action)
	}
	if l.depth >= deepest {
		return false
	}
	action, price := s.cheapestHost(v)
	if math.IsInf(price, 1) {
		return false
	}
	*trouble += learnRate * (min(price, 8) - *trouble)
	for _, other := range s.kept {
		s.lift(other, l.depth+1)
	}
	// Free resources say nothing of limits and of the shares of single cards.
	pm := s.cluster.PM(action)
	for tries := 0; tries < 3 && !s.cluster.Fits(action, vm.request); tries++ {
		if rival, found := s.rival(pm, vm.request); found {
			s.lift(rival, l.depth+1)
		}
	}
	return s.cluster.Fits(action, vm.request) && s.putAt(v, action)
}

// rival draws one of the VMs that may keep a request from a PM on which enough is free.
func (s *search) rival(pm int, r *env.Request) (v int, found bool) {
	s.movable = slices.DeleteFunc(s.appendMovable(s.movable[:0], pm), func(v int) bool {
		other := s.vms[v].request
		competes := r.Terms.Limit > 0 && other.Terms.Group == r.Terms.Group || r.Size[trace.GPU] > 0 && other.Size[trace.GPU] > 0
		return !competes
	})
	if len(s.movable) == 0 {
		return 0, false
	}
	return s.movable[s.rng.IntN(len(s.movable))], true
}

// putAt puts a VM at an action where it fits: mostly on the fullest card that does, if it shares one.
func (s *search) putAt(v, action int) bool {
	r, choice := s.vms[v].request, action
	if r.SharesCard() && s.rng.IntN(4) == 0 {
		from, to := s.cluster.UsableCards(action, r)
		choice = env.OnCard(action, from+s.rng.IntN(to-from))
	}
	to := place{action: action}
	if r.Size[trace.GPU] > 0 {
		if to.cards = s.cluster.CardsFor(choice, r); to.cards == 0 {
			return false
		}
	}
	s.set(v, to)
	return true
}

// vacancies marks the PMs that may have room for a class of VMs. A look that finds none clears the
// mark, and a change to the PM sets it again.
type vacancies struct {
	marks  []uint64
	cursor env.Cursor
}

// vacancy returns the tightest of a few places where a VM fits at no loss, or -1 if there is none.
func (s *search) vacancy(v int) int {
	c, r, known := s.cluster, s.vms[v].request, &s.vacancies[s.vms[v].class]
	if known.marks == nil {
		known.marks = make([]uint64, (c.PMs()+63)/64)
		env.Attached(c, s, func() *search { return s }) // only then does the cluster list its changes
	}
	for pm := range c.Changed(&known.cursor) {
		known.marks[pm/64] |= 1 << (pm % 64)
		s.work++
	}
	best, leastLeft, wanted := -1, math.Inf(1), 1+s.rng.IntN(8)
	firstWord, turn := s.rng.IntN(len(known.marks)), s.rng.IntN(64)
	s.work += len(known.marks) / 8
	for i := 0; i < len(known.marks) && wanted > 0; i++ {
		word := (firstWord + i) % len(known.marks)
		for marks := bits.RotateLeft64(known.marks[word], -turn); marks != 0 && wanted > 0; marks &= marks - 1 {
			bit := (bits.TrailingZeros64(marks) + turn) % 64
			pm, found := 64*word+bit, false
			s.work += 2
			for action := pm * c.Nodes(); action < (pm+1)*c.Nodes(); action++ {
				if !c.Fits(action, r) || !s.aim.spares(c, action, r) {
					continue
				}
				found = true
				s.work += 4
				if left := s.bulkOf(c.Free(action)); left < leastLeft {
					best, leastLeft = action, left
				}
			}
			if found {
				wanted--
			} else {
				known.marks[word] &^= 1 << bit
			}
		}
	}
	return best
}

// cheapestHost returns the best of a few actions for a VM with its price, which is +Inf if none will do.
// It leaves in s.kept the VMs that must make way there.
func (s *search) cheapestHost(v int) (best int, price float64) {
	c, r, class := s.cluster, s.vms[v].request, s.vms[v].class
	anywhere := func() int {
		action := s.rng.IntN(c.Actions())
		if s.rng.IntN(5) == 0 { // where another VM has gone
			action = max(s.at[s.away[s.rng.IntN(len(s.away))]].action, 0)
		}
		if r.Split {
			return action &^ 1
		}
		return action
	}
	return s.cheapest(&s.hosts[class], anywhere, func(action int) (price float64) {
		pm := c.PM(action)
		if !s.couldHold(pm, r) {
			return math.Inf(1)
		}
		needs := s.needs(action, r, true)
		s.picked, price = s.cover(s.picked[:0], pm, &needs, class)
		if (len(s.picked) == 0 || math.IsInf(price, 1)) && c.Fits(action, r) && !s.aim.spares(c, action, r) {
			s.picked = s.picked[:0]
			return s.reward
		}
		// Room for several such VMs bears a part of the price each.
		return 2 * price / (1 + s.copiesAfter(pm, r, s.picked))
	})
}

// copiesAfter estimates how many VMs like r a PM has room for, once some of its VMs have left.
func (s *search) copiesAfter(pm int, r *env.Request, leaving []int) float64 {
	copies := 16.0
	for _, resource := range s.resources {
		if r.Size[resource] == 0 {
			continue
		}
		free := s.cluster.PMFree(pm, resource)
		for _, v := range leaving {
			free += s.vms[v].request.Size[resource]
		}
		copies = min(copies, float64(free)/float64(r.Size[resource]))
	}
	return max(copies, 1)
}

// needs returns what must be free on each node of a PM for a VM to come to an action there, and if
// wanted for the PM to keep its worth too.
func (s *search) needs(action int, r *env.Request, keepWorth bool) (needs [2]trace.Vector) {
	if a, is := s.aim.(room); is && keepWorth {
		needs = a.needs(s.cluster, action, 0)
	}
	needs[action%s.cluster.Nodes()].Add(&r.PerNode)
	if r.Split {
		needs[1].Add(&r.PerNode)
	}
	return needs
}
