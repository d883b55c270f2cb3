package view

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// run is a run directory.
type run struct {
	Name     string         `json:"name"`
	State    training.State `json:"state"`
	Reason   string         `json:"reason"`             // why it diverged or failed
	Modified int64          `json:"modified"`           // Unix milliseconds
	Digest   string         `json:"digest"`             // of the files that the contents come from
	Contents *runContents   `json:"contents,omitempty"` // nil if the reader has them already
}

type runContents struct {
	Settings [][2]string `json:"settings"` // keys and values, in the config's order
	Task     string      `json:"task"`     // the scenario, the cluster and the trace
	Measure  string      `json:"measure"`  // by which the run was scored
	Percent  bool        `json:"percent"`  // it is a share, which people see in per cent
	Maximize bool        `json:"maximize"`
	// Metrics holds the columns of the metrics file, with null for an empty cell.
	Metrics   map[string][]number `json:"metrics"`
	Exported  int                 `json:"exported"` // the row of the policy that is kept, or -1
	Baselines []training.Baseline `json:"baselines"`
	Problem   string              `json:"problem"` // why some of the above is missing

	objective env.Objective // the one that the config has today
	keepsLast bool
}

var metricColumns = []string{"steps", "seconds", "validation", "shortfall", "loss"}

// readRun leaves out the contents if their digest is among those that the reader has.
func readRun(directory string, has map[string]bool) run {
	var r run
	r.State, r.Reason = training.StateOf(directory)
	if info, err := os.Stat(filepath.Join(directory, training.MetricsFile)); err == nil {
		r.Modified = info.ModTime().UnixMilli()
	}
	digest := fnv.New64a()
	for _, name := range []string{training.ConfigFile, training.MetricsFile, training.BaselinesFile, training.SummaryFile} {
		text, _ := os.ReadFile(filepath.Join(directory, name)) // readContents reports what is missing
		digest.Write(text)
	}
	if r.Digest = strconv.FormatUint(digest.Sum64(), 36); !has[r.Digest] {
		r.Contents = readContents(directory)
	}
	return r
}

func readContents(directory string) *runContents {
	c := &runContents{Settings: [][2]string{}, Task: "unknown scenario", Metrics: map[string][]number{}, Exported: -1, Baselines: []training.Baseline{}}
	for _, column := range metricColumns {
		c.Metrics[column] = []number{}
	}
	if err := cmp.Or(
		c.readConfig(filepath.Join(directory, training.ConfigFile)),
		c.readMetrics(filepath.Join(directory, training.MetricsFile)),
		c.readBaselines(filepath.Join(directory, training.BaselinesFile)),
		c.readScoring(directory),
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
	c.Task, c.objective, c.keepsLast = describeTask(&scenario), scenario.Objective(), loaded.Train.Keep == "last"
	return nil
}

// describeTask returns words such as "fading, 5 PMs with nodes of 40 cores, 90 GB".
func describeTask(s *env.Scenario) string {
	pms, first := "PMs", s.Machines[0].Capacity
	if !s.Traits().Continuous {
		pms = fmt.Sprint(len(s.Machines), " PMs")
	}
	switch {
	case slices.ContainsFunc(s.Machines, func(m env.Machine) bool { return m.Capacity != first }):
		return fmt.Sprintf("%s, %s of several sizes", s.Name(), pms)
	case s.Nodes > 1:
		pms += " with nodes"
	}
	return fmt.Sprintf("%s, %s of %s", s.Name(), pms, evaluation.SizeLabel(first))
}

// readScoring finds the measure that the run was scored with, which may not be its scenario's today,
// and the point that it exported.
func (c *runContents) readScoring(directory string) error {
	today := evaluation.Measure{Objective: c.objective}
	summary, err := training.ReadSummary(directory)
	switch {
	case err == nil:
		c.Measure, c.Maximize = summary.Measure, summary.Maximize
		c.Exported = slices.Index(c.Metrics["steps"], number(summary.BestSteps))
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case c.objective.Name != "":
		c.Measure, c.Maximize, c.Exported = today.String(), today.Maximize, c.exportedSoFar(today)
		if name := loggedObjective(directory); name != "" && name != today.Name {
			c.Measure = "mean " + strings.ReplaceAll(name, "_", " ")
		}
	}
	c.Percent = today.Percent && c.Measure == today.String()
	return nil
}

// exportedSoFar returns the row of the policy that an unfinished run keeps: the latest of the best.
func (c *runContents) exportedSoFar(measure evaluation.Measure) int {
	exported, scores := -1, c.Metrics["validation"]
	for row, score := range scores {
		if exported < 0 || c.keepsLast || !measure.Better(float64(scores[exported]), float64(score)) {
			exported = row
		}
	}
	return exported
}

var validationTag = regexp.MustCompile(`validation(?:_synthetic)?/(\w+)`)

// loggedObjective returns the name of the objective in a run's events for TensorBoard, or "". Until a
// run has a summary, nothing else in it names its measure.
func loggedObjective(directory string) string {
	events, _ := os.ReadFile(filepath.Join(directory, training.EventsFile))
	if tag := validationTag.FindSubmatch(events); tag != nil {
		return string(tag[1])
	}
	return ""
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
		c.Task += ", trace " + trace
	}
	return err
}

func (c *runContents) readBaselines(path string) error {
	return eachRow(path, []string{"policy", "validation"}, func(s *sheet.Reader) {
		c.Baselines = append(c.Baselines, training.Baseline{Name: s.Text(s.Column("policy")), Validation: s.Float(s.Column("validation"))})
	})
}

func eachRow(path string, required []string, read func(*sheet.Reader)) error {
	return sheet.Read(path, required, func(s *sheet.Reader) {
		for s.Next() {
			read(s)
		}
	})
}
