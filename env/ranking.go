package env

import (
	"sync"
	"unique"
)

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

// standings holds a Ranking's ranks on one cluster.
type standings struct {
	mu     sync.Mutex
	byKind map[unique.Handle[kind]]*standing
}

type standing struct {
	cursor Cursor
	Leaderboard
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
	s := Attached(c, r, func() *standings { return &standings{byKind: map[unique.Handle[kind]]*standing{}} })
	s.mu.Lock()
	defer s.mu.Unlock()
	board := s.of(o.Request.kind, c)
	for pm := range c.Changed(&board.cursor) {
		board.Set(pm, r.rank(o, pm))
	}
	return board.Best()
}

func (r *Ranking) rank(o *Observation, pm int) Rank {
	c := o.Cluster
	first := pm << (c.shift & 1)
	if !o.Request.coveredBy(&c.free[first]) && !o.Request.coveredBy(&c.free[c.Sibling(first)]) {
		return Unranked
	}
	if c.scan(first, first+c.Nodes(), o.Request) < 0 {
		return Unranked
	}
	return r.Of(o, pm)
}

// of returns the standing of a kind of request.
func (s *standings) of(k unique.Handle[kind], c *Cluster) *standing {
	if board := s.byKind[k]; board != nil {
		return board
	}
	board, most := new(standing), rankedPMs
	if c.elastic.mirror {
		most = mirroredPMs
	}
	if len(s.byKind)*c.PMs() > most {
		for other, evicted := range s.byKind { // any one will do, and no decision depends on which
			delete(s.byKind, other)
			board, evicted.cursor = evicted, Cursor{}
			break
		}
	}
	s.byKind[k] = board
	return board
}
