package config_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/configs"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/settings"
)

var algorithms = experiment.Builtin().Algorithms

// fromTexts loads files called a.yaml, b.yaml, ... and flags written as "-set KEY=VALUE".
func fromTexts(texts ...string) (*config.Config, error) {
	var layers []settings.Layer
	for i, text := range texts {
		layer, err := settings.Parse(fmt.Sprintf("%c.yaml", 'a'+i), []byte(text))
		if assignment, isFlag := strings.CutPrefix(text, "-set "); isFlag {
			layer, err = settings.Set(assignment)
		}
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return config.Load(algorithms, layers...)
}

func valueOf(c *config.Config, name string) string {
	keys := settings.Describe(c)
	return keys[slices.IndexFunc(keys, func(k settings.Key) bool { return k.Name == name })].Value
}

func TestBuiltInConfigsLoadAndRepeatFromTheirYAML(t *testing.T) {
	for _, name := range configs.Names() {
		if data, _ := configs.Read(name); !bytes.Contains(data, []byte("\ncluster_args:")) {
			continue // a benchmark, a sweep or a config of tasks
		}
		c := envtest.Must(config.Load(algorithms, envtest.Must(config.Open(name))(t)))(t)
		again := envtest.Must(config.Parse(algorithms, name, c.YAML()))(t)
		if !bytes.Equal(c.YAML(), again.YAML()) || c.Train.Steps == 0 {
			t.Errorf("%s changed: %v", name, settings.Differences(c, again))
		}
	}
}

func TestBuiltInScenariosAreTheReferenceOnes(t *testing.T) {
	for _, name := range []string{"fading", "recovering", "expansion", "waiting"} {
		got := envtest.Must(envtest.Must(config.Load(nil, envtest.Must(config.Open(name))(t)))(t).Scenario())(t)
		got.Prices.PerFlavor, got.Tuning = nil, nil
		if !reflect.DeepEqual(got, envtest.Scenario(name)) {
			t.Errorf("%s is %+v", name, got)
		}
	}
}

func TestFlatScenarioFilesLoad(t *testing.T) {
	c := envtest.Must(fromTexts("N: 12\ncpu: 48 \nmem: 96\nallow_release: True\ndouble_thr: 16\ngrowing_nums: 3\nexpand_threshold: 0.75"))(t)
	s := envtest.Must(c.Scenario())(t)
	if !reflect.DeepEqual(s.Layout, env.Uniform(12, 48, 96, 16)) || !s.Release || s.Rules != (env.Expansion{By: 3, Above: 0.75}) || s.Requests != 2000 {
		t.Errorf("got %+v", s)
	}
}

func TestAFlavourPriceReplacesTheUnitPrices(t *testing.T) {
	c := envtest.Must(fromTexts("prices: {cpu: 2, flavors: [{cpu: 1, mem: 4, price: 9}]}"))(t)
	prices := envtest.Must(c.Scenario())(t).Prices
	if prices.Hourly(trace.Size(1, 4)) != 9 || prices.Hourly(trace.Size(2, 4)) != 5 || c.Prices.Illustrative() || !config.Default().Prices.Illustrative() {
		t.Errorf("got %+v", prices)
	}
}

func TestAnotherLearnerKeepsOnlyWhatSaysWhatToLearn(t *testing.T) {
	c := envtest.Must(fromTexts("agent: {gamma: 0.5}", "agent: {name: ppo, clip_coef: 0.77, learning_rate: 0.123, reward: cpu}", "-set agent.envs=64", "-set agent.name=DQN"))(t)
	plain := envtest.Must(fromTexts("agent: dqn"))(t)
	if got := fmt.Sprint(settings.Differences(plain, c)); strings.Count(got, " was ") != 3 ||
		valueOf(c, "agent.reward") != "cpu" || valueOf(c, "agent.gamma") != "0.5" || valueOf(c, "agent.envs") != "64" {
		t.Errorf("it differs from the defaults in %s", got)
	}
	if want := []string{"dqn does not use the config's settings for ppo: learning_rate, clip_coef"}; !slices.Equal(c.Agent.Notes, want) {
		t.Errorf("notes: %q", c.Agent.Notes)
	}
}

func TestSchedQHasFewerEnvironmentsOnALargeClusterUnlessTold(t *testing.T) {
	for text, want := range map[string]string{
		"N: 50": "128 8", "N: 100": "64 16", "N: 500": "8 128", "N: 10000": "8 128",
		"train: {min_pms: 5, max_pms: 100}":              "64 16",
		"N: 500\nagent: {envs: 128, train_frequency: 8}": "128 8",
	} {
		c := envtest.Must(fromTexts("agent: schedq", text))(t)
		if got := valueOf(c, "agent.envs") + " " + valueOf(c, "agent.train_frequency"); got != want {
			t.Errorf("%s: envs and train_frequency are %s, want %s", text, got, want)
		}
	}
}

var mistakes = map[string]string{
	"cluster_arg: {N: 3}":                            `a.yaml:1: unknown key "cluster_arg"; did you mean cluster_args?`,
	"alow_release: true":                             "did you mean allow_release?",
	"steps: 5":                                       "did you mean train.steps?",
	"\ncluster_args: {N: 0}":                         "a.yaml:2: cluster_args.N: 0 is out of range",
	"N: 1e12":                                        "a.yaml:1: cluster_args.N: 1e12 is out of range",
	"trace: {vms: 1e12}":                             "a.yaml:1: trace.vms: 1e12 is out of range",
	"trace:\n  dates: soon\n  load: 2":               "a.yaml:2: trace.dates",
	"env_args:\n  wait: true\n  requests: 5":         "a.yaml:2: env_args.wait needs allow_release",
	"env_args: {growing_nums: 1, reject: true}":      "a.yaml:1: set only one of",
	"env_args: {growing_threshold: 0.5}":             "has no effect without growing_nums",
	"env_args: {growing_nums: 1, objective: energy}": "a.yaml:1: the energy objective needs a power model",
	"train: {min_pms: 9, max_pms: 3}":                "a.yaml:1: train.min_pms and train.max_pms",
	"\nagent: {name: shedq}":                         `a.yaml:2: unknown agent "shedq"; did you mean schedq?`,
	"agent:\n  name: dqn\n  gama: 0.9":               `a.yaml:3: agent: unknown key "gama"; did you mean gamma?`,
	"agent:\n  gamma: 7\n  envs: 8":                  "a.yaml:2: ",
	"agent: {hidden: [1000000]}":                     "a.yaml:1: ",
	"agent: [dqn]":                                   "a.yaml:1: agent: expected lines",
}

func TestMistakesAreRefusedWhereTheyStand(t *testing.T) {
	for text, want := range mistakes {
		if _, err := fromTexts(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestAMissingConfigPointsToABuiltInOne(t *testing.T) {
	for name, want := range map[string]string{"fadng": "did you mean fading?", "nowhere/fading.yaml": "the built-in one is called fading"} {
		if _, err := config.Open(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	for _, name := range configs.Names() {
		data, _ := configs.Read(name)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := fromTexts(text)
		if err != nil {
			return
		}
		if again, err := config.Parse(algorithms, "again", c.YAML()); err != nil || !bytes.Equal(again.YAML(), c.YAML()) {
			t.Errorf("it does not repeat (%v):\n%s", err, c.YAML())
		}
	})
}
