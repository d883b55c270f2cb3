package benchmark

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/settings"
)

// Spec is the content of a benchmark file.
type Spec struct {
	Seeds      []uint64        `yaml:"seeds" doc:"The seeds that each learner trains with."`
	Heuristics []string        `yaml:"heuristics" doc:"The heuristics to compare with; if empty, all that suit a scenario."`
	Baseline   string          `yaml:"baseline" doc:"The heuristic or the learner that every row is paired with, in place of best-fit."`
	Set        settings.Layers `yaml:"set" doc:"Config keys for every scenario."`
	Scenarios  []Scenario      `yaml:"scenarios" doc:"The scenarios, each with a table of its own."`
	Learners   []Learner       `yaml:"learners" doc:"The trained rows of each table; if empty, every learner at its defaults."`
}

// Scenario is a setting in which all policies are compared.
type Scenario struct {
	Name     string                     `yaml:"name" shorthand:"true" doc:"Its label, and its config unless it lists some."`
	Configs  []settings.Name            `yaml:"configs" doc:"Config files or built-in names."`
	Trace    settings.Name              `yaml:"trace" doc:"Its trace: a file or a fetched name."`
	Nodes    settings.Name              `yaml:"nodes" doc:"Its node list: a file or a fetched name."`
	Set      settings.Layers            `yaml:"set" doc:"Config keys for this scenario, such as eval.file."`
	Learners map[string]settings.Layers `yaml:"learners" doc:"Config keys for single learners in this scenario, by label."`
}

// Learner is a way to train. Its settings do not change the episodes that it is evaluated on.
type Learner struct {
	Name      string          `yaml:"name" shorthand:"true" doc:"Its label, and its agent if that is an agent's name."`
	Configs   []settings.Name `yaml:"configs" doc:"Configs over the scenario's; {scenario} stands for the scenario's label."`
	Set       settings.Layers `yaml:"set" doc:"Config keys for this learner, such as agent.name."`
	Scenarios []string        `yaml:"scenarios" doc:"The labels of the scenarios that it trains in; if empty, all that it can learn."`
}

// DefaultSpec returns what holds where a benchmark file is silent.
func DefaultSpec() *Spec { return &Spec{Seeds: []uint64{1, 2, 3, 4, 5}} }

func readSpec(name string, algorithms []agents.Algorithm) (*Spec, error) {
	layer, err := config.Open(name)
	if err != nil {
		return nil, err
	}
	spec, d := DefaultSpec(), new(settings.Decoder)
	if err := d.Decode(spec, "", layer); err != nil {
		return nil, err
	}
	if len(spec.Scenarios) == 0 {
		return nil, fmt.Errorf("%s: it lists no scenarios", name)
	}
	if len(spec.Learners) == 0 {
		for _, algorithm := range algorithms {
			spec.Learners = append(spec.Learners, Learner{Name: algorithm.Name})
		}
	}
	return spec, d.Blame("", spec.validate())
}

func (s *Spec) scenarioNames() (names []string) {
	for _, scenario := range s.Scenarios {
		names = append(names, scenario.Name)
	}
	return names
}

func (s *Spec) validate() error {
	if len(s.Seeds) == 0 || len(slices.Compact(slices.Sorted(slices.Values(s.Seeds)))) < len(s.Seeds) {
		return errors.New("seeds must list at least one seed, and none twice")
	}
	var learners []string
	for i, l := range s.Learners {
		if l.Name == "" || slices.Contains(learners, l.Name) {
			return fmt.Errorf("learners[%d].name: each learner needs a name of its own", i)
		}
		learners = append(learners, l.Name)
		for j, name := range l.Scenarios {
			if !slices.Contains(s.scenarioNames(), name) {
				return fmt.Errorf("learners[%d].scenarios[%d]: %w", i, j, settings.Unknown("scenario", name, s.scenarioNames()))
			}
		}
	}
	for i, scenario := range s.Scenarios {
		if scenario.Name == "" || slices.ContainsFunc(s.Scenarios[:i], func(other Scenario) bool { return strings.EqualFold(other.Name, scenario.Name) }) {
			return fmt.Errorf("scenarios[%d].name: each scenario needs a name of its own", i)
		}
		for _, name := range slices.Sorted(maps.Keys(scenario.Learners)) {
			if !slices.Contains(learners, name) {
				return fmt.Errorf("scenarios[%d].learners.%s: %w", i, name, settings.Unknown("learner", name, learners))
			}
		}
	}
	return nil
}
