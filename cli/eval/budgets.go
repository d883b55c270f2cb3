package eval

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/budget"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
)

func (q *questions) addBudgets(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		moves, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return errors.New("write the moves for each request with commas between, like 0,0.01,0.03")
		}
		q.budgets = append(q.budgets, moves)
	}
	return nil
}

// compareBudgets answers -budgets.
func (c command) compareBudgets(ctx context.Context, console cli.Console, settings *config.Config, sim *env.Simulator, named []experiment.Named) error {
	q := c.questions
	if q.capacity != nil || q.exhaustive != 0 || q.byFlavor || *c.perEpisode+*c.placements != "" {
		return errors.New("-budgets goes with none of -capacity, -exhaustive, -by-flavor, -per-episode and -placements")
	}
	curves, err := budget.Measure(ctx, sim, named, q.budgets, func(sim *env.Simulator) (evaluation.Suite, error) {
		return evaluation.Select(sim, settings, c.registry)
	})
	if err != nil {
		return fmt.Errorf("-budgets: %w", err)
	}
	t := curves.Table()
	evaluation.AddWarnings(t, sim.Notes())
	if err := t.Write(console.Out, *c.format); err != nil || q.plot == "" {
		return err
	}
	return chart.Save(q.plot, curves.Chart())
}
