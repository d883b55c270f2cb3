package policy

import (
	"errors"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/moves"
)

// movesTensor is the name of the weights for moves in a policy file.
const movesTensor = "moves"

// fewestMoveWeights is their number in the first files that had them.
const fewestMoveWeights = 16

// Move implements env.Mover. A policy that has no weights for moves drains, as a rule does.
func (p *Policy) Move(o *env.Observation, d *env.Draft) {
	actor := p.actors.Get().(*Actor)
	defer p.actors.Put(actor)
	actor.MoveBy(p.Moves).Move(o, d)
}

// MoveBy gives an actor its weights for moves, or none, and returns it. They need a fleet's local features.
func (a *Actor) MoveBy(weights *moves.Weights) *Actor {
	a.mover.Weights = weights
	return a
}

// Move implements env.Mover.
func (a *Actor) Move(o *env.Observation, d *env.Draft) {
	if a.mover.Weights == nil {
		env.Drain(a, o, d)
		return
	}
	a.mover.Placer, a.mover.Main = a, a.schema.Local.Main
	a.mover.Move(o, d, a.schema.Local.Lifetimes.Watch(o.Cluster))
}

// decodeMoves returns the weights for moves that a file holds, or nil.
func decodeMoves(file safetensors.File, schema *features.Schema) (*moves.Weights, error) {
	tensor, stored := file.Tensors[movesTensor]
	if !stored {
		return nil, nil //nolint:nilnil // a policy need not have any
	}
	weights := new(moves.Weights)
	known := weights[:min(len(tensor.Data)/4, len(weights))] // those that came after a file was written stay 0
	if tensor.CopyFloats(known, len(known)) != nil || len(known) < fewestMoveWeights || !finite.All(weights[:]) || schema.Local == nil || !schema.Local.Fleet {
		return nil, errors.New("its weights for moves are not those of a fleet's policy")
	}
	return weights, nil
}
