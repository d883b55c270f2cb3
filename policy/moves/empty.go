package moves

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// resident is a VM on a PM that may be emptied.
type resident struct {
	slot  env.Slot
	lasts lifetime.Outlook
	share float64
}

// emptyPMs takes the VMs that are likely to stay off the PMs where that has most merit. VMs that are
// about to leave are not worth a move, and their PM goes off when they do.
func (m *Mover) emptyPMs() {
	c := m.cluster
	common := m.term(emptyBias, 1) + m.term(emptyIdle, 4*m.idle()) + m.term(emptyEbb, 4*float64(m.watcher.Review().Ebb[m.Main]))
	common += m.term(emptyFall, 2*tideOf(c, m.Main).fall(c))
	least := -common - m.term(emptyCredits, m.plenty())
	m.chances = m.chances[:0]
	most := m.sparse(8 + c.PMsOn()/32)
	for pm := range c.PMs() {
		if !c.On(pm) || c.Count(pm) > most || !c.Movable(pm) {
			continue
		}
		if best := m.weigh(pm); best.merit > least {
			m.chances = append(m.chances, best)
		}
	}
	slices.SortStableFunc(m.chances, func(a, b chance) int { return cmp.Compare(b.merit, a.merit) })
	const mostFailures = 8
	failures := 0
	for _, listed := range m.chances {
		// Earlier moves may have come to this PM, and have made credits dearer.
		best := m.weigh(listed.pm)
		if best.merit+common+m.term(emptyCredits, m.plenty()) > 0 && !m.moveAll(best) {
			failures++
		}
		if failures == mostFailures {
			return
		}
	}
}

// sparse returns a number of VMs such that about the given number of PMs hold no more.
func (m *Mover) sparse(pms int) int {
	var withCount [33]int
	for pm := range m.cluster.PMs() {
		if count := m.cluster.Count(pm); count < len(withCount) {
			withCount[count]++
		}
	}
	count := 0
	for ; pms > 0 && count < len(withCount)-1; pms -= withCount[count] {
		count++
	}
	return count
}

// weigh returns the best number of VMs to take off a PM, with the part of the merit that is the PM's own.
// It leaves them first in m.residents.
func (m *Mover) weigh(pm int) chance {
	c := m.cluster
	m.residents = m.residents[:0]
	for slot := range c.Slots(pm) {
		m.residents = append(m.residents, resident{slot, m.watcher.Resident(slot).Lasts, m.share(c.VM(slot).Request, pm)})
	}
	slices.SortStableFunc(m.residents, func(a, b resident) int { return cmp.Compare(b.lasts[1], a.lasts[1]) })

	// VMs tend to leave together, so only a part of a VM's chance to stay adds to that of the others.
	own := min(math.Exp(m.term(independence, 1)), 1)
	var worth, stays [lifetime.Horizons]float64
	for h := range worth {
		worth[h] = math.Exp(m.term(worthSoon+h, 1))
	}
	// Going from the VM that is likeliest to leave, kept[i] is what it costs to keep those from i on.
	kept := make([]float64, len(m.residents)+1)
	for i, vm := range slices.Backward(m.residents) {
		kept[i] = 1
		for h, lasts := range vm.lasts {
			likelier, other := max(stays[h], float64(lasts)), min(stays[h], float64(lasts))
			stays[h] = likelier + own*other*(1-likelier)
			kept[i] += worth[h] * stays[h]
		}
	}
	best, moved := chance{merit: math.Inf(-1), pm: pm}, 0.0
	for i, vm := range m.residents[:min(len(m.residents), m.draft.Left())] {
		moves := float64(i + 1)
		moved += vm.share
		merit := math.Log((kept[0]-kept[i+1])/moves) + m.term(emptyMoves, math.Log(moves)/2) + m.term(emptyBulk, moved)
		if merit > best.merit {
			best.merit, best.moves = merit, i+1
		}
	}
	return best
}

// moveAll makes all the moves that weigh has just chosen, the largest VM first, or else none.
func (m *Mover) moveAll(best chance) bool {
	leaving, before := m.residents[:best.moves], len(m.draft.Moves())
	slices.SortStableFunc(leaving, func(a, b resident) int { return cmp.Compare(b.share, a.share) })
	m.listOthers(best.pm)
	m.dropSparse()
	for _, vm := range leaving {
		if !m.moveAway(vm.slot) {
			m.draft.Undo(before)
			return false
		}
	}
	return true
}

// dropSparse takes the PMs with few VMs that stay off the list. They may be the next to be emptied, and a VM
// that went there would have to move twice.
func (m *Mover) dropSparse() {
	stayers := func(pm int32) float64 {
		vms, _ := m.watcher.Staying(int(pm), 0)
		return float64(vms)
	}
	var total float64
	for _, pm := range m.pms {
		total += stayers(pm)
	}
	least := m.term(destinationTenths, total/float64(len(m.pms))/10)
	m.pms = slices.DeleteFunc(m.pms, func(pm int32) bool { return stayers(pm) < least })
}
