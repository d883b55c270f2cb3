package env

import (
	"math"
	"math/bits"
	"slices"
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

// heatSize is the number of PMs in a heat: the bits of heat.ranked.
const heatSize = 32

// Leaderboard holds a Rank for each PM, and finds the best. The zero value has every PM Unranked.
//
// The PMs are divided into heats, whose leaders play a tournament. Most changes leave the leader of
// their heat as it is, and so read nothing that a large cluster has pushed out of the cache.
type Leaderboard struct {
	ranks []Rank // by PM; only those that a heat marks as ranked count
	heats []heat
	// winners is a complete binary tree. Node i holds the better of its children 2i and 2i+1,
	// and node len(heats)+h holds the leader of heat h.
	winners []Rank
	changed []int32 // the heats whose changes the tree has yet to follow
}

type heat struct {
	ranked  uint32 // a bit for each PM that offers a choice
	leader  int8   // the lowest of them with the best rank, or undecided
	changed bool
}

const undecided = -1

// Set gives a PM its rank.
func (l *Leaderboard) Set(pm int, rank Rank) {
	if pm >= len(l.ranks) {
		l.grow(pm + 1)
	}
	number, place := pm/heatSize, int8(pm%heatSize)
	h := &l.heats[number]
	if rank.Choice < 0 {
		h.ranked &^= 1 << place
	} else {
		h.ranked |= 1 << place
		l.ranks[pm] = rank
	}
	if h.leader == undecided {
		return
	}
	switch best := &l.winners[len(l.heats)+number]; {
	case rank.Choice >= 0 && (rank.Beats(best) || place <= h.leader && !best.Beats(&rank)):
		h.leader, *best = place, rank
	case place == h.leader && best.Choice >= 0:
		h.leader = undecided
	default:
		return
	}
	if !h.changed {
		h.changed, l.changed = true, append(l.changed, int32(number))
	}
}

// grow makes room for so many PMs, and leaves every heat to be decided again.
func (l *Leaderboard) grow(pms int) {
	heats := 1 << bits.Len(uint(pms-1)/heatSize)
	l.ranks = append(l.ranks, make([]Rank, heats*heatSize-len(l.ranks))...)
	l.heats = append(l.heats, make([]heat, heats-len(l.heats))...)
	l.winners, l.changed = slices.Repeat([]Rank{Unranked}, 2*heats), l.changed[:0]
	for number := range l.heats {
		l.heats[number].leader, l.heats[number].changed = undecided, true
		l.changed = append(l.changed, int32(number))
	}
}

// Best returns the lowest Rank, that of the lowest PM in a tie, or Unranked.
func (l *Leaderboard) Best() Rank {
	if len(l.heats) == 0 {
		return Unranked
	}
	for _, number := range l.changed {
		if l.heats[number].leader == undecided {
			l.decide(int(number))
		}
		l.heats[number].changed = false
	}
	for _, number := range l.changed {
		l.climb(len(l.heats) + int(number))
	}
	l.changed = l.changed[:0]
	return l.winners[1]
}

// decide finds the leader of a heat.
func (l *Leaderboard) decide(number int) {
	h, best := &l.heats[number], &Unranked
	h.leader = 0
	for ranked := h.ranked; ranked != 0; ranked &= ranked - 1 {
		place := bits.TrailingZeros32(ranked)
		if rank := &l.ranks[number*heatSize+place]; rank.Beats(best) || best.Choice < 0 {
			h.leader, best = int8(place), rank
		}
	}
	l.winners[len(l.heats)+number] = *best
}

// climb plays the matches above a node again, as far up as their results change.
func (l *Leaderboard) climb(node int) {
	for node /= 2; node > 0; node /= 2 {
		winner := &l.winners[2*node]
		if right := &l.winners[2*node+1]; right.Beats(winner) {
			winner = right
		}
		if *winner == l.winners[node] {
			return
		}
		l.winners[node] = *winner
	}
}
