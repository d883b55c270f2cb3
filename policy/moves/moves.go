// Package moves decides which running VMs a trained policy moves. It empties PMs, and it makes room for a
// request that would otherwise switch one on. The policy's own scores say where each VM goes.
//
// Each chance to move has a merit, which is a weighted sum, and is taken if that is above zero. Merits rise
// as credits pile up and fall as they run out, so the same weights serve any budget.
package moves

import (
	"math"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// The positions of the Weights. A policy file stores them in this order.
const (
	// The merit of emptying a PM is the logarithm of the PM-time that each move saves, and these terms.
	emptyBias = iota
	emptyCredits
	emptyMoves // the logarithm of their number
	emptyBulk  // the share of the PM that the moved VMs take
	emptyIdle  // the share of the PMs that are on that the demand does not need
	emptyEbb   // how far the load has fallen from its peak
	emptyFall  // how fast it is falling
	// The logarithms of what it is worth that a PM is off at each horizon, beside being off at once.
	worthSoon
	worthLater
	worthLast
	independence // the logarithm of the share of a VM's chance to stay that is its own

	// The terms in the merit of making room.
	roomBias
	roomCredits
	roomRequest // the logarithm of the request's share of a PM
	roomLeft    // the share of the PM that stays free
	roomLasts   // the chance that the moved VM is still running at the middle horizon

	// A PM takes the VMs of one that is emptied only if, of VMs that stay, it has this many tenths of the mean.
	destinationTenths

	// Count is the number of weights.
	Count
)

// Weights is what training learns about moves.
type Weights [Count]float32

// Starts returns weights for training to start from. The first suit a load that swings: they save credits
// for its ebbs. The second suit a steady one, where there is little to wait for, and the third one that is
// mostly far below its peaks. The last wait until many PMs are idle, which suits a large fleet with a daily tide.
func Starts() []Weights {
	swinging := Weights{
		emptyBias: -2.3, emptyCredits: 0.9, emptyMoves: 0.7, emptyBulk: -0.5, emptyIdle: 3, emptyEbb: 1.7, emptyFall: 1.5,
		worthSoon: 0.3, worthLater: 0.5, worthLast: 0.5, independence: -1,
		roomBias: -5, roomCredits: 1, roomRequest: 1, roomLeft: -4, roomLasts: 1,
	}
	steady, bursty := swinging, swinging
	steady[emptyBias], steady[roomBias] = 1.5, 4
	bursty[emptyBias] = -4.5
	tidal := Weights{
		emptyBias: -5.5, emptyCredits: 3.5, emptyMoves: -0.1, emptyIdle: 10, emptyEbb: 7, emptyFall: 4,
		worthSoon: -1.1, worthLater: 0.2, worthLast: -0.6, independence: -0.9,
		roomBias: -4, roomCredits: 1.1, roomRequest: 0.7, roomLeft: -1.6, roomLasts: 0.3, destinationTenths: 10,
	}
	return []Weights{swinging, steady, bursty, tidal}
}

// Placer is the part of a policy that says where VMs go.
type Placer interface {
	env.Policy
	// Destination returns the best choice for a running VM among some PMs, or -1 if it fits on none.
	Destination(c *env.Cluster, slot env.Slot, pms []int32) (choice int, score float32)
}

// Mover makes the moves of one policy, on one goroutine.
type Mover struct {
	Weights *Weights
	Placer  Placer
	Main    int // the resource that runs out first

	// Of the current turn.
	cluster *env.Cluster
	draft   *env.Draft
	watcher *lifetime.Watcher

	pms       []int32
	residents []resident
	chances   []chance
}

// chance is a way to spend moves on a PM.
type chance struct {
	merit float64
	pm    int
	moves int      // to empty it
	slot  env.Slot // to make room on it
}

// Move takes a policy's turn to move VMs, as [env.Mover] describes. The watcher follows the cluster.
func (m *Mover) Move(o *env.Observation, d *env.Draft, watcher *lifetime.Watcher) {
	m.cluster, m.draft, m.watcher = o.Cluster, d, watcher
	// A round looks at every PM, so a larger cluster has one less often.
	if period := 16 + o.Cluster.PMsOn()/16; o.Placed%period == 0 {
		m.emptyPMs()
	}
	if d.Left() > 0 {
		m.makeRoom(o)
	}
}

func (m *Mover) term(weight int, x float64) float64 { return float64(m.Weights[weight]) * x }

// plenty is 0 with half of the most credits that can be saved, and grows quickly near all and near none.
func (m *Mover) plenty() float64 {
	const margin = 0.005
	left := float64(m.draft.Left()) / float64(m.draft.Most())
	return math.Log((left + margin) / (1 - left + margin))
}

// idle returns the share of the PMs that are on that the demand does not need.
func (m *Mover) idle() float64 {
	c := m.cluster
	var capacity trace.Vector // of one node of each
	for pm := range c.PMs() {
		if c.On(pm) {
			capacity.Add(c.Capacity(pm))
		}
	}
	return 1 - env.Bulk(c.TotalUsed(), capacity)/float64(c.Nodes())
}

// share returns the largest share of a PM's resources that a VM takes.
func (m *Mover) share(r *env.Request, pm int) float64 {
	return env.Bulk(r.Size, *m.cluster.Capacity(pm)) / float64(m.cluster.Nodes())
}

// listOthers lists the PMs that are on, but for one.
func (m *Mover) listOthers(but int) {
	m.pms = m.pms[:0]
	for pm := range m.cluster.PMs() {
		if pm != but && m.cluster.On(pm) {
			m.pms = append(m.pms, int32(pm))
		}
	}
}

// moveAway moves a VM to the best of the listed PMs.
func (m *Mover) moveAway(slot env.Slot) bool {
	choice, _ := m.Placer.Destination(m.cluster, slot, m.pms)
	return choice >= 0 && m.draft.Move(slot, choice) == nil
}
