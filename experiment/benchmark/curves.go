package benchmark

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/chart"
)

const overviewName = "overview"

func (r *Results) drawCurves(dir string) error {
	var panels []chart.Panel
	for _, s := range r.scoreboards {
		if panel, trained := s.curves(); trained {
			if err := chart.SaveAll(filepath.Join(dir, s.figure), panel); err != nil {
				return err
			}
			panels = append(panels, panel)
		}
	}
	if len(panels) == 0 {
		return nil
	}
	return chart.SaveAll(filepath.Join(dir, overviewName), panels...)
}

// curves draws each learner's seeds. Budgets that differ widely share the axis as percentages.
func (s *scoreboard) curves() (lines chart.Lines, trained bool) {
	var series []chart.Series
	var first *training.Summary
	shortest, longest := math.Inf(1), 0.0
	for _, r := range s.rows {
		var runs []*training.Summary
		for _, seed := range r.seeds {
			runs = append(runs, seed.Summary)
		}
		if len(runs) == 0 || len(runs[0].Baselines) == 0 {
			continue
		}
		if first = cmp.Or(first, runs[0]); runs[0].Baselines[0] != first.Baselines[0] {
			continue // it was validated on other episodes, so its curve would not compare
		}
		series = append(series, Band(r.name, runs))
		shortest, longest = min(shortest, float64(runs[0].Steps)), max(longest, float64(runs[0].Steps))
	}
	lines = training.CurveChart(s.sim, s.levels, series...)
	lines.Title = s.labelled(lines.Title)
	if longest > 3*shortest {
		lines.X = "share of each learner's steps (%)"
		for i, curve := range lines.Series {
			steps := slices.Max(curve.X)
			floats.Scale(100/steps, curve.X)
			lines.Series[i].Name = fmt.Sprintf("%s (%s)", curve.Name, chart.Short(steps, 2))
		}
	}
	lines.X += "; lines are means of seeds, bands their range"
	return lines, len(series) > 0
}

// Band returns the mean learning curve of some runs, in a band from their lowest to their highest.
func Band(name string, runs []*training.Summary) chart.Series {
	s := chart.Series{Name: name}
	shortest := slices.MinFunc(runs, func(a, b *training.Summary) int { return len(a.Curve) - len(b.Curve) })
	steps, scores := make([]float64, len(runs)), make([]float64, len(runs))
	for point := range shortest.Curve {
		for i, run := range runs {
			steps[i], scores[i] = float64(run.Curve[point].Steps), run.Curve[point].Validation
		}
		s.X, s.Y = append(s.X, stat.Mean(steps, nil)), append(s.Y, stat.Mean(scores, nil))
		s.Low, s.High = append(s.Low, slices.Min(scores)), append(s.High, slices.Max(scores))
	}
	return s
}
