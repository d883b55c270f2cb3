package training

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/internal/tensorboard"
)

// rewriteFiles drops whatever a killed process wrote after its last checkpoint.
func (r *run) rewriteFiles() error {
	baselines := table.Table{Columns: []table.Column{{Key: "policy"}, {Key: "validation"}, {Key: "trace"}}}
	for _, b := range r.Baselines {
		baselines.Add(b.Name, b.Validation, r.Sim.Trace.Label())
	}
	err := cmp.Or(r.write(ConfigFile, r.Config.YAML()), baselines.Save(r.path(BaselinesFile), table.CSV), r.writeMetrics(), r.beginEvents())
	if err != nil || len(r.Curve) == 0 {
		return err
	}
	return r.write(experiment.PolicyFile, r.policy)
}

// beginEvents begins a file of events with the curve so far. No earlier one is replaced or removed,
// since a running TensorBoard would go on reading that and miss all that follows.
func (r *run) beginEvents() error {
	files := r.eventFiles()
	if r.Finished && files > 0 {
		return nil
	}
	events := tensorboard.Header(r.began)
	for i := range r.Curve {
		events = append(events, r.event(i)...)
	}
	return os.WriteFile(r.eventsPath(files), events, 0o666)
}

// eventsPath names the files of events, from 0, so that they sort in that order.
func (r *run) eventsPath(number int) string {
	if number == 0 {
		return r.path(EventsFile)
	}
	return r.path(fmt.Sprintf("%s.%06d", EventsFile, number))
}

func (r *run) eventFiles() (count int) {
	for ; ; count++ {
		if _, err := os.Stat(r.eventsPath(count)); err != nil {
			return count
		}
	}
}

// record writes out the last point.
func (r *run) record() error {
	if err := r.writeMetrics(); err != nil {
		return err
	}
	file, err := os.OpenFile(r.eventsPath(max(r.eventFiles()-1, 0)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(r.event(len(r.Curve) - 1))
	return errors.Join(err, file.Close())
}

// unlessBusy turns the error of a file that a spreadsheet or a viewer keeps open into a warning. It is
// for files that are written again from the checkpoint.
func (r *run) unlessBusy(err error) error {
	if errors.Is(err, atomicfile.ErrBusy) {
		fmt.Fprintf(r.Log, "warning: %v; it is out of date until the next validation or -resume\n", err)
		return nil
	}
	return err
}

func (r *run) writeMetrics() error {
	var t table.Table
	logged := map[string]float64{}
	for _, p := range r.Curve {
		maps.Copy(logged, p.Metrics)
	}
	names := slices.Sorted(maps.Keys(logged))
	for _, key := range append([]string{"steps", "seconds", "loss", "validation", "shortfall", "trace"}, names...) {
		t.Columns = append(t.Columns, table.Column{Key: key})
	}
	for i, p := range r.Curve {
		var loss any
		if i > 0 {
			loss = p.Loss
		}
		row := []any{p.Steps, p.Seconds, loss, p.Validation, r.shortfall(p), r.Sim.Trace.Label()}
		for _, name := range names {
			var cell any
			if value, known := p.Metrics[name]; known {
				cell = value
			}
			row = append(row, cell)
		}
		t.Add(row...)
	}
	return r.unlessBusy(t.Save(r.path(MetricsFile), table.CSV))
}

func (r *run) shortfall(p Point) float64 {
	if len(r.Baselines) == 0 || r.Baselines[0].Name != bound {
		return math.NaN()
	}
	return math.Abs(p.Validation - r.Baselines[0].Validation)
}

func (r *run) event(point int) []byte {
	p, group := r.Curve[point], "validation/"
	if r.Sim.Trace.Synthetic {
		group = "validation_synthetic/"
	}
	scalars := []tensorboard.Scalar{{Tag: group + r.measure.Name, Value: p.Validation}}
	if r.measure.Bounded {
		scalars = append(scalars, tensorboard.Scalar{Tag: group + "shortfall", Value: r.shortfall(p)})
	}
	if point > 0 {
		scalars = append(scalars, tensorboard.Scalar{Tag: "train/loss", Value: p.Loss},
			tensorboard.Scalar{Tag: "train/steps_per_second", Value: float64(p.Steps) / max(p.Seconds, 1e-3)})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Metrics)) {
		scalars = append(scalars, tensorboard.Scalar{Tag: "train/" + name, Value: p.Metrics[name]})
	}
	return tensorboard.Event(r.began.Add(time.Duration(p.Seconds*float64(time.Second))), p.Steps, scalars...)
}

func (r *run) drawCurve() error {
	series := chart.Series{Name: r.Config.Agent.Name, Dots: len(r.Curve) <= 50}
	for _, p := range r.Curve {
		series.X, series.Y = append(series.X, float64(p.Steps)), append(series.Y, p.Validation)
	}
	return r.unlessBusy(chart.Save(r.path(curveFile), CurveChart(r.Sim, r.Baselines, series)))
}

// CurveChart returns learning curves beside the baselines. The bound, first-fit, best-fit and the
// best heuristic are always on the scale.
func CurveChart(sim *env.Simulator, baselines []Baseline, curves ...chart.Series) chart.Lines {
	m, best := evaluation.MeasureOf(&sim.Scenario), -1
	lines := chart.Lines{Title: evaluation.Setting(sim), X: "environment steps", Y: "validation: " + m.String(), Series: curves, Focus: true}
	for i, b := range baselines {
		minor := b.Name != bound && b.Name != "first-fit" && b.Name != evaluation.Baseline
		lines.Levels = append(lines.Levels, chart.Level{Name: b.Name, Y: b.Validation, Strong: b.Name == bound, Minor: minor})
		if b.Name != bound && (best < 0 || m.Better(b.Validation, baselines[best].Validation)) {
			best = i
		}
	}
	if best >= 0 {
		lines.Levels[best].Minor = false
	}
	return lines
}
