// Package budget shows how a fleet's waste falls as its policies may move more VMs.
package budget

import (
	"cmp"
	"context"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/table"
)

// Point is a policy's result at one budget, as a mean over the episodes.
type Point struct {
	Budget           float64 // the moves that each request earns
	PMsOn, Shortfall float64
	Moves, MovedGB   float64
}

// Curve is a policy's result at each budget, the smallest first.
type Curve struct {
	Name   string
	Points []Point
}

// Curves holds a curve for each policy.
type Curves struct {
	Title  string
	Curves []Curve
}

// Measure plays each policy at each budget. choose returns the episodes for a simulator, whose past may
// depend on its budget.
func Measure(ctx context.Context, sim *env.Simulator, policies []experiment.Named, budgets []float64,
	choose func(*env.Simulator) (evaluation.Suite, error),
) (*Curves, error) {
	budgets = slices.Compact(slices.Sorted(slices.Values(budgets)))
	sims, suites, c := make([]*env.Simulator, len(budgets)), make([]evaluation.Suite, len(budgets)), new(Curves)
	for i, budget := range budgets {
		var err error
		if sims[i], err = sim.WithMoveBudget(budget); err != nil {
			return nil, err
		}
		if suites[i], err = choose(sims[i]); err != nil {
			return nil, err
		}
		c.Title = evaluation.Setting(sim) + ", " + suites[i].Source
	}
	for _, p := range policies {
		c.Curves = append(c.Curves, Curve{p.Name, make([]Point, len(budgets))})
	}
	errs := make([]error, len(policies)*len(budgets))
	bar := progress.Start(ctx, "playing each policy at each budget", float64(len(errs)))
	defer bar.Close()
	parallel.For(len(errs), func(i int) {
		p, b := i/len(budgets), i%len(budgets)
		var outcomes []env.Outcome
		outcomes, errs[i] = sims[b].RunReporting(policies[p].Policy, suites[b].Episodes, func(episodes float64) error {
			bar.Add(episodes / float64(len(suites[b].Episodes)))
			return ctx.Err()
		})
		c.Curves[p].Points[b] = mean(budgets[b], outcomes)
	})
	return c, cmp.Or(errs...)
}

func mean(budget float64, outcomes []env.Outcome) Point {
	p, n := Point{Budget: budget}, float64(len(outcomes))
	for _, o := range outcomes {
		p.PMsOn += o.PMsOn / n
		p.Shortfall += o.Shortfall / n
		p.Moves += float64(o.Moves) / n
		p.MovedGB += o.MovedGB / n
	}
	return p
}

// Table returns a row for each policy and budget.
func (c *Curves) Table() *table.Table {
	t := &table.Table{
		Title: c.Title,
		Columns: []table.Column{
			{Key: "policy", Header: "policy"}, {Key: "budget", Header: "moves a request", Digits: 4},
			{Key: "pms_on", Header: "PMs on", Digits: 3}, {Key: "shortfall", Header: "shortfall", Digits: 3},
			{Key: "moves", Header: "moves"}, {Key: "moved_gb", Header: "GB moved"},
		},
		Notes: []string{"The shortfall is the PMs that are on beyond the fewest that could hold the pooled demand. Lower is better."},
	}
	for _, curve := range c.Curves {
		for _, p := range curve.Points {
			t.Add(curve.Name, p.Budget, p.PMsOn, p.Shortfall, p.Moves, p.MovedGB)
		}
	}
	return t
}

// Chart returns the plot of waste against the budget.
func (c *Curves) Chart() chart.Panel {
	lines := chart.Lines{
		Title: c.Title, X: "moves allowed for each 100 requests", Y: "PMs on beyond the bound",
		Levels: []chart.Level{{Name: "bound", Strong: true}},
	}
	for _, curve := range c.Curves {
		series := chart.Series{Name: curve.Name, Dots: true}
		for _, p := range curve.Points {
			series.X, series.Y = append(series.X, 100*p.Budget), append(series.Y, p.Shortfall)
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}
