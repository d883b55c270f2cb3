package env

import (
	"errors"
	"fmt"
	"math"

	"github.com/vmsched/vmsched/env/trace"
)

// MaxCredits is the most moves that a fleet can save up.
const MaxCredits = 200

// ErrNoCredit is returned for a move that the budget does not cover.
var ErrNoCredit = errors.New("no credit is left for a move")

// credits counts moves in billionths, so that a hundred requests at 0.01 earn exactly one.
type credits int64

const oneMove credits = 1e9

func (c *credits) earn(moves float64, most int) {
	*c = min(*c+credits(math.Round(moves*float64(oneMove))), credits(most)*oneMove)
}

// Mover is a Policy that also decides which running VMs to move. In a fleet with a budget for moves,
// any other policy gets [Drain].
type Mover interface {
	Policy
	// Move is called before each Place while a move can be paid for, and the moves that it leaves in
	// the draft are made. It changes the cluster only through the draft.
	Move(o *Observation, d *Draft)
}

// Credits returns the number of moves that can be paid for now.
func (e *Env) Credits() int { return int(e.credits / oneMove) }

// Move spends a credit to take a running VM to the place that a choice names, before the current
// request is placed. A move that is illegal, or not covered, is an error and changes nothing.
func (e *Env) Move(slot Slot, choice int) error {
	if e.Done() {
		return ErrEpisodeOver
	}
	c := &e.cluster
	e.draft.reset(c, e.Credits())
	wereOn := c.on
	if err := e.draft.Move(slot, choice); err != nil {
		return err
	}
	vm, from := c.VM(slot), e.draft.made[0].From
	e.credits -= oneMove
	e.totals.Moves++
	e.totals.MovedGB += vm.Request.Size[trace.Mem].Float()
	if !c.On(c.PM(from)) {
		e.switchedPM(c.PM(from))
		wereOn--
	}
	if c.on > wereOn {
		e.switchedPM(c.PM(vm.Action))
	}
	if e.sim.metered {
		e.meter.update(c, c.PM(from))
		e.meter.update(c, c.PM(vm.Action))
	}
	if e.Watch != nil {
		e.Watch(Event{Kind: Moved, Time: c.Now, VM: vm.ID, Action: vm.Action, Cards: vm.Cards, From: from})
	}
	return nil
}

// LetMove gives a policy its turn to move VMs before the current request is placed. It does nothing
// without a credit. Play and Run call it before each Step.
func (e *Env) LetMove(policy Policy) error {
	if e.credits < oneMove || e.Done() {
		return nil
	}
	e.draft.reset(&e.cluster, e.Credits())
	e.draft.most = e.sim.rules.(Fleet).Savings // nothing else earns credits
	if mover, is := policy.(Mover); is {
		mover.Move(&e.observation, &e.draft)
	} else {
		Drain(policy, &e.observation, &e.draft)
	}
	// The moves are taken back and made again one by one, so that each is accounted for.
	moves := append([]Move(nil), e.draft.made...)
	e.draft.Undo(0)
	for _, m := range moves {
		if err := e.Move(m.Slot, m.Choice); err != nil {
			return fmt.Errorf("a move: %w", err)
		}
	}
	return nil
}

// MoveBudget returns the moves that each request earns.
func (s *Scenario) MoveBudget() float64 {
	fleet, _ := s.Rules.(Fleet)
	return fleet.Moves
}

// WithMoveBudget returns a simulator of the same fleet and trace, in which each request earns the given moves.
func (s *Simulator) WithMoveBudget(moves float64) (*Simulator, error) {
	fleet, is := s.rules.(Fleet)
	if !is {
		return nil, errors.New("only a fleet moves VMs")
	}
	fleet.Moves = moves
	if err := fleet.validate(&s.Scenario); err != nil {
		return nil, err
	}
	return s.withRules(fleet), nil
}

// moveColumns returns the figures of moves, which only files show if there is no budget.
func moveColumns(budget float64) []Column {
	moves := Column{Name: "moves", Of: func(o *Outcome) float64 { return float64(o.Moves) }}
	moved := Column{Name: "moved_gb", Of: func(o *Outcome) float64 { return o.MovedGB }}
	if budget > 0 {
		moves.Label, moved.Label = "moves", "GB moved"
	}
	return []Column{moves, moved}
}
