package policy

import (
	"math"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy/features"
)

var noScore = float32(math.Inf(-1))

// heatSize is the number of PMs among which a board keeps the best.
const heatSize = 32

// board holds each PM's best choice for one kind of request. Most changes leave the leader of their heat
// as it is, so they take constant time, and finding the best of all reads only the leaders.
type board struct {
	cursor env.Cursor
	review int
	matePM int // the PM whose score counts a batch, or -1

	scores  []float32 // by PM
	choices []int32
	heats   []heat
}

// heat names the lowest of its PMs that have the highest score, unless it is open: its leader has withdrawn.
type heat struct {
	score  float32
	leader int32
}

const open = -1

func (b *board) grow(pms int) {
	had, needed := len(b.heats), (pms+heatSize-1)/heatSize
	if needed <= had {
		return
	}
	b.heats = append(b.heats, make([]heat, needed-had)...)
	b.scores = append(b.scores, make([]float32, (needed-had)*heatSize)...)
	b.choices = append(b.choices, make([]int32, (needed-had)*heatSize)...)
	for i := had; i < needed; i++ {
		b.heats[i].leader = open
	}
	for pm := had * heatSize; pm < len(b.scores); pm++ {
		b.scores[pm] = noScore
	}
}

// withdraw takes a PM's choice off the board.
func (b *board) withdraw(pm int32) {
	if h := &b.heats[pm/heatSize]; h.leader == pm && b.scores[pm] != noScore {
		h.leader = open
	}
	b.scores[pm] = noScore
}

// offer keeps a choice if it beats its PM's.
func (b *board) offer(pm, choice int32, score float32) {
	if score <= b.scores[pm] {
		return
	}
	b.scores[pm], b.choices[pm] = score, choice
	if h := &b.heats[pm/heatSize]; h.leader != open && (score > h.score || score == h.score && pm < h.leader) {
		h.score, h.leader = score, pm
	}
}

// best returns the choice with the highest score, that of the lowest PM in a tie.
func (b *board) best() int {
	best := heat{noScore, open}
	for i := range b.heats {
		h := &b.heats[i]
		if h.leader == open {
			*h = b.decide(i)
		}
		if h.score > best.score {
			best = *h
		}
	}
	if best.leader == open {
		return features.NoAction
	}
	return int(b.choices[best.leader])
}

func (b *board) decide(number int) heat {
	first := number * heatSize
	h := heat{noScore, int32(first)}
	for i, score := range b.scores[first:][:heatSize] {
		if score > h.score {
			h = heat{score, int32(first + i)}
		}
	}
	return h
}
