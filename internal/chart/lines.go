package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/vmsched/vmsched/internal/finite"
)

// Lines is a line chart. Each line is named in the right margin, beside its end.
type Lines struct {
	Title, X, Y string
	Series      []Series
	Levels      []Level
	// Focus fits the vertical axis to the later half of each series and the levels that are not
	// Minor, with as much again for the rest. It keeps an untrained policy from flattening a curve.
	Focus bool
}

// Series is a line. It skips points that are not finite.
type Series struct {
	Name      string
	X, Y      []float64
	Low, High []float64 // a band around it, if given
	Dots      bool      // mark the points
}

// Level is a horizontal line to compare with.
type Level struct {
	Name   string
	Y      float64
	Strong bool // solid and dark
	Minor  bool // under Focus, it may lie off the scale, where only its name and value show
}

// Draw implements Panel.
func (l Lines) Draw(canvas draw.Canvas) {
	p := New(l.Title, l.X, l.Y)
	x, y := l.extent()
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = x.low, x.high, y.low, y.high
	labels, style := l.labels(y), p.Legend.TextStyle
	var widest vg.Length
	for _, label := range labels {
		widest = max(widest, style.Width(label.text))
	}
	canvas = draw.Crop(canvas, 0, -min(widest+labelGap, canvas.Size().X/2), 0, 0)
	p.Add(plotterFunc(l.drawLines), plotterFunc(func(c draw.Canvas, p *plot.Plot) { drawLabels(c, p, labels) }))
	p.Draw(canvas)
}

type plotterFunc func(draw.Canvas, *plot.Plot)

func (f plotterFunc) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

type span struct{ low, high float64 }

func (s *span) cover(values ...float64) {
	for _, x := range values {
		if finite.Is(x) {
			s.low, s.high = min(s.low, x), max(s.high, x)
		}
	}
}

// padded widens s by a share at each end, and gives it some width if it has none.
func (s span) padded(share float64) span {
	if s.low > s.high {
		return span{0, 1}
	}
	if s.low == s.high {
		return span{s.low - 1, s.high + 1}
	}
	return span{s.low - share*(s.high-s.low), s.high + share*(s.high-s.low)}
}

func (l Lines) extent() (x, y span) {
	x = span{math.Inf(1), math.Inf(-1)}
	y, core := x, x
	for _, s := range l.Series {
		x.cover(s.X...)
		y.cover(slices.Concat(s.Y, s.Low, s.High)...)
		core.cover(s.Y[len(s.Y)/2:]...)
	}
	for _, level := range l.Levels {
		if !level.Minor {
			core.cover(level.Y)
		}
	}
	reach := span{math.Inf(-1), math.Inf(1)}
	if l.Focus && core.low < core.high {
		reach = core.padded(0.5)
	}
	for _, level := range l.Levels {
		if level.Y >= reach.low && level.Y <= reach.high {
			y.cover(level.Y)
		}
	}
	return x.padded(0), span{max(y.low, reach.low), min(y.high, reach.high)}.padded(0.04)
}

func (level Level) style() draw.LineStyle {
	if level.Strong {
		return draw.LineStyle{Color: color.Gray{Y: 30}, Width: 1.2}
	}
	return draw.LineStyle{Color: color.Gray{Y: 110}, Width: 0.8, Dashes: []vg.Length{4, 3}}
}

func (l Lines) drawLines(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	points := func(xs, ys []float64) (line []vg.Point) {
		for i, y := range ys {
			if finite.Is(xs[i]) && finite.Is(y) {
				line = append(line, vg.Point{X: toX(xs[i]), Y: toY(y)})
			}
		}
		return line
	}
	for i, s := range l.Series {
		shade, back := Color(i), points(s.X, s.High)
		shade.A = 40
		slices.Reverse(back)
		c.FillPolygon(shade, c.ClipPolygonY(append(points(s.X, s.Low), back...)))
	}
	for _, level := range l.Levels {
		if y := toY(level.Y); c.ContainsY(y) {
			c.StrokeLine2(level.style(), c.Min.X, y, c.Max.X, y)
		}
	}
	for i, s := range l.Series {
		line, style := points(s.X, s.Y), draw.LineStyle{Color: Color(i), Width: 1.8}
		if i >= len(palette) {
			style.Dashes = []vg.Length{6, 2}
		}
		c.StrokeLines(style, c.ClipLinesY(line)...)
		if s.Dots || len(line) == 1 {
			for _, point := range line {
				c.DrawGlyph(draw.GlyphStyle{Color: Color(i), Radius: 2.5, Shape: draw.CircleGlyph{}}, point)
			}
		}
	}
}

const labelGap = 14

type label struct {
	text  string
	y     float64
	color color.Color
}

// labels returns the names of the lines, lowest first.
func (l Lines) labels(shown span) (labels []label) {
	add := func(name string, y float64, color color.Color) {
		if name == "" || !finite.Is(y) {
			return
		}
		if y < shown.low {
			name += " ↓ " + Short(y, 4)
		} else if y > shown.high {
			name += " ↑ " + Short(y, 4)
		}
		labels = append(labels, label{OneLine(name), y, color})
	}
	for _, level := range l.Levels {
		add(level.Name, level.Y, level.style().Color)
	}
	for i, s := range l.Series {
		for _, y := range slices.Backward(s.Y) {
			if finite.Is(y) {
				add(s.Name, y, Color(i))
				break
			}
		}
	}
	slices.SortStableFunc(labels, func(a, b label) int { return cmp.Compare(a.y, b.y) })
	return labels
}

// drawLabels writes each name near its line, moved only as far as its neighbours need.
func drawLabels(c draw.Canvas, p *plot.Plot, labels []label) {
	_, toY := p.Transforms(&c)
	style := p.Legend.TextStyle
	style.YAlign = draw.YCenter
	pitch := min(style.Font.Size*1.15, c.Size().Y/vg.Length(max(len(labels), 1)))
	wanted := make([]vg.Length, len(labels))
	for i, label := range labels {
		wanted[i] = min(max(toY(label.y), c.Min.Y), c.Max.Y)
	}
	for i, y := range spread(wanted, pitch, c.Min.Y, c.Max.Y) {
		label := labels[i]
		style.Color = label.color
		if end := toY(label.y); c.ContainsY(end) {
			c.StrokeLine2(draw.LineStyle{Color: label.color, Width: 0.4}, c.Max.X+2, end, c.Max.X+labelGap-3, y)
		}
		c.FillText(style, vg.Point{X: c.Max.X + labelGap, Y: y + style.Font.Size/7}, label.text)
	}
}

// spread returns heights that are at least pitch apart, between floor and ceiling, and near the
// wanted ones, which ascend. Neighbours that collide form a stack around their mean.
func spread(wanted []vg.Length, pitch, floor, ceiling vg.Length) (heights []vg.Length) {
	type stack struct{ sum, count vg.Length }
	bottom := func(s stack) vg.Length {
		height := (s.count - 1) * pitch
		return max(min(s.sum/s.count-height/2, ceiling-height), floor)
	}
	var stacks []stack
	for _, y := range wanted {
		top := stack{y, 1}
		for len(stacks) > 0 {
			below := stacks[len(stacks)-1]
			if bottom(below)+below.count*pitch <= bottom(top) {
				break
			}
			top, stacks = stack{top.sum + below.sum, top.count + below.count}, stacks[:len(stacks)-1]
		}
		stacks = append(stacks, top)
	}
	for _, s := range stacks {
		for i := range int(s.count) {
			heights = append(heights, bottom(s)+vg.Length(i)*pitch)
		}
	}
	return heights
}
