package planner

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// The temperature falls from hot to cold, in moves.
	hot, cold = 0.12, 0.04
	// A trial begins by raising a PM's worth, by restoring a PM, by lifting two VMs that are away or, with
	// the chance that is left, by taking one home.
	raiseChance, restoreChance, shakeChance = 0.15, 0.05, 0.4
	// overdraft is the number of moves by which a trial may be too dear on its way.
	overdraft = 2
	// changeWork is the work of lifting a VM or putting it down.
	changeWork = 6
)

// search is simulated annealing over states. A trial takes some VMs off their PMs and finds new places
// for them, pushing others out if it must. It lowers the moves less reward times the value, and steers
// the reward so that the moves come to the budget.
type search struct {
	*state
	rng    *rand.Rand
	work   int     // done so far, in units of about one look at a VM or a PM
	reward float64 // the moves that a unit of value is worth
	wanted []int   // PMs

	lifted    []lifted
	vacancies []vacancies // by class
	trouble   []float64   // by class: the further moves that it has lately taken to find a place
	hosts     []shortlist // by class
	targets   shortlist

	// Since the last check, unchecked trials have been kept, of which patience may be. A check for the sake
	// of a better plan waits until the work has come to nextRecord.
	unchecked, patience, nextRecord int
	orderer                         *orderer
	best                            *schedule

	candidates                     []candidate
	touched, movable, picked, kept []int // scratch
}

// lifted is a VM that needs a place, after depth others have pushed each other out for it.
type lifted struct{ vm, depth int }

func newSearch(p *problem, seed uint64) *search {
	return &search{
		state: newState(p), rng: rand.New(rand.NewPCG(seed, 1)), reward: 1, wanted: p.aim.wanted(p),
		vacancies: make([]vacancies, p.classes), trouble: make([]float64, p.classes),
		hosts: make([]shortlist, p.classes), orderer: newOrderer(p), best: &schedule{value: p.startValue},
	}
}

// run searches for the given amount of work, and leaves the best schedule in s.best.
func (s *search) run(ctx context.Context, work int, report func(work int)) {
	const rounds = 2000
	// The reward can cross its whole range in a fraction of the rounds.
	mostReward := float64(2 * s.budget)
	step := math.Pow(max(mostReward, 1000), 1.5/rounds)
	for round := 1; round <= rounds && ctx.Err() == nil && !s.isFinished(); round++ {
		temperature := hot * math.Pow(cold/hot, float64(round)/rounds)
		for s.work < work/rounds*round {
			if s.trial(temperature) {
				s.unchecked++
			}
			if s.checkIsDue() {
				s.check()
			}
		}
		if len(s.away) > s.budget {
			s.reward = max(s.reward/step, 1)
		} else {
			s.reward = min(s.reward*step, mostReward)
		}
		report(work / rounds)
	}
	s.check()
}

// isFinished reports whether nothing can be gained, or the best plan is known to be the best there is.
func (s *search) isFinished() bool {
	_, drains := s.aim.(draining)
	return len(s.wanted) == 0 || s.best.value == s.bound && (s.best.moves == 0 || drains && s.best.moves == s.bound-s.startValue)
}

// checkIsDue spaces the checks out while they pass, and keeps them to a fraction of the work.
func (s *search) checkIsDue() bool {
	isRecord := len(s.away) <= s.budget && s.best.losesTo(s.value, len(s.away))
	return s.unchecked > s.patience || s.unchecked > 0 && isRecord && s.work >= s.nextRecord
}

// check keeps the changes since the last check if the moves can be put in a legal order, and else
// takes them back.
func (s *search) check() {
	schedule, work := s.orderer.order(s.state)
	s.work += work
	s.unchecked, s.nextRecord = 0, s.work+4*work
	if schedule == nil {
		s.rollBack(0)
		s.patience /= 2
		return
	}
	if schedule.moves <= s.budget && s.best.losesTo(schedule.value, schedule.moves) {
		s.best = schedule
	}
	s.journal, s.patience = s.journal[:0], min(s.patience+s.patience/4+1, 8*len(s.away))
}

func (s *search) rollBack(keep int) {
	s.touched = s.appendTouched(s.touched[:0], keep)
	s.work += changeWork * (len(s.journal) - keep)
	s.undo(keep)
	s.reckon(s.touched)
}

// trial makes a random change, and keeps it or not.
func (s *search) trial(temperature float64) (kept bool) {
	mark, moves, value := len(s.journal), len(s.away), s.value
	s.lifted = s.lifted[:0]
	s.work += changeWork
	if !s.disturb() {
		s.rollBack(mark)
		return false
	}
	s.touched = s.appendTouched(s.touched[:0], mark)
	s.reckon(s.touched)
	// The trial is given up once it has taken a few more moves than it could be kept with.
	allowed := float64(moves) + temperature*s.rng.ExpFloat64()
	if s.settle(allowed + s.reward*float64(s.value-value) + overdraft) {
		s.welcomeHome(mark)
		s.touched = s.appendTouched(s.touched[:0], mark)
		s.reckon(s.touched)
		s.work += changeWork * (len(s.journal) - mark)
		if float64(len(s.away)) <= allowed+s.reward*float64(s.value-value) {
			return true
		}
	}
	s.rollBack(mark)
	return false
}

// disturb begins a trial, and leaves some VMs lifted.
func (s *search) disturb() bool {
	dice := s.rng.Float64()
	if dice < raiseChance || len(s.away) == 0 {
		return s.clearTarget() && (s.rng.IntN(8) > 0 || s.clearTarget())
	}
	v := s.away[s.rng.IntN(len(s.away))]
	switch {
	case dice < raiseChance+restoreChance:
		s.restorePM(s.cluster.PM(s.vms[v].home.action))
		return s.rng.IntN(2) == 0 || s.clearTarget()
	case dice < raiseChance+restoreChance+shakeChance:
		s.lift(v, 0)
		if other := s.away[s.rng.IntN(len(s.away))]; other != v {
			s.lift(other, 0)
		}
		return true
	}
	return s.forceHome(v)
}

func (s *search) lift(v, depth int) {
	s.set(v, nowhere)
	s.lifted = append(s.lifted, lifted{v, depth})
}

// clearTarget raises the worth of the cheapest of a few PMs.
func (s *search) clearTarget() bool {
	anywhere := func() int { return s.wanted[s.rng.IntN(len(s.wanted))] }
	_, lowest := s.cheapest(&s.targets, anywhere, func(pm int) (price float64) {
		s.picked, price = s.aim.obstacles(s, s.picked[:0], pm)
		return price
	})
	if math.IsInf(lowest, 1) {
		return false
	}
	for _, v := range s.kept {
		s.lift(v, 0)
	}
	return true
}

// restorePM gives a PM back the VMs that it began with.
func (s *search) restorePM(pm int) {
	for len(s.guests[pm]) > 0 {
		s.lift(s.guests[pm][0], 0)
	}
	s.lifted = slices.DeleteFunc(s.lifted, func(l lifted) bool { return l.vm >= s.firstVM[pm] && l.vm < s.firstVM[pm+1] })
	for v := s.firstVM[pm]; v < s.firstVM[pm+1]; v++ {
		if s.isAway(v) {
			if s.at[v] != nowhere {
				s.set(v, nowhere)
			}
			s.set(v, s.vms[v].home)
		}
	}
}

// forceHome takes a VM back to its home, and lifts others there if it must.
func (s *search) forceHome(v int) bool {
	home, r := s.vms[v].home, s.vms[v].request
	s.set(v, nowhere)
	needs := s.needs(home.action, r, s.rng.IntN(4) > 0)
	var price float64
	if s.kept, price = s.cover(s.kept[:0], s.cluster.PM(home.action), &needs, noClass); math.IsInf(price, 1) {
		return false
	}
	for _, other := range s.kept {
		s.lift(other, 1)
	}
	if !s.fitsHome(v) {
		return false
	}
	s.set(v, home)
	return true
}

// welcomeHome takes back each move from a touched PM that is no longer needed.
func (s *search) welcomeHome(since int) {
	for since < len(s.journal) {
		s.touched = s.appendTouched(s.touched[:0], since)
		since = len(s.journal)
		for _, pm := range s.touched {
			s.work += (s.firstVM[pm+1] - s.firstVM[pm]) / 4
			for v := s.firstVM[pm]; v < s.firstVM[pm+1]; v++ {
				if s.isAway(v) && s.isWelcome(v) {
					s.set(v, nowhere)
					s.set(v, s.vms[v].home)
				}
			}
		}
	}
}

// isWelcome reports whether a VM can be at its home at no loss.
func (s *search) isWelcome(v int) bool {
	return s.fitsHome(v) && s.aim.spares(s.cluster, s.vms[v].home.action, s.vms[v].request)
}
