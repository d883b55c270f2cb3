package advice

import (
	"bytes"
	_ "embed" // for the template
	"encoding/base64"
	"html/template"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/waste"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
)

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"hosts": hosts, "count": count}).Parse(pageText))

// pageData is what the template shows.
type pageData struct {
	Title, Headline, WasteInWords string
	Reasons, Warnings             []string
	TooShort                      bool
	Recommended                   int // the row

	Header                 []string
	Rows                   [][]string
	Chart, NarrowChart     template.URL // empty if the window takes no time
	Wastes                 []wasteBar
	StrandedFor, PinnedBy  []flavorPart
	Current, Scheduler     string
	SettingFile, Setting   string
	Rule                   string
	Unchanged, Trained     bool
	Tried                  int
	Moves                  float64
	MovesADay, GBADay      string
	Trace, Hosts, Version  string
	EarlierDays, LaterDays string
	EarlierVMs, LaterVMs   int
	OwnPast                bool
}

// wasteBar is an option's waste, in hosts and in per cent of the longest bar.
type wasteBar struct {
	Name                       string
	Stranded, Pinned           float64
	StrandedWidth, PinnedWidth float64
}

type flavorPart struct {
	Size  string
	Hosts float64
}

// page returns a page that needs no other file.
func (a *Advice) page() ([]byte, error) {
	figures, chosen, t := a.figures(), &a.options[a.recommended()], &a.tuning
	cells, vms, moved := figures.Cells(), a.sim.Trace.VMs, &a.options[moving].outcome
	d := pageData{
		Title: figures.Title, Headline: a.headline(), Reasons: a.reasons(), Warnings: a.warnings(),
		TooShort: a.tooShort() != "", Recommended: a.recommended(), Header: cells[0], Rows: cells[1:],

		WasteInWords: a.wasteInWords(), Wastes: a.wasteBars(),
		StrandedFor: flavorParts(chosen.waste.StrandedFor), PinnedBy: flavorParts(chosen.waste.PinnedBy),

		Current: a.question.Current, Scheduler: t.scheduler, SettingFile: t.file, Rule: t.rule, Unchanged: t.unchanged, Tried: t.tried,
		Trained: a.question.Policy == "", Moves: a.moves,

		Trace: a.traceName(), Hosts: hostTypes(&a.sim.Scenario.Layout), Version: vmsched.Version(), OwnPast: a.episode.From == nil,
		EarlierDays: duration((vms[a.episode.Start].Arrival - vms[0].Arrival).Hours()), EarlierVMs: a.episode.Start,
		LaterDays: duration(moved.Hours), LaterVMs: moved.Allocations,
	}
	if t.setting != nil {
		d.Setting = t.setting.Configuration()
	}
	if days := moved.Hours / 24; days > 0 {
		d.MovesADay, d.GBADay = table.Number(float64(moved.Moves)/days, 1), table.Number(moved.MovedGB/days, 0)
		lines := a.lines()
		d.Chart, d.NarrowChart = picture(lines, 560, 280), picture(lines, 270, 250)
	}
	var page bytes.Buffer
	err := pageTemplate.Execute(&page, d)
	return page.Bytes(), err
}

// lines plots the hosts that are on under each option, and the bound.
func (a *Advice) lines() chart.Lines {
	l, length := chart.Lines{X: "held-out hours", Y: "hosts on"}, a.options[current].outcome.Hours
	if length >= 48 {
		l.X, length = "held-out days", length/24
	}
	add := func(name string, stretches []env.Stretch, of func(env.Stretch) float64) {
		s := chart.Series{Name: name}
		for i, stretch := range stretches {
			s.X, s.Y = append(s.X, length*(float64(i)+0.5)/env.Stretches), append(s.Y, of(stretch))
		}
		l.Series = append(l.Series, s)
	}
	second := "tuned"
	if a.tuning.setting == nil {
		second = "best rule"
	}
	for i, name := range []string{"now", second, "trained", "moves"} {
		add(name, a.options[i].outcome.Stretches, func(s env.Stretch) float64 { return s.PMsOn })
	}
	add("bound", a.options[current].outcome.Stretches, func(s env.Stretch) float64 { return s.Bound })
	return l
}

func picture(panel chart.Panel, width, height vg.Length) template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(chart.SVG(width, height, panel)))
}

func (a *Advice) wasteBars() (bars []wasteBar) {
	longest := 1.0
	for _, o := range &a.options {
		longest = max(longest, o.outcome.Shortfall)
	}
	for _, o := range &a.options {
		w := &o.waste
		bars = append(bars, wasteBar{o.name, w.Stranded, w.Pinned, 100 * w.Stranded / longest, 100 * w.Pinned / longest})
	}
	return bars
}

// flavorParts returns the largest parts that do not round to nothing.
func flavorParts(parts []waste.Part) (shown []flavorPart) {
	const mostShown = 5
	for _, part := range parts[:min(len(parts), mostShown)] {
		shown = append(shown, flavorPart{evaluation.SizeLabel(part.Size), part.PMs})
	}
	return slices.DeleteFunc(shown, func(p flavorPart) bool { return p.Hosts < leastShown })
}
