// Package config describes an experiment: the cluster, the scenario, the trace, the learner, and how
// to train and evaluate. docs/configuration.md lists every key.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/configs"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
)

// Config holds every setting of an experiment. [Load] returns one that is valid and has no default
// left open, so that it means the same to any later program.
type Config struct {
	Cluster Cluster `yaml:"cluster_args"`
	Env     Env     `yaml:"env_args"`
	Prices  Prices  `yaml:"prices"`
	Trace   Trace   `yaml:"trace"`
	Rules   Rules   `yaml:"rules"`
	Agent   Agent   `yaml:"agent"`
	Train   Train   `yaml:"train"`
	Eval    Eval    `yaml:"eval"`
}

// Train holds the settings of the training loop.
type Train struct {
	Steps              int64         `yaml:"steps" range:"0,1e15" doc:"Environment steps to train on; 0 means the learner's own default."`
	Seed               uint64        `yaml:"seed" doc:"Seeds the network and the choice of episodes and actions."`
	MinPMs             int           `yaml:"min_pms" range:"0,1000000" doc:"With max_pms, the range of cluster sizes that training episodes draw from; 0 means the cluster's own size."`
	MaxPMs             int           `yaml:"max_pms" range:"0,1000000" doc:"The upper end of that range."`
	Remix              int           `yaml:"remix" range:"0,100000000" doc:"Trains on this many VMs, remixed from the training split, in place of the split itself; 0 turns that off."`
	Init               settings.Path `yaml:"init" doc:"A policy file or a run directory whose network training starts from."`
	Validations        int           `yaml:"validations" range:"1,10000" doc:"How many times the policy is validated, at even intervals."`
	ValidationEpisodes int           `yaml:"validation_episodes" range:"0,1000000" doc:"The episodes in one validation; 0 means 300, or fewer if each takes over 50,000 requests."`
	Keep               string        `yaml:"keep" choices:"best,last" doc:"Which policy is exported: the best on validation, or the last, for a reward that pursues another objective or a validation that is too noisy to rank them."`
	CheckpointSeconds  float64       `yaml:"checkpoint_seconds" range:"0,1e9" doc:"The wall time between checkpoints."`
	Compare            []string      `yaml:"compare" doc:"The heuristics on the learning curve and in the closing table, besides the best of all; [] means all."`
}

// Eval selects the episodes that policies are compared on.
type Eval struct {
	Episodes int           `yaml:"episodes" range:"0,1000000" doc:"The number of evenly spaced episodes; 0 means 1,000, or fewer if each takes over 50,000 requests."`
	Split    string        `yaml:"split" choices:"test,validation" doc:"The part of the trace that they come from."`
	File     settings.Name `yaml:"file" doc:"A CSV file of episodes, or the name of a fetched one, to use in their place, as with -episodes."`
	Past     string        `yaml:"past" doc:"In a fleet, the rule that places the VMs before the window. If empty, each policy inherits its own past."`
}

// Default returns the settings that hold where no layer says otherwise.
func Default() *Config {
	return &Config{
		Cluster: defaultCluster(),
		Env:     Env{Objective: "auto"},
		Prices:  illustrativePrices(),
		Trace:   Trace{Seed: 1, VMs: trace.SyntheticVMs, Load: 1, Inflate: 1.3},
		Rules:   defaultRules(),
		Agent:   Agent{Name: defaultAgent},
		Train: Train{
			Seed: 1, Validations: 10, Keep: "best", CheckpointSeconds: 15,
			Compare: []string{"first-fit", "best-fit", "pack-balance", "balance-fit", "random"},
		},
		Eval: Eval{Split: "test"},
	}
}

// vmagentKeys maps the keys of VMAgent's flat scenario files.
var vmagentKeys = map[string]string{
	"n": "cluster_args.N", "cpu": "cluster_args.CPU", "mem": "cluster_args.MEM",
	"double_numa": "cluster_args.double_numa", "double_thr": "cluster_args.double_thr",
	"allow_release": "env_args.allow_release", "growing_nums": "env_args.growing_nums",
	"growing_threshold": "env_args.growing_threshold", "expand_threshold": "env_args.growing_threshold",
	"env_args.expand_threshold": "growing_threshold",
}

// Open reads a file of settings, or else the built-in config of that name.
func Open(name string) (settings.Layer, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return settings.ReadFile(name)
	}
	if data, found := configs.Read(name); found {
		return settings.Parse(name, data)
	}
	if filepath.Ext(name) == "" {
		return settings.Layer{}, settings.Unknown("config", name, configs.Names())
	}
	layer, err := settings.ReadFile(name)
	if short := strings.TrimSuffix(filepath.Base(name), ".yaml"); slices.Contains(configs.Names(), short) {
		err = fmt.Errorf("%w; the built-in one is called %s", err, short)
	}
	return layer, err
}

// Layers returns the layers of configs, each a file or a built-in name, followed by those of
// assignments of the form KEY=VALUE.
func Layers[Name ~string](names []Name, assignments ...string) (layers []settings.Layer, err error) {
	layers = make([]settings.Layer, len(names)+len(assignments))
	for i := range layers {
		if i < len(names) {
			layers[i], err = Open(string(names[i]))
		} else {
			layers[i], err = settings.Set(assignments[i-len(names)])
		}
		if err != nil {
			return nil, err
		}
	}
	return layers, nil
}

// Load reads layers over the defaults, later ones winning, for one of the given learners. With none,
// the agent section is left unread.
func Load(algorithms []agents.Algorithm, layers ...settings.Layer) (*Config, error) {
	c, d := Default(), &settings.Decoder{Aliases: vmagentKeys}
	if err := d.Decode(c, "", layers...); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		c.followNodeList(d, layers),
		c.Cluster.resolve(d, &c.Trace),
		d.Blame("env_args", c.Env.resolve(d)),
		d.Blame("rules", c.Rules.Validate()),
		d.Blame("train", c.Train.validate()),
	); err != nil {
		return nil, err
	}
	scenario, err := c.Scenario()
	if err != nil {
		return nil, d.Blame("env_args", err)
	}
	if len(algorithms) == 0 {
		return c, nil
	}
	algorithm, err := c.Agent.resolve(algorithms, max(len(scenario.Machines), c.Train.MaxPMs))
	if err != nil {
		return nil, err
	}
	if c.Train.Steps = cmp.Or(c.Train.Steps, algorithm.Steps); c.Train.Steps < 1 {
		return nil, fmt.Errorf("%s has no default number of steps; set train.steps", algorithm.Name)
	}
	return c, nil
}

func (t *Train) validate() error {
	if t.MinPMs > t.MaxPMs || t.MinPMs == 0 && t.MaxPMs > 0 {
		return errors.New("train.min_pms and train.max_pms must both be set, the smaller first")
	}
	return nil
}

// YAML returns the whole config as a file that Load reads back.
func (c *Config) YAML() []byte { return settings.Encode(c) }

// Parse loads what YAML returned. Errors call it name.
func Parse(algorithms []agents.Algorithm, name string, data []byte) (*Config, error) {
	layer, err := settings.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return Load(algorithms, layer)
}

// Files returns the name of each file that the config reads, for a caller that moves them.
func (c *Config) Files() []*string { return settings.Files(c) }

// Simulator reads the trace and joins the scenario to it.
func (c *Config) Simulator() (*env.Simulator, error) {
	t, err := c.Trace.Read()
	if err != nil {
		return nil, err
	}
	return c.SimulatorOn(t)
}

// SimulatorOn is Simulator for a caller that has what c.Trace.Read returns.
func (c *Config) SimulatorOn(t *trace.Trace) (*env.Simulator, error) {
	scenario, err := c.Scenario()
	if err != nil {
		return nil, err
	}
	scenario.Readings = c.Cluster.Readings()
	if state, err := c.ReadState(); err != nil {
		return nil, err
	} else if state != nil {
		scenario.Layout, scenario.Residents = state.Layout, state.Residents
		scenario.Readings = append(scenario.Readings, state.Reading)
	}
	if t, err = t.Overlay(c.Trace.Load); err != nil {
		return nil, fmt.Errorf("trace.load: %w", err)
	}
	return env.NewSimulator(scenario, t)
}
