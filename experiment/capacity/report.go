package capacity

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
)

// Table returns each policy's answer.
func (p *Plan) Table() *table.Table {
	rate := p.rate
	t := &table.Table{Title: "PMs needed to reject at most " + percent(rate) + " of the requests", Columns: []table.Column{
		{Key: "policy", Header: "policy"}, {Key: "pms", Header: "PMs"},
		{Key: "rejection_rate", Header: "rejected", Digits: 3, Percent: true},
		{Key: "rejection_rate_one_fewer", Header: "with one PM fewer", Digits: 3, Percent: true},
		{Key: "lost_income"}, {Key: "lost_income_share", Header: "income lost", Digits: 2, Percent: true}, {Key: "requests"},
	}}
	for i, curve := range p.curves {
		at := curve.answer(rate)
		answer, fewer := curve[at], 1.0
		if at > 0 {
			fewer = curve[at-1].Rate()
		}
		t.Add(p.policies[i].Name, answer.PMs, answer.Rate(), fewer, answer.LostIncome, answer.LostIncome/(answer.Income+answer.LostIncome), answer.Requests)
		if worse := slices.IndexFunc(curve[at:], func(t Trial) bool { return t.Rate() > rate }); worse >= 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("%s is over the limit again on %d PMs.", p.policies[i].Name, curve[at+worse].PMs))
		}
	}
	return t
}

// Chart returns the rejection rate against the number of PMs. It tries more sizes around the answers.
func (p *Plan) Chart() (chart.Panel, error) {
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
	if err := wider.try(slices.Compact(sizes)...); err != nil {
		return nil, err
	}
	lines := chart.Lines{Title: "Rejections by size of cluster", X: "PMs", Y: "requests rejected (%)",
		Levels: []chart.Level{{Name: "limit, " + percent(p.rate), Y: 100 * p.rate, Strong: true}}}
	for i, c := range wider.curves {
		series := chart.Series{Name: fmt.Sprintf("%s: %d PMs", p.policies[i].Name, p.Answer(i).PMs), Dots: true}
		for _, t := range c {
			if t.PMs >= low && t.PMs <= high {
				series.X, series.Y = append(series.X, float64(t.PMs)), append(series.Y, 100*t.Rate())
			}
		}
		lines.Series = append(lines.Series, series)
	}
	return lines, nil
}

func percent(share float64) string { return chart.Short(100*share, 6) + "%" }
