package eval

import (
	"errors"
	"flag"
	"fmt"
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
	plot       string
	exhaustive int
	byFlavor   bool
}

func newQuestions(flags *flag.FlagSet) *questions {
	q := new(questions)
	flags.Func("capacity", "find how many PMs each policy needs to reject at most this `share` of the trace, such as 0.01 or 1%", func(text string) error {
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
	flags.StringVar(&q.plot, "plot", "", "with -capacity, draw the rejection rate against the number of PMs into this .png or .svg `file`")
	flags.BoolVar(&q.byFlavor, "by-flavor", false, "where VMs are rejected, print only the rejection rate of each flavour")
	flags.IntVar(&q.exhaustive, "exhaustive", 0, "compare each policy's energy with the best placement of batches of this many `VMs`")
	return q
}

func (q *questions) asked() bool { return q.capacity != nil || q.plot != "" || q.exhaustive != 0 }

func (c command) answer(console cli.Console, settings *config.Config, sim *env.Simulator, named []experiment.Named) error {
	q, answer := c.questions, c.questions.plan
	switch {
	case q.plot != "" && q.capacity == nil:
		return errors.New("-plot needs -capacity")
	case q.byFlavor || *c.perEpisode != "" || q.capacity != nil && q.exhaustive != 0:
		return errors.New("-capacity and -exhaustive go neither with each other nor with -by-flavor or -per-episode")
	case q.capacity == nil:
		answer = q.judge
	}
	t, err := answer(settings, sim, named)
	if err != nil {
		return err
	}
	return t.Write(console.Out, *c.format)
}

func (q *questions) plan(settings *config.Config, sim *env.Simulator, named []experiment.Named) (t *table.Table, err error) {
	suite, trained := evaluation.Suite{Source: "one run through the whole trace"}, false
	if settings.Eval.File != "" {
		if suite, err = evaluation.Select(sim, settings.Eval); err != nil {
			return nil, err
		}
	}
	for _, n := range named {
		if p, is := n.Policy.(*policy.Policy); is {
			if trained = true; p.Layout.Flat {
				return nil, fmt.Errorf("%s: a flat network runs on one number of PMs only; train a shared one", n.Name)
			}
		}
	}
	plan, err := capacity.NewPlan(sim, named, suite.Episodes, *q.capacity)
	if err != nil {
		return nil, err
	}
	t = plan.Table()
	t.Title += fmt.Sprintf(": %s, %s", sim.Trace.Label(), suite.Source)
	if settings.Prices.Illustrative() {
		t.Notes = append(t.Notes, "Income is at illustrative prices.")
	}
	if trained && suite.Episodes == nil {
		t.Notes = append(t.Notes, "The whole trace includes the training split; -episodes can keep a trained policy off it.")
	}
	if q.plot == "" {
		return t, nil
	}
	panel, err := plan.Chart()
	if err != nil {
		return nil, err
	}
	return t, chart.Save(q.plot, panel)
}

func (q *questions) judge(settings *config.Config, sim *env.Simulator, named []experiment.Named) (*table.Table, error) {
	suite, err := evaluation.Select(sim, settings.Eval)
	if err != nil {
		return nil, err
	}
	policies := make([]env.Policy, len(named))
	for i, n := range named {
		policies[i] = n.Policy
	}
	verdicts, err := energy.Judge(sim, policies, suite.Episodes, q.exhaustive)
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

// report prints the comparison and, where VMs are rejected and people will read it, a table of flavours.
func (c command) report(console cli.Console, settings *config.Config, report *evaluation.Report) error {
	const mostFlavors = 40
	rejects := report.Sim.Scenario.Overflow == env.Reject
	if c.questions.byFlavor {
		if !rejects {
			return errors.New("-by-flavor needs a scenario that rejects VMs, such as -config rejecting")
		}
		console.Warn(report.Caveats()...)
		return capacity.FlavorTable(report.Sim, report.Results).Write(console.Out, *c.format)
	}
	if err := console.Report(report, settings, *c.format); err != nil || !rejects || *c.format == table.CSV || *c.format == table.JSON {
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
