package policy

import (
	"math"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// keptScores is the most scores that a policy keeps for one cluster, over all kinds of request.
const keptScores = 1 << 22

// lastResort is subtracted from the score of a PM that is off, when a policy trained for packing plays
// a fleet. Such a policy has not learned that switching a PM on has a cost.
const lastResort = 1e4

// board holds each PM's best choice for one kind of request.
type board struct {
	env.Leaderboard
	cursor env.Cursor
	review int
	matePM int // the PM whose score counts a batch, or -1
}

// boards holds a network's scores on one cluster, by the kind of request and its class of lifetime.
type boards struct {
	mu     sync.Mutex
	byKind map[any]*[lifetime.Classes]*board
	count  int
}

func (b *boards) of(s *features.Subject) *board {
	if b.byKind == nil || b.count*s.Cluster.PMs() > keptScores {
		b.byKind, b.count = map[any]*[lifetime.Classes]*board{}, 0
	}
	byClass := b.byKind[s.Request.Kind()]
	if byClass == nil {
		byClass = new([lifetime.Classes]*board)
		b.byKind[s.Request.Kind()] = byClass
	}
	if byClass[s.Class] == nil {
		byClass[s.Class] = &board{matePM: -1}
		b.count++
	}
	return byClass[s.Class]
}

// keepsScores reports whether a PM's score holds for as long as that PM stays as it is.
func (a *Actor) keepsScores() bool { return a.schema.Local != nil && a.network.Model == nil }

// placeByKeptScores scores only the PMs that have changed since the last request of the same kind.
// It decides exactly as scoring them all would.
func (a *Actor) placeByKeptScores(o *env.Observation) int {
	c, subject := o.Cluster, a.schema.Local.Newcomer(o)
	all := env.Attached(c, a.network, func() *boards { return new(boards) })
	all.mu.Lock()
	defer all.mu.Unlock()
	b := all.of(&subject)
	if b.review != subject.Review() {
		b.review, b.cursor = subject.Review(), env.Cursor{}
	}

	// The score of the PM that a batch is filling depends on the batch as well.
	a.pms = a.pms[:0]
	if b.matePM >= 0 && b.matePM != subject.MatePM {
		a.pms = append(a.pms, int32(b.matePM))
	}
	if subject.MatePM >= 0 {
		a.pms = append(a.pms, int32(subject.MatePM))
	}
	for pm := range c.Changed(&b.cursor) {
		if pm != b.matePM && pm != subject.MatePM {
			a.pms = append(a.pms, int32(pm))
		}
	}
	b.matePM = subject.MatePM

	choices, scores := a.scoreOn(&subject, a.pms)
	next := 0 // the choices come in the order of the PMs
	for _, pm := range a.pms {
		best := env.Unranked
		for ; next < len(choices) && pmOf(c, choices[next]) == int(pm); next++ {
			if cost := -float64(scores[next]); cost < best.First {
				best = env.Rank{First: cost, Choice: int(choices[next])}
			}
		}
		b.Set(int(pm), best)
	}
	return b.Best().Choice
}

func pmOf(c *env.Cluster, choice int32) int {
	action, _ := env.SplitChoice(int(choice))
	return c.PM(action)
}

// scoreOn returns the subject's distinct legal choices on some PMs, and their scores, which are finite or +Inf.
func (a *Actor) scoreOn(s *features.Subject, pms []int32) (choices []int32, scores []float32) {
	batch := a.encoder.EncodeOn(s, pms)
	if len(batch.Actions) == 0 {
		return nil, nil
	}
	scores = a.scoreBatch(batch)
	if c := s.Cluster; c.Elastic() && !a.schema.Local.Fleet {
		for j, choice := range batch.Actions {
			if !c.On(pmOf(c, choice)) {
				scores[j] -= lastResort
			}
		}
	}
	for j, score := range scores {
		if !(score > -math.MaxFloat32) {
			scores[j] = -math.MaxFloat32
		}
	}
	return batch.Actions, scores
}

// localScores is Scores for local features. An action has the score of its best card.
func (a *Actor) localScores(dst []float64, o *env.Observation) {
	c, subject := o.Cluster, a.schema.Local.Newcomer(o)
	a.pms = a.pms[:0]
	for pm := range c.PMs() {
		a.pms = append(a.pms, int32(pm))
	}
	for action := range dst {
		dst[action] = math.Inf(-1)
	}
	choices, scores := a.scoreOn(&subject, a.pms)
	for j, choice := range choices {
		action, _ := env.SplitChoice(int(choice))
		dst[action] = max(dst[action], float64(scores[j]))
		if sibling := c.Sibling(action); action < sibling && c.NodesAlike(action) && o.Legal(sibling) {
			dst[sibling] = dst[action]
		}
	}
}

// Destination returns the choice that a policy with local features likes best for a running VM, among
// the given PMs, with its score. The choice is -1 if the VM fits on none of them. Unlike a newcomer, the
// VM is judged at its age. It goes on holding its present place, so pms should leave that PM out.
func (a *Actor) Destination(c *env.Cluster, slot env.Slot, pms []int32) (choice int, score float32) {
	subject := a.schema.Local.Resident(c, slot)
	choices, scores := a.scoreOn(&subject, pms)
	choice, score = features.NoAction, float32(math.Inf(-1))
	for j := range choices {
		if scores[j] > score {
			choice, score = int(choices[j]), scores[j]
		}
	}
	return choice, score
}

// Destination is Actor.Destination, for any goroutine.
func (p *Policy) Destination(c *env.Cluster, slot env.Slot, pms []int32) (choice int, score float32) {
	actor := p.actors.Get().(*Actor)
	defer p.actors.Put(actor)
	return actor.Destination(c, slot, pms)
}

// Watch returns the estimates of lifetimes that the policy keeps with a cluster, or nil if it uses none.
// They begin at the first call or the first decision, and only VMs that start later are told apart.
func (p *Policy) Watch(c *env.Cluster) *lifetime.Watcher {
	if local := p.Schema.Local; local != nil && local.Fleet {
		return local.Lifetimes.Watch(c)
	}
	return nil
}
