package eval

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/capacity"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/policy"
)

// questions holds the flags that ask for another table than the usual comparison.
type questions struct {
	capacity   *float64
	budgets    []float64
	plot       string
	exhaustive int
	byFlavor   bool
}

func newQuestions(flags *flag.FlagSet) *questions {
	q := new(questions)
	flags.Func("capacity", "find how many PMs each policy needs to lose at most this `share` of the requests and of their income, such as 0.01 or 1%", func(text string) error {
		number, percent := strings.CutSuffix(text, "%")
		if percent {
			number += "e-2"
		}
		rate, err := strconv.ParseFloat(number, 64)
		if q.capacity = &rate; err != nil {
			return errors.New("write a share like 0.01 or 1%")
		}
		return nil
	})
	flags.Func("budgets", "in a fleet, compare the waste at these `moves` for each request, such as 0,0.003,0.01,0.03", q.addBudgets)
	flags.StringVar(&q.plot, "plot", "", "draw the answer to -capacity or -budgets into this .png, .svg or .pdf `file`")
	flags.BoolVar(&q.byFlavor, "by-flavor", false, "where VMs are rejected, print only the rejection rate of each flavour")
	flags.IntVar(&q.exhaustive, "exhaustive", 0, "compare each policy's energy with the best placement of batches of this many `VMs`")
	return q
}

func (q *questions) asked() bool {
	return q.capacity != nil || q.budgets != nil || q.plot != "" || q.exhaustive != 0
}

func (c command) answer(ctx context.Context, console cli.Console, settings *config.Config, sim *env.Simulator, named []experiment.Named) (err error) {
	q := c.questions
	switch {
	case q.budgets != nil:
		return c.compareBudgets(ctx, console, settings, sim, named)
	case q.plot != "" && q.capacity == nil:
		return errors.New("-plot needs -capacity or -budgets")
	case q.byFlavor || *c.perEpisode+*c.placements != "" || q.capacity != nil && q.exhaustive != 0:
		return errors.New("-capacity and -exhaustive go neither with each other nor with -by-flavor, -per-episode or -placements")
	}
	suite, answer := evaluation.Suite{Source: "one run through the whole trace"}, q.judge
	if q.capacity != nil {
		answer = q.plan
	}
	if q.capacity == nil || settings.Eval.File != "" {
		if suite, err = evaluation.Select(sim, settings, c.registry); err != nil {
			return err
		}
	}
	t, err := answer(ctx, sim, suite, named)
	if err != nil {
		return err
	}
	if q.capacity != nil && settings.Prices.Illustrative() {
		t.Notes = append(t.Notes, "Income is at illustrative prices.")
	}
	evaluation.AddWarnings(t, sim.Notes())
	return t.Write(console.Out, *c.format)
}

func (q *questions) plan(ctx context.Context, sim *env.Simulator, suite evaluation.Suite, named []experiment.Named) (*table.Table, error) {
	trained := false
	for _, n := range named {
		if p, is := n.Policy.(*policy.Policy); is {
			if trained = true; p.Schema.Flat {
				return nil, fmt.Errorf("%s: a flat network runs on one number of PMs only; train a shared one", n.Name)
			}
		}
	}
	plan, err := capacity.NewPlan(ctx, sim, named, suite.Episodes, *q.capacity)
	if err != nil {
		return nil, err
	}
	t := plan.Table()
	t.Title += fmt.Sprintf(": %s, %s", sim.Trace.Label(), suite.Source)
	inTraining := func(e env.Episode) bool { return e.Start < sim.Trace.Splits().Test.Start }
	if trained && (suite.Episodes == nil || slices.ContainsFunc(suite.Episodes, inTraining)) {
		t.Notes = append(t.Notes, fmt.Sprintf("This includes the training split or the validation split; -episodes that start from VM %d on keep a trained policy off them.",
			sim.Trace.Splits().Test.Start))
	}
	if q.plot == "" {
		return t, nil
	}
	panel, err := plan.Chart(ctx)
	if err != nil {
		return nil, err
	}
	return t, chart.Save(q.plot, panel)
}

func (q *questions) judge(ctx context.Context, sim *env.Simulator, suite evaluation.Suite, named []experiment.Named) (*table.Table, error) {
	policies := make([]env.Policy, len(named))
	for i, n := range named {
		policies[i] = n.Policy
	}
	verdicts, err := energy.Judge(ctx, sim, policies, suite.Episodes, q.exhaustive)
	if err != nil {
		return nil, err
	}
	t := &table.Table{
		Title: fmt.Sprintf("%s, batches of %d VMs from %s", evaluation.Setting(sim), q.exhaustive, suite.Source),
		Notes: []string{"The excess is energy per unit of work, above that of the best placement."},
		Columns: []table.Column{
			{Key: "policy", Header: "policy"}, {Key: "batches", Header: "batches"}, {Key: "optimal", Header: "optimal"}, {Key: "failed", Header: "no room"},
			{Key: "mean_excess", Header: "mean excess", Digits: 2, Percent: true}, {Key: "worst_excess", Header: "worst excess", Digits: 2, Percent: true},
		},
	}
	for i, v := range verdicts {
		t.Add(named[i].Name, v.Batches, v.Optimal, v.Failed, v.MeanExcess, v.WorstExcess)
	}
	return t, nil
}

func hasFlavorTable(sim *env.Simulator) bool { return sim.Traits.Rejects && !sim.Traits.Shuffled }

// report prints the comparison and, where VMs are rejected and people will read it, a table of flavours.
func (c command) report(console cli.Console, settings *config.Config, report *evaluation.Report) error {
	const mostFlavors = 40
	if c.questions.byFlavor {
		console.Warn(report.Caveats()...)
		flavors := capacity.FlavorTable(report.Sim, report.Results)
		evaluation.AddWarnings(flavors, report.Warnings())
		return flavors.Write(console.Out, *c.format)
	}
	if err := console.Report(report, settings, *c.format); err != nil || !hasFlavorTable(report.Sim) || *c.format == table.CSV || *c.format == table.JSON {
		return err
	}
	flavors := capacity.FlavorTable(report.Sim, report.Results)
	if len(flavors.Rows) > mostFlavors {
		fmt.Fprintf(console.Err, "-by-flavor lists the rejection rates of the %d flavours.\n", len(flavors.Rows))
		return nil
	}
	fmt.Fprintln(console.Out)
	return flavors.Write(console.Out, *c.format)
}
