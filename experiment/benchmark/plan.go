package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/settings"
)

// comparison is a scenario with all that is compared in it.
type comparison struct {
	name       string
	figure     string // the name of its plots, without the extension
	sim        *env.Simulator
	suite      evaluation.Suite
	heuristics []experiment.Named
	trainees   []trainee
}

// trainee is a learner in a comparison, with a job for each seed.
type trainee struct {
	name string
	jobs []jobs.Job
}

// planAll reads the file and checks every config, so that a mistake shows before any training.
func (b *benchmark) planAll(ctx context.Context) (comparisons []*comparison, err error) {
	if b.spec, err = readSpec(b.File, b.Registry.Algorithms); err != nil {
		return nil, err
	}
	b.spec.Baseline = cmp.Or(b.options.Baseline, b.spec.Baseline)
	bar := progress.Start(ctx, "reading the traces and planning the jobs", float64(len(b.spec.Scenarios)))
	defer bar.Close()
	figures := jobs.Names{overviewName}
	for _, scenario := range b.spec.Scenarios {
		c, err := b.plan(scenario)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("%s: %w", scenario.Name, err)
		}
		b.Warn(c.sim.Notes()...)
		c.figure = figures.Take(c.name)
		comparisons = append(comparisons, c)
		bar.Add(1)
	}
	return comparisons, nil
}

func (b *benchmark) plan(scenario Scenario) (*comparison, error) {
	if len(scenario.Configs) == 0 {
		scenario.Configs = []settings.Name{settings.Name(scenario.Name)}
	}
	configs, err := b.Open(scenario.Configs)
	if err != nil {
		return nil, err
	}
	for key, file := range map[string]settings.Name{traceKey: scenario.Trace, nodesKey: scenario.Nodes} {
		if file != "" {
			scenario.Set = append(slices.Clip(scenario.Set), settings.Flag(b.File, key, string(file)))
		}
	}
	flags, err := b.flags(scenario.Name)
	if err != nil {
		return nil, err
	}
	common, err := config.Load(nil, slices.Concat(configs, b.spec.Set, scenario.Set, flags)...)
	if err != nil {
		return nil, err
	}
	b.Reads(common)
	c := &comparison{name: scenario.Name}
	if c.sim, err = b.Planner.Simulator(common); err != nil {
		return nil, err
	}
	if c.suite, err = evaluation.Select(c.sim, common, b.Registry); err != nil {
		return nil, err
	}
	if c.heuristics, err = b.heuristics(c.sim); err != nil {
		return nil, err
	}
	for _, l := range b.spec.Learners {
		if b.trains(l, c) {
			e, err := b.planLearner(l, scenario, configs, flags)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", l.Name, err)
			}
			c.trainees = append(c.trainees, e)
		}
	}
	return c, nil
}

// trains reports whether a learner trains in a comparison: one that it lists, or else any that it can learn.
func (b *benchmark) trains(l Learner, c *comparison) bool {
	if len(l.Scenarios) > 0 {
		return slices.Contains(l.Scenarios, c.name)
	}
	return !slices.ContainsFunc(b.Registry.Algorithms, func(a agents.Algorithm) bool {
		return a.Name == l.Name && len(a.Only) > 0 && !slices.Contains(a.Only, c.sim.Traits.Name)
	})
}

// heuristics returns those of the file, and the baseline unless that is a learner.
func (b *benchmark) heuristics(sim *env.Simulator) ([]experiment.Named, error) {
	listed, err := b.Registry.Policies(sim, b.spec.Heuristics...)
	name := b.spec.Baseline
	isLearner := slices.ContainsFunc(b.spec.Learners, func(l Learner) bool { return l.Name == name })
	isListed := slices.ContainsFunc(listed, func(h experiment.Named) bool { return h.Name == name })
	if err != nil || name == "" || isLearner || isListed {
		return listed, err
	}
	baseline, err := b.Registry.Policies(sim, name)
	if err != nil {
		return nil, fmt.Errorf("the baseline is none of the learners, and %w", err)
	}
	return append(listed, baseline...), nil
}

const traceKey, nodesKey = "trace.path", "cluster_args.nodes.path"

// flags returns the layers that the options give a scenario.
func (b *benchmark) flags(scenario string) ([]settings.Layer, error) {
	layers := slices.Clone(b.Layers)
	for _, option := range []struct {
		flag, key string
		values    []string
	}{{"-episodes", "eval.file", b.options.Episodes}, {"-trace", traceKey, b.options.Traces}, {"-nodes", nodesKey, b.options.Nodes}} {
		var forAll, own []settings.Layer
		for _, value := range option.values {
			name, file, found := strings.Cut(value, "=")
			_, missing := os.Stat(value)
			switch {
			case !found || missing == nil || strings.ContainsAny(name, `/\`):
				forAll = append(forAll, settings.Flag(option.flag, option.key, value))
			case name == scenario:
				own = append(own, settings.Flag(option.flag, option.key, file))
			case !slices.Contains(b.spec.scenarioNames(), name):
				return nil, fmt.Errorf("%s: %w", option.flag, settings.Unknown("scenario", name, b.spec.scenarioNames()))
			}
		}
		layers = slices.Concat(layers, forAll, own)
	}
	return layers, nil
}

func (b *benchmark) planLearner(l Learner, scenario Scenario, configs, flags []settings.Layer) (trainee, error) {
	var names []settings.Name
	for _, name := range l.Configs {
		names = append(names, settings.Name(strings.ReplaceAll(string(name), "{scenario}", scenario.Name)))
	}
	own, err := b.Open(names)
	if err != nil {
		return trainee{}, err
	}
	isAgent := slices.ContainsFunc(b.Registry.Algorithms, func(a agents.Algorithm) bool { return a.Name == l.Name })
	if isAgent || len(l.Configs)+len(l.Set) == 0 {
		own = append(own, settings.Flag(b.File, "agent.name", l.Name))
	}
	layers, e := slices.Concat(configs, own, b.spec.Set, scenario.Set, l.Set, scenario.Learners[l.Name], flags), trainee{name: l.Name}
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
