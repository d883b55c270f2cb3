package tasks

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/vmsched/vmsched/internal/chart"
)

const (
	ganttVMs   = 50   // the most rows that stay legible
	ganttTasks = 2000 // the most bars; with more tasks, a bar is a stretch in which the VM is busy
)

// Gantt returns a chart with a row for each VM that has tasks, and a bar for each task.
func (r *Result) Gantt() chart.Panel {
	byVM := make([][]bar, len(r.Hosts))
	for i, run := range r.Tasks {
		if run.VM != None {
			byVM[run.VM] = append(byVM[run.VM], bar{task: i, start: run.Start, finish: run.Finish})
		}
	}
	g, bars, used := gantt{model: r.Model, end: 1e-3}, 0, 0
	var ticks plot.ConstantTicks
	for vm, row := range byVM {
		if len(row) == 0 {
			continue
		}
		if used++; used <= ganttVMs {
			slices.SortFunc(row, func(a, b bar) int { return cmp.Or(cmp.Compare(a.start, b.start), a.task-b.task) })
			ticks = append(ticks, plot.Tick{Value: -float64(len(g.rows)), Label: caption(r.Model.VMs[vm].Name, vm)})
			g.rows, bars = append(g.rows, row), bars+len(row)
			g.end = max(g.end, slices.MaxFunc(row, func(a, b bar) int { return cmp.Compare(a.finish, b.finish) }).finish)
		}
	}
	title := r.title()
	if used > ganttVMs {
		title += fmt.Sprintf(": the first %d of %d VMs", ganttVMs, used)
	}
	if bars > ganttTasks {
		title += " (a bar is a busy stretch)"
		for i, row := range g.rows {
			g.rows[i] = merged(row, g.end/1000)
		}
	}
	p := chart.New(title, "time (s)", "VM")
	p.Add(g)
	margin := max(0.5, 1.5-0.25*float64(bars)) // keeps a few bars slim
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, g.end*1.01, 1-float64(len(g.rows))-margin, margin
	p.Y.Tick.Marker, p.Y.Tick.Label.Font.Size = ticks, min(10, 230/vg.Length(len(ticks)+1))
	return p
}

type bar struct {
	task          int // None for a busy stretch
	start, finish float64
	lane          int
}

// merged joins the bars, in order of start, that are at most gap apart.
func merged(bars []bar, gap float64) (stretches []bar) {
	for _, b := range bars {
		if n := len(stretches); n > 0 && b.start <= stretches[n-1].finish+gap {
			stretches[n-1].finish = max(stretches[n-1].finish, b.finish)
		} else {
			stretches = append(stretches, bar{task: None, start: b.start, finish: b.finish})
		}
	}
	return stretches
}

// stack gives each bar, in order of start, the first lane that is free, and returns the number of lanes.
func stack(bars []bar) int {
	var ends []float64
	for i, b := range bars {
		lane := slices.IndexFunc(ends, func(end float64) bool { return end <= b.start })
		if lane < 0 {
			lane, ends = len(ends), append(ends, 0)
		}
		bars[i].lane, ends[lane] = lane, b.finish
	}
	return len(ends)
}

type gantt struct {
	model *Model
	rows  [][]bar
	end   float64
}

// Plot implements plot.Plotter.
func (g gantt) Plot(c draw.Canvas, p *plot.Plot) {
	const rowHeight = 0.8
	toX, toY := p.Transforms(&c)
	style := p.Legend.TextStyle
	style.Color, style.XAlign, style.YAlign = color.White, draw.XCenter, draw.YCenter
	for row, bars := range g.rows {
		height := rowHeight / float64(stack(bars))
		for _, b := range bars {
			top := rowHeight/2 - float64(row) - height*float64(b.lane)
			box := vg.Rectangle{Min: vg.Point{X: toX(b.start), Y: toY(top - 0.92*height)}, Max: vg.Point{X: toX(b.finish), Y: toY(top)}}
			box.Max.X = max(box.Max.X-0.5, box.Min.X+0.3) // a gap between neighbours, and no bar unseen
			c.SetColor(chart.Color(max(b.task, 0)))
			if c.Fill(box.Path()); b.task == None {
				continue
			}
			style.Font.Size = min(10, box.Size().Y)
			if text := caption(g.model.Tasks[b.task].Name, b.task); style.Font.Size >= 5 && style.Width(text) < box.Size().X {
				c.FillText(style, box.Min.Add(box.Size().Scale(0.5)), text)
			}
		}
	}
}

// caption returns a label that is short and on one line.
func caption(name string, number int) string {
	return fmt.Sprintf("%.24s", chart.OneLine(label(name, number)))
}
