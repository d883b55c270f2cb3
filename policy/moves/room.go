package moves

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
)

// makeRoom moves one VM if the request would switch a PM on, and can then take that VM's place instead.
func (m *Mover) makeRoom(o *env.Observation) {
	c, r := m.cluster, o.Request
	common := m.term(roomBias, 1) + m.term(roomCredits, m.plenty()) + m.term(roomRequest, math.Log(m.share(r, 0)+1e-3))
	if common <= 0 || !m.switchesOn(o) {
		return
	}
	m.listExchanges(r, common)
	slices.SortStableFunc(m.chances, func(a, b chance) int { return cmp.Compare(b.merit, a.merit) })
	var homeless []any // the kinds of VM for which no other PM has room
	const mostTries = 8
	tries := 0
	for _, best := range m.chances {
		kind, before := c.VM(best.slot).Request.Kind(), len(m.draft.Moves())
		if slices.Contains(homeless, kind) {
			continue
		}
		m.listOthers(best.pm)
		if !m.moveAway(best.slot) {
			homeless = append(homeless, kind)
		} else if !m.switchesOn(o) {
			return
		}
		m.draft.Undo(before)
		if tries++; tries == mostTries {
			return
		}
	}
}

func (m *Mover) switchesOn(o *env.Observation) bool {
	action, _ := env.SplitChoice(m.Placer.Place(o))
	return action >= 0 && !m.cluster.On(m.cluster.PM(action))
}

// listExchanges lists, for each PM, the best VM that is smaller than a request and without which enough is free for it.
func (m *Mover) listExchanges(r *env.Request, common float64) {
	c := m.cluster
	m.chances = m.chances[:0]
	for pm := range c.PMs() {
		if !c.On(pm) || c.PMFree(pm, m.Main) <= 0 {
			continue
		}
		best := chance{pm: pm, slot: env.NoSlot}
		for slot := range c.Slots(pm) {
			vm := c.VM(slot)
			gain := r.Size[m.Main] - vm.Request.Size[m.Main]
			if gain <= 0 || gain > c.PMFree(pm, m.Main) || vm.Request.Terms.Pinned || !m.fitsWithout(r, vm) {
				continue
			}
			left := float64(c.PMFree(pm, m.Main)-gain) / float64(c.Capacity(pm)[m.Main]) / float64(c.Nodes())
			merit := common + m.term(roomLeft, 4*left) + m.term(roomLasts, float64(m.watcher.Resident(slot).Lasts[1])-1)
			if merit > best.merit {
				best.merit, best.slot = merit, slot
			}
		}
		if best.slot != env.NoSlot {
			m.chances = append(m.chances, best)
		}
	}
}

// fitsWithout reports whether a VM's PM would have the resources for a request if the VM left.
func (m *Mover) fitsWithout(r *env.Request, vm *env.VM) bool {
	c := m.cluster
	own, other := *c.Free(vm.Action), *c.Free(c.Sibling(vm.Action))
	own.Add(&vm.Request.PerNode)
	if vm.Request.Split {
		other.Add(&vm.Request.PerNode)
	}
	if r.Split {
		return own.Holds(&r.PerNode) && other.Holds(&r.PerNode)
	}
	return own.Holds(&r.PerNode) || vm.Request.Split && other.Holds(&r.PerNode)
}
