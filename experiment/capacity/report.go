package capacity

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/table"
)

// Table returns the lower bound, and each policy's answer.
func (p *Plan) Table() *table.Table {
	share := func(key, header string) table.Column {
		return table.Column{Key: key, Header: header, Digits: 3, Percent: true}
	}
	t := &table.Table{Title: "PMs needed to lose at most " + percent(p.limit) + " of the requests and of their income", Columns: []table.Column{
		{Key: "policy", Header: "policy"}, {Key: "pms", Header: "PMs"}, {Key: "bound", Header: "lower bound"},
		share("rejection_rate", "rejected"), share("lost_income_share", "income lost"),
		share("rejection_rate_one_fewer", "rejected with one fewer"), share("lost_income_share_one_fewer", "lost with one fewer"),
		{Key: "lost_income"}, {Key: "requests"},
	}}
	t.Notes = []string{"No policy stays within the limit on fewer PMs than the lower bound, even with their resources pooled."}
	for i, curve := range p.curves {
		at := curve.answer(p.limit)
		answer, fewer := curve[at], Trial{Rejected: 1, Lost: 1}
		if at > 0 {
			fewer = curve[at-1]
		}
		t.Add(p.policies[i].Name, answer.PMs, p.Least, answer.Rejected, answer.Lost, fewer.Rejected, fewer.Lost, answer.LostIncome, answer.Requests)
		if worse := slices.IndexFunc(curve[at:], func(t Trial) bool { return t.Loss() > p.limit }); worse >= 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("%s is over the limit again on %d PMs.", p.policies[i].Name, curve[at+worse].PMs))
		}
	}
	return t
}

// Chart returns the loss against the number of PMs. It tries more sizes around the answers.
func (p *Plan) Chart(ctx context.Context) (chart.Panel, error) {
	const points = 12
	wider, low, high := *p, MaxPMs, 0
	wider.curves = make([]curve, len(p.curves))
	for i, c := range p.curves {
		wider.curves[i], low, high = slices.Clone(c), min(low, p.Answer(i).PMs), max(high, p.Answer(i).PMs)
	}
	low, high = max(low*2/3, 1), high+high/8+1
	sizes := make([]int, points)
	for i := range sizes {
		sizes[i] = low + i*(high-low)/(points-1)
	}
	attempts := wider.untried(slices.Compact(sizes)...)
	bar := progress.Start(ctx, "trying more sizes for the plot", float64(len(attempts)))
	defer bar.Close()
	if err := wider.play(ctx, bar, attempts); err != nil {
		return nil, err
	}
	lines := chart.Lines{Title: "Losses by size of cluster", X: "PMs", Y: "requests or income lost, the larger (%)",
		Levels: []chart.Level{{Name: "limit, " + percent(p.limit), Y: 100 * p.limit, Strong: true}}}
	for i, c := range wider.curves {
		series := chart.Series{Name: fmt.Sprintf("%s: %s", p.policies[i].Name, table.Count(p.Answer(i).PMs, "PM")), Dots: true}
		for _, t := range c {
			if t.PMs >= low && t.PMs <= high {
				series.X, series.Y = append(series.X, float64(t.PMs)), append(series.Y, 100*t.Loss())
			}
		}
		lines.Series = append(lines.Series, series)
	}
	return lines, nil
}

func percent(share float64) string { return chart.Short(100*share, 6) + "%" }
