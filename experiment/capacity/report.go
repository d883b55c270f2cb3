package capacity

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/experiment/chart"
	"github.com/vmsched/vmsched/experiment/table"
)

// Table returns each policy's answer. names holds the policy of each curve.
func Table(names []string, curves []Curve, rate float64) *table.Table {
	t := &table.Table{Title: "PMs needed to reject at most " + percent(rate) + " of the requests", Columns: []table.Column{
		{Key: "policy", Header: "policy"}, {Key: "pms", Header: "PMs"},
		{Key: "rejection_rate", Header: "rejected", Digits: 3, Percent: true},
		{Key: "rejection_rate_one_fewer", Header: "with one PM fewer", Digits: 3, Percent: true},
		{Key: "lost_income"}, {Key: "lost_income_share", Header: "income lost", Digits: 2, Percent: true}, {Key: "requests"},
	}}
	for i, curve := range curves {
		at := curve.Answer(rate)
		answer, fewer := curve[at], 1.0
		if at > 0 {
			fewer = curve[at-1].Rate()
		}
		t.Add(names[i], answer.PMs, answer.Rate(), fewer, answer.LostIncome, answer.LostIncome/(answer.Income+answer.LostIncome), answer.Requests)
		if worse := slices.IndexFunc(curve[at:], func(t Trial) bool { return t.Rate() > rate }); worse >= 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("%s is over the limit again on %d PMs.", names[i], curve[at+worse].PMs))
		}
	}
	return t
}

// Chart returns the rejection rate against the number of PMs, around the answers.
func Chart(names []string, curves []Curve, rate float64) chart.Panel {
	lines := chart.Lines{Title: "Rejections by size of cluster", X: "PMs", Y: "requests rejected (%)",
		Levels: []chart.Level{{Name: "limit, " + percent(rate), Y: 100 * rate, Strong: true}}}
	low, high := window(curves, rate)
	for i, curve := range curves {
		series := chart.Series{Name: fmt.Sprintf("%s: %d PMs", names[i], curve[curve.Answer(rate)].PMs), Dots: true}
		for _, t := range curve {
			if t.PMs >= low && t.PMs <= high {
				series.X, series.Y = append(series.X, float64(t.PMs)), append(series.Y, 100*t.Rate())
			}
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}

func percent(share float64) string { return chart.Short(100*share, 6) + "%" }
