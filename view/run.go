package view

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// silence is how long a run may write nothing and still count as running: four checkpoints, by default.
const silence = time.Minute

// run is a run directory.
type run struct {
	Name     string       `json:"name"`
	State    string       `json:"state"`
	Modified int64        `json:"modified"`           // Unix milliseconds
	Contents *runContents `json:"contents,omitempty"` // nil if the reader has them already
}

type runContents struct {
	Settings [][2]string `json:"settings"` // keys and values, in the config's order
	Task     string      `json:"task"`     // the scenario, the cluster's size and the trace
	Measure  string      `json:"measure"`
	Maximize bool        `json:"maximize"`
	// Metrics holds the columns of the metrics file, with null for an empty cell.
	Metrics   map[string][]number `json:"metrics"`
	Baselines []training.Baseline `json:"baselines"`
	Problem   string              `json:"problem"` // why some of the above is missing
}

var metricColumns = []string{"steps", "seconds", "validation", "shortfall", "loss"}

// readRun leaves out the contents of a run that has not changed since an instant.
func readRun(directory string, since, now time.Time) run {
	var modified time.Time
	finished := false
	entries, _ := os.ReadDir(directory) // if it has gone, reading its files says so
	for _, entry := range entries {
		finished = finished || entry.Name() == training.SummaryFile
		if info, err := entry.Info(); err == nil && info.ModTime().After(modified) {
			modified = info.ModTime()
		}
	}
	r := run{State: "unfinished", Modified: modified.UnixMilli()}
	if finished {
		r.State = "finished"
	} else if now.Sub(modified) < silence {
		r.State = "running"
	}
	if !modified.Before(since) {
		r.Contents = readContents(directory)
	}
	return r
}

func readContents(directory string) *runContents {
	c := &runContents{Settings: [][2]string{}, Task: "unknown scenario", Metrics: map[string][]number{}, Baselines: []training.Baseline{}}
	for _, column := range metricColumns {
		c.Metrics[column] = []number{}
	}
	if err := cmp.Or(
		c.readConfig(filepath.Join(directory, training.ConfigFile)),
		c.readMetrics(filepath.Join(directory, training.MetricsFile)),
		c.readBaselines(filepath.Join(directory, training.BaselinesFile)),
	); err != nil {
		c.Problem = err.Error()
	}
	return c
}

func (c *runContents) readConfig(path string) error {
	layer, err := settings.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	for _, root := range document.Content {
		c.list("", root)
	}
	loaded, err := config.Load(nil, layer) // with no learners, so that a run of anybody's can be shown
	if err != nil {
		return err
	}
	scenario, err := loaded.Scenario()
	if err != nil {
		return err
	}
	measure := evaluation.MeasureOf(&scenario)
	c.Task, c.Measure, c.Maximize = fmt.Sprintf("%s, N = %d", scenario.Name(), len(scenario.Machines)), measure.String(), measure.Maximize
	return nil
}

// list adds the settings under a node, with their keys as -set takes them.
func (c *runContents) list(key string, node *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		if key != "" {
			key += "."
		}
		for i := 1; i < len(node.Content); i += 2 {
			c.list(key+node.Content[i-1].Value, node.Content[i])
		}
		return
	}
	value := node.Value
	if node.Kind == yaml.SequenceNode {
		node.Style = yaml.FlowStyle
		text, _ := yaml.Marshal(node) // it has just been parsed
		value = strings.TrimSpace(string(text))
	}
	c.Settings = append(c.Settings, [2]string{key, value})
}

func (c *runContents) readMetrics(path string) error {
	trace := ""
	err := eachRow(path, []string{"steps", "seconds"}, func(s *sheet.Reader) {
		for _, column := range metricColumns {
			c.Metrics[column] = append(c.Metrics[column], number(s.FloatOr(s.Column(column), math.NaN())))
		}
		trace = s.Text(s.Column("trace"))
	})
	if trace != "" {
		c.Task += ", " + trace
	}
	return err
}

func (c *runContents) readBaselines(path string) error {
	return eachRow(path, []string{"policy", "validation"}, func(s *sheet.Reader) {
		c.Baselines = append(c.Baselines, training.Baseline{Name: s.Text(s.Column("policy")), Validation: s.Float(s.Column("validation"))})
	})
}

func eachRow(path string, required []string, read func(*sheet.Reader)) error {
	s, err := sheet.Open(path)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Header(required...); err != nil {
		return err
	}
	for s.Next() {
		read(s)
	}
	return s.Err()
}
