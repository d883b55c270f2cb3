package view

import (
	"math"
	"slices"
	"sort"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/finite"
)

// The scores of a long episode on a large cluster outweigh all else in a page, hence these limits.
const (
	exactScores = 120_000    // shared among an episode's requests
	leastExact  = 3          // for each request, however many there are
	mostLevels  = 16_000_000 // requests × actions
	topLevel    = math.MaxUint8
)

// scores holds a policy's preferences, in a row for each handled request: exactly for its best
// actions, and to one byte for the others.
type scores struct {
	Kept    int    `json:"kept"`    // the length of a row of Actions and Exact
	Actions packed `json:"actions"` // int32: best first, padded with -1
	Exact   packed `json:"exact"`   // float32
	Lowest  packed `json:"lowest"`  // float32 by request
	Width   int    `json:"width"`   // the length of a row of Levels; zero if there are none
	Levels  packed `json:"levels"`  // uint8 by action: 1 at the lowest score, topLevel at the highest, 0 for none
}

// recordScores repeats the episode that played has finished and asks for the scores on the way.
func recordScores(sim *env.Simulator, scorer env.Scorer, played *env.Env) (*scores, error) {
	chosen, width := played.Actions(), played.Observation().Cluster.Actions()
	rows := len(chosen)
	kept := min(max(exactScores/max(rows, 1), leastExact), width)
	row := make([]float64, width)
	if kept == width || rows*width > mostLevels {
		width = 0
	}
	actions, exact := slices.Repeat([]int32{-1}, rows*kept), make([]float32, rows*kept)
	lowest, levels := make([]float32, rows), make([]uint8, rows*width)

	e := sim.NewEnv(nil)
	observation, err := e.Reset(played.Episode())
	for err == nil && !e.Done() {
		request := e.VM() - e.Episode().Start
		row = row[:observation.Cluster.Actions()]
		scorer.Scores(row, observation)
		best, low := rank(actions[request*kept:][:0:kept], row, int(chosen[request]))
		for i, action := range best {
			exact[request*kept+i] = float32(row[action])
		}
		if len(best) == kept && width > 0 {
			lowest[request] = float32(low)
			level(levels[request*width:], row, low, row[best[0]])
		}
		_, err = e.Step(int(chosen[request]))
	}
	return &scores{kept, pack(actions), pack(exact), pack(lowest), width, pack(levels)}, err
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
