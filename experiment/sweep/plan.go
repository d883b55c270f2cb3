package sweep

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/settings"
)

// comparison holds the settings that are validated on the same episodes under the same rules. Only
// those can be ranked: more PMs, say, always give more allocations.
type comparison struct {
	name     string // safe in a file's name, and no other comparison's
	sim      *env.Simulator
	settings []*setting
}

// setting is one point of the search in one scenario, with a job for each seed.
type setting struct {
	values []string       // of the keys that vary
	config *config.Config // with the first seed
	jobs   []jobs.Job
	runs   []*training.Summary // of the jobs that have finished
}

// plan checks every config, so that a mistake shows before any training.
func (s *sweep) plan(ctx context.Context) error {
	keys := s.spec.keys()
	for _, key := range append(keys, seedKey) {
		if slices.ContainsFunc(slices.Concat(s.spec.Set, s.Layers), func(l settings.Layer) bool { return l.Has(key) }) {
			return fmt.Errorf("%s: the sweep varies %s, so it cannot also be set", s.File, key)
		}
	}
	points := s.spec.points(s.File)
	bar := progress.Start(ctx, "reading the traces and planning the jobs", float64(len(points)*len(s.spec.Scenarios)))
	defer bar.Close()
	for _, names := range s.spec.Scenarios {
		if err := s.planScenario(ctx, bar, names, keys, points); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) planScenario(ctx context.Context, bar *progress.Bar, names []settings.Name, keys []string, points []point) error {
	configs, err := s.Open(names)
	if err != nil {
		return fmt.Errorf("%s: scenarios: %w", s.File, err)
	}
	var stems []string
	for _, name := range names {
		stems = append(stems, stem(string(name)))
	}
	scenario, comparisons, planned := strings.Join(stems, "-"), map[string]*comparison{}, map[string]bool{}
	for _, p := range points {
		setting, err := s.newSetting(scenario, configs, keys, p)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		bar.Add(1)
		if planned[setting.jobs[0].Key] {
			s.Warn(scenario + ": some settings come to the same config, which is tried once")
			continue
		}
		planned[setting.jobs[0].Key] = true

		c := setting.config
		rules := string(settings.Encode(config.Config{
			Cluster: c.Cluster, Env: c.Env, Prices: c.Prices, Trace: c.Trace, Train: config.Train{ValidationEpisodes: c.Train.ValidationEpisodes},
		}))
		if comparisons[rules] == nil {
			if comparisons[rules], err = s.newComparison(scenario, c); err != nil {
				return fmt.Errorf("%s: %w", scenario, err)
			}
		}
		comparisons[rules].settings = append(comparisons[rules].settings, setting)
	}
	return nil
}

func (s *sweep) newSetting(scenario string, configs []settings.Layer, keys []string, p point) (*setting, error) {
	var learner, varied []settings.Layer
	result := new(setting)
	for i, key := range keys {
		result.values, varied = append(result.values, p[i].String()), append(varied, p[i].Under(key))
		if strings.EqualFold(key, agentKey) {
			learner = varied[i : i+1] // also goes before the fixed keys, which are then meant for it
		}
	}
	var err error
	if result.config, err = config.Load(s.Registry.Algorithms, slices.Concat(configs, learner, s.spec.Set, s.Layers, varied)...); err != nil {
		return nil, err
	}
	s.Reads(result.config)
	s.Warn(result.config.Agent.Notes...)
	result.config.Train.Seed = s.spec.Seeds[0]
	for _, seed := range s.spec.Seeds {
		c := *result.config
		c.Train.Seed = seed
		job, err := s.Planner.Job(scenario+"-"+c.Agent.Name+"-"+strconv.FormatUint(seed, 10), &c)
		if err != nil {
			return nil, err
		}
		result.jobs = append(result.jobs, job)
	}
	return result, nil
}

func (s *sweep) newComparison(scenario string, c *config.Config) (*comparison, error) {
	sim, err := s.Planner.Simulator(c)
	if err != nil {
		return nil, err
	}
	s.Warn(sim.Notes()...)
	added := &comparison{name: s.names.Take(scenario), sim: sim}
	s.comparisons = append(s.comparisons, added)
	return added, nil
}

// stem returns a file's name without its directory and extension.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
