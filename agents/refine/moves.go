package refine

import (
	"slices"

	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/moves"
)

// firstMoves returns the weights for moves that training may start from.
func (l *learner) firstMoves() []moves.Weights {
	if init := l.task.Init; init != nil && init.Moves != nil {
		return []moves.Weights{*init.Moves}
	}
	return moves.Starts()
}

// withMoves returns the weight vectors that training may start from. With a budget for moves, those are
// each of placings followed by each of firstMoves; without one, copies of placings.
func (l *learner) withMoves(placings ...[]float32) (starts [][]float32) {
	for _, placing := range placings {
		if l.task.Sim.Scenario.MoveBudget() == 0 {
			starts = append(starts, slices.Clone(placing))
			continue
		}
		for _, moving := range l.firstMoves() {
			starts = append(starts, slices.Concat(placing, moving[:]))
		}
	}
	return starts
}

// split cuts a vector of withMoves into the weights for placing and those for moves. A fleet's policy
// that learns no moves gets the first of firstMoves.
func (l *learner) split(weights []float32) (placing []float32, moving *moves.Weights) {
	placing, learned := weights[:l.schema.Inputs], weights[l.schema.Inputs:]
	if l.schema.Local.Fleet {
		moving = new(l.firstMoves()[0])
		copy(moving[:], learned)
	}
	return placing, moving
}

func (l *learner) actor(weights []float32) *policy.Actor {
	placing, moving := l.split(weights)
	return policy.NewActor(l.schema, network(placing)).MoveBy(moving)
}
