package tracecmd

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
)

// The numbers of flavours that fit in a plot.
const maxBars, maxCurves = 12, 5

var lifetimeMarks = []plot.Tick{
	{Value: 1, Label: "≤1 s"}, {Value: 10, Label: "10 s"}, {Value: 60, Label: "1 min"}, {Value: 600, Label: "10 min"},
	{Value: 3600, Label: "1 h"}, {Value: 6 * 3600, Label: "6 h"}, {Value: 86400, Label: "1 day"},
	{Value: 7 * 86400, Label: "1 week"}, {Value: 30 * 86400, Label: "30 days"}, {Value: 365 * 86400, Label: "1 year"},
}

func (r report) panels() []chart.Panel {
	panels := []chart.Panel{r.shares(), r.lifetimes(), r.overTime("arrivals", "VMs an hour", func(p trace.Period) float64 {
		return float64(p.Arrivals) / r.PeriodLength.Hours()
	})}
	for _, resource := range r.resources {
		panels = append(panels, r.overTime("peak load, "+r.trace.ResourceName(resource), r.unit(resource), func(p trace.Period) float64 {
			return p.Peak[resource].Float()
		}))
	}
	return panels
}

func (r report) shares() chart.Panel {
	p := chart.New(r.trace.Label()+": the most common flavours", "% of VMs", "")
	flavors := r.Flavors[:min(maxBars, len(r.Flavors))]
	bars := &plotter.BarChart{Values: make(plotter.Values, len(flavors)), Width: vg.Points(13), Color: chart.Color(0), Horizontal: true}
	names := make([]string, len(flavors))
	for i, g := range flavors {
		place := len(flavors) - 1 - i
		bars.Values[place], names[place] = 100*float64(g.VMs)/float64(r.All.VMs), evaluation.SizeLabel(g.Size)
	}
	p.Add(bars)
	p.NominalY(names...)
	return p
}

func (r report) lifetimes() chart.Panel {
	p := chart.New(r.trace.Label()+": lifetimes", "lifetime", "% of VMs deleted by then")
	for i, g := range append([]trace.Group{r.All}, r.Flavors[:min(maxCurves, len(r.Flavors))]...) {
		if len(g.Lifetimes) == 0 {
			continue
		}
		line, name := &plotter.Line{Color: chart.Color(i), Width: 1.2}, evaluation.SizeLabel(g.Size)
		if i == 0 {
			line.Width, name = 2.5, "all"
		}
		for percent := range 101 {
			line.XYs = append(line.XYs, plotter.XY{
				X: math.Log10(max(g.Lifetime(percent).Seconds(), 1)),
				Y: float64(percent) * float64(len(g.Lifetimes)) / float64(g.VMs),
			})
		}
		p.Add(line)
		p.Legend.Add(name, line)
	}
	p.Legend.Padding, p.Legend.YOffs = 3, 5
	var marks plot.ConstantTicks
	for _, mark := range lifetimeMarks {
		marks = append(marks, plot.Tick{Value: math.Log10(mark.Value), Label: mark.Label})
	}
	p.X.Tick.Marker, p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = marks, 0, max(p.X.Max, 2), 0, 100
	return p
}

func (r report) overTime(title, unit string, value func(trace.Period) float64) chart.Panel {
	clock, tick, _ := r.clock()
	var series chart.Series
	for i, period := range r.Load {
		series.X, series.Y = append(series.X, float64(i)*float64(r.PeriodLength)/float64(tick)), append(series.Y, value(period))
	}
	return chart.Lines{Title: r.trace.Label() + ": " + title, X: clock + " from the first arrival", Y: unit, Series: []chart.Series{series}}
}
