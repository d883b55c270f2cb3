package env

import (
	"math"
	"math/bits"
	"sync"
	"unique"
)

// Rank is the best choice on one PM, with its cost. The lower First wins, then the lower Second.
type Rank struct {
	First, Second float64
	Choice        int // negative if the PM offers none
}

// Unranked is the Rank of a PM that offers no choice. Every finite cost beats it.
var Unranked = Rank{math.Inf(1), math.Inf(1), -1}

// Beats reports whether r has a lower cost than s.
func (r *Rank) Beats(s *Rank) bool {
	return r.First < s.First || r.First == s.First && r.Second < s.Second
}

// Ranking finds the best PM for a request at a cost that follows what has changed, and not the number
// of PMs: it keeps a Rank for each PM and kind of request, and redoes only those of changed PMs.
// It is safe for concurrent use, on any number of clusters.
type Ranking struct {
	// Of ranks a PM on which the request fits. It may depend only on that PM, with its VMs, and on the
	// request's Kind: not on the time, and not on the rest of the cluster.
	Of func(o *Observation, pm int) Rank
}

// rankedPMs is the most ranks that a Ranking keeps for one cluster, over all kinds of request.
// A mirror lives long and meets any number of kinds, so it keeps fewer.
const (
	rankedPMs   = 1 << 22
	mirroredPMs = 1 << 20
)

// standings holds a Ranking's tournaments on one cluster.
type standings struct {
	mu     sync.Mutex
	byKind map[unique.Handle[kind]]*tournament
}

// Best returns the lowest Rank, that of the lowest PM in a tie, or Unranked.
func (r *Ranking) Best(o *Observation) Rank {
	c := o.Cluster
	if c.PMs() <= scannedPMs {
		best := Unranked
		for pm := range c.PMs() {
			if rank := r.rank(o, pm); rank.Beats(&best) {
				best = rank
			}
		}
		return best
	}
	s := Attached(c, r, func() *standings { return &standings{byKind: map[unique.Handle[kind]]*tournament{}} })
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tournament(o.Request.kind, c)
	// Past a number of changes, playing the whole tournament again is quicker than following each.
	changes, most := 0, len(t.ranks)/8
	for pm := range c.Changed(&t.cursor) {
		rank := r.rank(o, pm)
		if rank == t.ranks[pm] {
			continue
		}
		t.ranks[pm] = rank
		if changes++; changes <= most {
			t.update(pm)
		}
	}
	if changes > most {
		t.replay()
	}
	return t.ranks[t.winners[1]]
}

func (r *Ranking) rank(o *Observation, pm int) Rank {
	c := o.Cluster
	if c.scan(pm<<c.shift, (pm+1)<<c.shift, o.Request) < 0 {
		return Unranked
	}
	return r.Of(o, pm)
}

// tournament returns that of a kind of request, with room for c's PMs.
func (s *standings) tournament(k unique.Handle[kind], c *Cluster) *tournament {
	pms, most := c.PMs(), rankedPMs
	if c.elastic.mirror {
		most = mirroredPMs
	}
	t := s.byKind[k]
	if t == nil && len(s.byKind)*pms > most {
		for other, evicted := range s.byKind { // any one will do, and no decision depends on which
			delete(s.byKind, other)
			t, s.byKind[k] = evicted, evicted
			t.cursor = Cursor{}
			break
		}
	}
	if t == nil || len(t.ranks) < pms {
		t = newTournament(pms)
		s.byKind[k] = t
	}
	return t
}

// tournament is a complete binary tree over the PMs, in which each node names the best PM below it.
// Node i has the children 2i and 2i+1, and the leaf of a PM is len(ranks) + pm.
type tournament struct {
	cursor  Cursor
	ranks   []Rank
	winners []int32
}

func newTournament(pms int) *tournament {
	leaves := 1 << bits.Len(uint(pms-1))
	t := &tournament{ranks: make([]Rank, leaves), winners: make([]int32, 2*leaves)}
	for pm := range t.ranks {
		t.ranks[pm], t.winners[leaves+pm] = Unranked, int32(pm)
	}
	for node := leaves - 1; node > 0; node-- {
		t.winners[node] = t.winners[2*node]
	}
	return t
}

// match returns the better of the PMs that a node's children name.
func (t *tournament) match(node int) int32 {
	left, right := t.winners[2*node], t.winners[2*node+1]
	if t.ranks[right].Beats(&t.ranks[left]) {
		return right
	}
	return left
}

// update follows a change to the rank of one PM.
func (t *tournament) update(pm int) {
	for node := (len(t.ranks) + pm) / 2; node > 0; node /= 2 {
		winner := t.match(node)
		if winner == t.winners[node] && int(winner) != pm {
			return // nothing above can change
		}
		t.winners[node] = winner
	}
}

func (t *tournament) replay() {
	for node := len(t.ranks) - 1; node > 0; node-- {
		t.winners[node] = t.match(node)
	}
}
