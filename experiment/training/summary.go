package training

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/internal/finite"
)

// Summary is the content of a finished run's summary.json.
type Summary struct {
	Dir       string `json:"-"`
	Agent     string `json:"agent"`
	Scenario  string `json:"scenario"`
	Trace     string `json:"trace"`
	Synthetic bool   `json:"synthetic"`
	Seed      uint64 `json:"seed"`
	Version   string `json:"version"`

	Steps          int64   `json:"steps"`   // trained on; validation does not count
	Seconds        float64 `json:"seconds"` // of wall time, with validation
	StepsPerSecond float64 `json:"steps_per_second"`

	Measure    string     `json:"measure"` // of every validation figure
	Maximize   bool       `json:"maximize"`
	Validation float64    `json:"validation"` // of the exported policy
	BestSteps  int64      `json:"best_steps"` // when it was exported
	Baselines  []Baseline `json:"baselines"`
	Curve      []Point    `json:"curve"`
	Warnings   []string   `json:"warnings,omitempty"` // about the input
}

// Baseline is the score of the bound or of a heuristic on the validation episodes.
type Baseline struct {
	Name       string  `json:"name"`
	Validation float64 `json:"validation"`
}

const bound = "bound"

// Point is one validation. The first comes before any training.
type Point struct {
	Steps      int64   `json:"steps"`
	Seconds    float64 `json:"seconds"`
	Loss       float64 `json:"loss"`
	Validation float64 `json:"validation"`
	// Metrics are the learner's own figures of its last update, by name.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// finiteMetrics returns the metrics that JSON can hold.
func finiteMetrics(metrics []nn.Metric) map[string]float64 {
	byName := map[string]float64{}
	for _, metric := range metrics {
		if finite.Is(metric.Value) {
			byName[metric.Name] = metric.Value
		}
	}
	return byName
}

// ReadSummary reads the summary of a run. For one that has not finished, the error is fs.ErrNotExist.
func ReadSummary(dir string) (*Summary, error) {
	path := filepath.Join(dir, SummaryFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &Summary{Dir: dir}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (r *run) finish() (*Summary, error) {
	// What an earlier version has finished keeps the measure that it was scored by.
	if s, err := ReadSummary(r.Dir); err == nil && s.Version != vmsched.Version() {
		return s, nil
	}
	if err := r.drawCurve(); err != nil {
		return nil, err
	}
	best := r.Curve[r.Best]
	if r.Best == 0 {
		fmt.Fprintln(r.Log, "warning: training never improved on validation, so the exported policy is the one that it began with; train.keep=last exports the trained one")
	}
	s := &Summary{
		Dir: r.Dir, Agent: r.Config.Agent.Name, Scenario: r.Sim.Scenario.Name(), Trace: r.Sim.Trace.Name,
		Synthetic: r.Sim.Trace.Synthetic, Seed: r.Config.Train.Seed, Version: r.Identity.Program,
		Steps: r.Steps, Seconds: r.Seconds, StepsPerSecond: math.Round(float64(r.Steps) / max(r.Seconds, 1e-3)),
		Measure: r.measure.String(), Maximize: r.measure.Maximize, Validation: r.kept(), BestSteps: best.Steps,
		Baselines: r.Baselines, Curve: r.Curve, Warnings: r.Sim.Notes(),
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return nil, err
	}
	return s, r.write(SummaryFile, append(text, '\n'))
}
