package policy

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
	"github.com/vmsched/vmsched/policy/moves"
)

// Actor acts as a Policy does, on one goroutine. The network's parameters may change between calls,
// but with local features only between episodes, since scores are kept with the cluster.
type Actor struct {
	schema  *features.Schema
	network *mlp.Network
	encoder *features.Encoder
	scratch mlp.Scratch
	input   kernel.Matrix
	output  kernel.Matrix
	scores  []float32
	one     [1]*env.Observation
	pms     []int32 // those to score
	mover   moves.Mover
}

// NewActor returns an actor.
func NewActor(schema *features.Schema, network *mlp.Network) *Actor {
	return &Actor{schema: schema, network: network, encoder: schema.NewEncoder()}
}

// score returns the decisions, and a score for each of their choices.
func (a *Actor) score(observations []*env.Observation) (*features.Batch, []float32) {
	batch := a.encoder.Encode(observations)
	return batch, a.scoreBatch(batch)
}

func (a *Actor) scoreBatch(batch *features.Batch) []float32 {
	a.input = a.schema.Features(&batch.Records)
	a.network.Score(&a.output, &a.input, batch.Offsets, &a.scratch)
	a.scores = slices.Grow(a.scores[:0], len(batch.Actions))[:len(batch.Actions)]
	switch {
	case a.schema.Afterstate:
		a.schema.Changes(a.scores, a.output.Row(0), &batch.Records, batch.Offsets)
	case a.schema.Flat:
		kernel.Records(a.scores, &a.output)
	default:
		return a.output.Row(0)
	}
	return a.scores
}

// Place implements env.Policy.
func (a *Actor) Place(o *env.Observation) int {
	if a.keepsScores() {
		return a.placeByKeptScores(o)
	}
	var action [1]int
	a.one[0] = o
	a.PlaceAll(action[:], a.one[:])
	return action[0]
}

// PlaceAll implements env.BatchPolicy.
func (a *Actor) PlaceAll(actions []int, observations []*env.Observation) {
	if a.keepsScores() || len(observations) == 0 {
		for d, o := range observations {
			actions[d] = a.placeByKeptScores(o)
		}
		return
	}
	batch, scores := a.score(observations)
	for d := range observations {
		best, bestScore := int32(features.NoAction), float32(0)
		for j := batch.Offsets[d]; j < batch.Offsets[d+1]; j++ {
			action, score := batch.Actions[j], scores[j]
			if action >= 0 && (best < 0 || score > bestScore || score == bestScore && action < best) {
				best, bestScore = action, score
			}
		}
		actions[d] = int(best)
	}
}

// Scores implements env.Scorer. An action that was not scored gets the score of the one that it is like,
// or less than all others if it is not on the shortlist.
func (a *Actor) Scores(dst []float64, o *env.Observation) {
	if a.schema.Local != nil {
		a.localScores(dst, o)
		return
	}
	type look struct {
		own, sibling trace.Vector
		machine      env.Machine
		second       bool // a flat network tells a PM from its mirror image
	}
	c := o.Cluster
	lookOf := func(action int) look {
		own, sibling := *c.Free(action), *c.Free(c.Sibling(action))
		return look{own, sibling, *c.Machine(c.PM(action)), action%c.Nodes() == 1 && own != sibling}
	}
	a.one[0] = o
	batch, scores := a.score(a.one[:])
	alike, unlisted := map[look]float64{}, math.MaxFloat64
	for j, action := range batch.Actions {
		if action >= 0 {
			alike[lookOf(int(action))] = float64(scores[j])
			unlisted = min(unlisted, float64(scores[j])-1)
		}
	}
	for action := range dst {
		score, scored := alike[lookOf(action)]
		switch {
		case !o.Legal(action):
			score = math.Inf(-1)
		case !scored:
			score = unlisted
		}
		dst[action] = score
	}
	for j, action := range batch.Actions {
		if action >= 0 {
			dst[action] = float64(scores[j])
		}
	}
}
