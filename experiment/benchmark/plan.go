package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/settings"
)

// Spec is the content of a benchmark file.
type Spec struct {
	Seeds      []uint64        `yaml:"seeds" doc:"The seeds that each learner trains with."`
	Heuristics []string        `yaml:"heuristics" doc:"The heuristics to compare with; if empty, all that suit a scenario."`
	Set        settings.Layers `yaml:"set" doc:"Config keys for every scenario."`
	Scenarios  []Scenario      `yaml:"scenarios" doc:"The scenarios, each with a table of its own."`
	Learners   []Learner       `yaml:"learners" doc:"The trained rows of each table; if empty, every learner at its defaults."`
}

// Scenario is a setting in which all policies are compared.
type Scenario struct {
	Name     string                     `yaml:"name" shorthand:"true" doc:"Its label, and its config unless it lists some."`
	Configs  []settings.Name            `yaml:"configs" doc:"Config files or built-in names."`
	Set      settings.Layers            `yaml:"set" doc:"Config keys for this scenario, such as eval.file."`
	Learners map[string]settings.Layers `yaml:"learners" doc:"Config keys for single learners in this scenario, by label."`
}

// Learner is a way to train. Its settings do not change the episodes that it is evaluated on.
type Learner struct {
	Name      string          `yaml:"name" shorthand:"true" doc:"Its label, and its agent if that is an agent's name."`
	Configs   []settings.Name `yaml:"configs" doc:"Configs over the scenario's; {scenario} stands for the scenario's label."`
	Set       settings.Layers `yaml:"set" doc:"Config keys for this learner, such as agent.name."`
	Scenarios []string        `yaml:"scenarios" doc:"The labels of the scenarios that it trains in; if empty, all."`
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

// contest is a scenario with all that is compared in it.
type contest struct {
	name       string
	figure     string // the name of its plots, without the extension
	sim        *env.Simulator
	suite      evaluation.Suite
	heuristics []experiment.Named
	entrants   []entrant
}

// entrant is a learner in a contest, with a job for each seed.
type entrant struct {
	name string
	jobs []jobs.Job
}

// plan checks every config, so that a mistake shows before any training.
func (b *benchmark) plan(scenario Scenario) (*contest, error) {
	if len(scenario.Configs) == 0 {
		scenario.Configs = []settings.Name{settings.Name(scenario.Name)}
	}
	configs, err := b.Open(scenario.Configs)
	if err != nil {
		return nil, err
	}
	episodes, err := b.episodes(scenario.Name)
	if err != nil {
		return nil, err
	}
	common, err := config.Load(nil, slices.Concat(configs, b.spec.Set, scenario.Set, b.Layers, episodes)...)
	if err != nil {
		return nil, err
	}
	b.Reads(common)
	c := &contest{name: scenario.Name}
	if c.sim, err = b.Planner.Simulator(common); err != nil {
		return nil, err
	}
	if c.suite, err = evaluation.Select(c.sim, common, b.Registry); err != nil {
		return nil, err
	}
	if c.heuristics, err = b.Registry.Policies(c.sim, b.spec.Heuristics...); err != nil {
		return nil, err
	}
	for _, l := range b.spec.Learners {
		if len(l.Scenarios) == 0 || slices.Contains(l.Scenarios, scenario.Name) {
			e, err := b.enter(l, scenario, configs)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", l.Name, err)
			}
			c.entrants = append(c.entrants, e)
		}
	}
	return c, nil
}

// episodes returns the layer that Options.Episodes gives a scenario, if any.
func (b *benchmark) episodes(scenario string) ([]settings.Layer, error) {
	var forAll, own string
	for _, value := range b.episodeFiles {
		switch name, file, found := strings.Cut(value, "="); {
		case !found || strings.ContainsAny(name, `/\`):
			forAll = value
		case name == scenario:
			own = file
		case !slices.Contains(b.spec.scenarioNames(), name):
			return nil, fmt.Errorf("-episodes: %w", settings.Unknown("scenario", name, b.spec.scenarioNames()))
		}
	}
	if file := cmp.Or(own, forAll); file != "" {
		return []settings.Layer{settings.Flag("-episodes", "eval.file", file)}, nil
	}
	return nil, nil
}

func (b *benchmark) enter(l Learner, scenario Scenario, configs []settings.Layer) (entrant, error) {
	var names []settings.Name
	for _, name := range l.Configs {
		names = append(names, settings.Name(strings.ReplaceAll(string(name), "{scenario}", scenario.Name)))
	}
	own, err := b.Open(names)
	if err != nil {
		return entrant{}, err
	}
	isAgent := slices.ContainsFunc(b.Registry.Algorithms, func(a agents.Algorithm) bool { return a.Name == l.Name })
	if isAgent || len(l.Configs)+len(l.Set) == 0 {
		own = append(own, settings.Flag(b.File, "agent.name", l.Name))
	}
	layers, e := slices.Concat(configs, own, b.spec.Set, scenario.Set, l.Set, scenario.Learners[l.Name], b.Layers), entrant{name: l.Name}
	for _, seed := range b.spec.Seeds {
		number := strconv.FormatUint(seed, 10)
		c, err := config.Load(b.Registry.Algorithms, append(layers, settings.Flag(b.File, "train.seed", number))...)
		if err != nil {
			return e, err
		}
		job, err := b.Planner.Job(scenario.Name+"-"+l.Name+"-"+number, c)
		if err != nil {
			return e, err
		}
		b.Reads(c)
		b.Warn(c.Agent.Notes...)
		e.jobs = append(e.jobs, job)
	}
	return e, nil
}
