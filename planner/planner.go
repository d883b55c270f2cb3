// Package planner plans moves for a cluster as it stands: to empty PMs, to make room for a flavour, or to
// clear named PMs. It changes no cluster that it is given.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

// Goal says what a plan is for. With neither For nor Drain, it is to empty as many PMs as can be.
type Goal struct {
	Moves int          // the most that the plan may have
	For   trace.Vector // if not zero, make room for as many VMs of this size as can be
	Drain []int        // if not empty, take as many VMs as can be off these PMs
	// Effort multiplies the number of steps that the search takes; zero means 1.
	Effort float64
	Seed   uint64
}

// Move is a step of a plan.
type Move struct {
	Slot     env.Slot  // of the VM, in the cluster that was planned for
	From, To int       // actions
	Cards    env.Cards // those that the VM takes at To
	Choice   int       // what Cluster.Move takes for To and Cards
	Figure   int       // the plan's figure once this move is made
}

// Plan is a list of moves, each of which is legal after those before it. No VM moves twice, and none
// can be left out without a loss.
type Plan struct {
	Goal  Goal
	Moves []Move
	// Before and After give the goal's figure: the PMs that are empty, the VMs of the flavour that fit, or
	// the VMs that have left the named PMs. No plan within the budget passes Bound.
	Before, After, Bound int
	// Stuck lists the VMs that are still on the PMs to drain.
	Stuck []Stuck
}

// Stuck is a VM that a plan leaves on a PM that was to be cleared.
type Stuck struct {
	Slot   env.Slot
	Reason string
}

// searches is the number of independent searches. It is fixed, so that a plan is the same on any number of cores.
const searches = 2

// Search returns the best plan that it finds in a number of steps that depends only on the cluster and
// the goal. It shows its progress where ctx says, and stops when ctx does.
func Search(ctx context.Context, c *env.Cluster, goal Goal) (*Plan, error) {
	aim, err := goal.aim(c)
	if err != nil {
		return nil, err
	}
	p, err := newProblem(c, aim, goal.Moves, goal.Drain)
	if err != nil {
		return nil, err
	}
	work := int(cmp.Or(goal.Effort, 1) * p.usualWork())
	bar := progress.Start(ctx, "searching for a plan", float64(searches*work))
	defer bar.Close()
	plans := make([]*Plan, searches)
	parallel.For(searches, func(i int) {
		s := newSearch(p, goal.Seed*searches+uint64(i))
		s.run(ctx, work, func(work int) { bar.Add(float64(work)) })
		plans[i] = p.plan(s.best)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	plan := slices.MinFunc(plans, func(a, b *Plan) int { return cmp.Or(b.After-a.After, len(a.Moves)-len(b.Moves)) })
	plan.Goal, plan.Bound = goal, p.figure(p.bound)
	return plan, nil
}

func (g *Goal) aim(c *env.Cluster) (aim, error) {
	hasFlavor := g.For != trace.Vector{}
	switch {
	case g.Moves < 0:
		return nil, errors.New("the number of moves cannot be negative")
	case !(g.Effort >= 0 && g.Effort <= 1e6):
		return nil, errors.New("the effort must lie between 0 and 1,000,000")
	case hasFlavor && len(g.Drain) > 0:
		return nil, errors.New("a plan either makes room or drains PMs")
	case hasFlavor && (g.For[trace.CPU]+g.For[trace.Mem] <= 0 || !g.For.Holds(&trace.Vector{})):
		return nil, errors.New("the flavour needs some CPU or memory, and no negative amount")
	case hasFlavor:
		return newRoom(new(c.Layout().Request(g.For))), nil
	case len(g.Drain) == 0:
		return emptying{}, nil
	}
	named := make([]bool, c.PMs())
	for _, pm := range g.Drain {
		if pm < 0 || pm >= c.PMs() {
			return nil, fmt.Errorf("the cluster has no PM %d", pm)
		}
		named[pm] = true
	}
	return draining{named}, nil
}

// usualWork grows with the moves and the PMs, up to what takes a few seconds.
func (p *problem) usualWork() float64 {
	moves, pms := float64(p.budget), float64(p.start.PMs())
	return min(1e6*moves, 5e5*pms, 5e7+2e4*moves+1e4*pms, 1.6e8)
}

// figure turns a value into what a plan reports.
func (p *problem) figure(value int) int {
	if _, is := p.aim.(draining); is {
		return value - p.startValue
	}
	return value
}
