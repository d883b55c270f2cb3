package view

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/finite"
)

// The scores of a long episode on a large cluster outweigh all else in a page, and take longest to work
// out, hence these limits.
const (
	exactScores = 60_000 // shared among an episode's requests
	leastExact  = 3      // for each request, however many there are
	topLevel    = math.MaxUint8

	// Of requests × actions.
	mostLevels = 4_000_000
	mostScores = 16_000_000
)

// scores holds a policy's preferences, in a row for each step: exactly for its best actions, and to one
// byte for the others.
type scores struct {
	Kept    int    `json:"kept"`    // the length of a row of Actions and Exact
	Actions packed `json:"actions"` // best first, padded with -1
	Exact   packed `json:"exact"`   // floats
	Lowest  packed `json:"lowest"`  // floats, by step
	Width   int    `json:"width"`   // the length of a row of Levels; zero if there are none
	Levels  packed `json:"levels"`  // bytes by action: 1 at the lowest score, topLevel at the highest, 0 for none
}

// recordScores plays the episode again, now that its size is known, and asks for the scores on the way.
func (r *recorder) recordScores(ctx context.Context, share float64) error {
	rows, width := len(r.steps), r.env.Observation().Cluster.Actions()
	if rows*width > mostScores {
		r.bar.Add(share)
		return nil
	}
	r.scored = rows * width
	kept := min(max(exactScores/max(rows, 1), leastExact), width)
	asked, listed := make([]float64, width), make([]float64, width)
	if kept == width || rows*width > mostLevels {
		width = 0
	}
	actions, exact := slices.Repeat([]int32{-1}, rows*kept), make([]float32, rows*kept)
	lowest, levels := make([]float32, rows), make([]uint8, rows*width)

	e, step := r.sim.NewEnv(nil), 0
	o, err := e.Reset(r.env.Episode())
	if err != nil {
		return err
	}
	deciding := func(choice int) {
		if e.VM() < r.shown.Start {
			return
		}
		for step < rows-1 && r.events[r.steps[step]].VM < e.VM() {
			step++
		}
		row := asked[:o.Cluster.Actions()]
		r.policy.(env.Scorer).Scores(row, o)
		if r.sim.Traits.Shuffled {
			for action, score := range row {
				listed[listedAction(e, action)] = score
			}
			row = listed
		}
		chosen, _ := env.SplitChoice(choice)
		best, low := rank(actions[step*kept:][:0:kept], row, listedAction(e, chosen))
		for i, action := range best {
			exact[step*kept+i] = float32(row[action])
		}
		lowest[step] = float32(low)
		if len(best) > 0 && width > 0 {
			level(levels[step*width:], row, low, row[best[0]])
		}
	}
	err = playUntil(ctx, e, r.policy, r.shown.End, deciding, r.bar, share/float64(max(r.shown.End-e.VM(), 1)))
	r.play.Scores = &scores{kept, packInts(actions), packFloats(exact), packFloats(lowest), width, packBytes(levels)}
	return err
}

// rank fills best, up to its capacity, with the actions of the highest finite scores, and finds the
// lowest such score. Among equals the chosen action comes first.
func rank(best []int32, scores []float64, chosen int) (_ []int32, lowest float64) {
	lowest = math.Inf(1)
	for action, score := range scores {
		if !finite.Is(score) {
			continue
		}
		lowest = min(lowest, score)
		beats := func(i int) bool { return score > scores[best[i]] || score == scores[best[i]] && action == chosen }
		if len(best) == cap(best) {
			if !beats(len(best) - 1) {
				continue
			}
			best = best[:len(best)-1]
		}
		best = slices.Insert(best, sort.Search(len(best), beats), int32(action))
	}
	return best, lowest
}

func level(dst []uint8, scores []float64, lowest, highest float64) {
	for action, score := range scores {
		if score == highest {
			dst[action] = topLevel
		} else if finite.Is(score) {
			dst[action] = 1 + uint8(math.Round((topLevel-1)*(score-lowest)/(highest-lowest)))
		}
	}
}
