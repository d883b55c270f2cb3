package config

import (
	"errors"
	"reflect"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
)

// Env holds the rules of an episode.
type Env struct {
	AllowRelease     bool    `yaml:"allow_release" doc:"Whether deleted VMs free their resources."`
	GrowingNums      int     `yaml:"growing_nums" range:"0,10000" doc:"If not 0, the number of PMs added when a VM fits nowhere: the expansion scenario."`
	GrowingThreshold float64 `yaml:"growing_threshold" range:"0,1" doc:"If not 0, PMs are also added after a placement that leaves more than this share of a resource allocated."`
	Wait             bool    `yaml:"wait" doc:"Whether a VM that fits nowhere waits, with all behind it."`
	Reject           bool    `yaml:"reject" doc:"Whether a VM that fits nowhere is turned away while the episode goes on."`
	Fleet            bool    `yaml:"fleet" doc:"Whether the cluster has as many PMs as it takes, in one run through the trace: the fleet scenario."`
	Moves            float64 `yaml:"moves" range:"0,200" doc:"In a fleet, the moves of running VMs that each request earns, such as 0.01. At most 200 can be saved up."`
	GPUPacking       bool    `yaml:"gpu_packing" doc:"Whether an episode packs a shuffled list of pods that never leave: the gpu-packing scenario."`
	Requests         int     `yaml:"requests" range:"0,100000000" doc:"The length of an episode. 0 means 2,000 with growing_nums or reject, first-fit's allocations plus 40 with wait, and otherwise no limit."`
	Warmup           int     `yaml:"warmup" range:"0,100000000" doc:"With reject, the uncounted requests that come first."`
	Objective        string  `yaml:"objective" choices:"auto,energy" doc:"What ranks policies: the scenario's own figure, or in expansion the energy used."`
	SkipOversized    bool    `yaml:"skip_oversized" doc:"VMs that fit on no empty PM are always left out. This goes on even if they are over 1% of the trace, which is more often a wrong unit."`
}

const defaultRequests = 2000

func (e *Env) resolve(d *settings.Decoder) error {
	if e.GrowingThreshold > 0 && !d.IsSet("env_args.growing_nums") {
		return errors.New("env_args.growing_threshold has no effect without growing_nums, the number of PMs to add")
	}
	if e.Requests == 0 && (e.GrowingNums > 0 || e.Reject) {
		e.Requests = defaultRequests
	}
	return nil
}

// rules returns the one scenario that the keys choose. The scenario checks its own settings.
func (c *Config) rules() (env.Rules, error) {
	e, chosen := &c.Env, []env.Rules{}
	choose := func(asked bool, rules env.Rules) {
		if asked {
			chosen = append(chosen, rules)
		}
	}
	expansion, energy := env.Expansion{By: e.GrowingNums, Above: e.GrowingThreshold}, e.Objective == "energy"
	choose(e.GrowingNums > 0 && !energy, expansion)
	choose(e.GrowingNums > 0 && energy, env.Energy{Expansion: expansion})
	choose(e.Wait, env.Waiting{})
	choose(e.Reject, env.Rejecting{Warmup: e.Warmup})
	choose(e.Fleet, env.Fleet{Moves: e.Moves})
	choose(e.GPUPacking, env.Packing{Inflate: c.Trace.Inflate})
	switch {
	case len(chosen) > 1:
		return nil, errors.New("set only one of env_args.growing_nums, env_args.wait, env_args.reject, env_args.fleet and env_args.gpu_packing: each decides what becomes of a VM that fits nowhere")
	case e.Warmup > 0 && !e.Reject:
		return nil, errors.New("env_args.warmup needs reject: true")
	case e.Moves > 0 && !e.Fleet:
		return nil, errors.New("env_args.moves needs a fleet, such as -config fleet")
	case energy && e.GrowingNums == 0:
		return nil, errors.New("env_args.objective can be energy only in expansion, where no VM can be refused")
	}
	return append(chosen, env.Filling{})[0], nil
}

// Prices holds what a VM pays for an hour.
type Prices struct {
	CPU     float64       `yaml:"cpu" range:"0,1e12" doc:"The price of a core for an hour. The default prices are illustrative."`
	Mem     float64       `yaml:"mem" range:"0,1e12" doc:"The price of a GB of memory for an hour."`
	GPU     float64       `yaml:"gpu" range:"0,1e12" doc:"The price of a GPU for an hour."`
	Disk    float64       `yaml:"disk" range:"0,1e12" doc:"The price of a GB of disk for an hour."`
	Flavors []FlavorPrice `yaml:"flavors,omitempty" doc:"Prices of whole VMs, which replace the prices per unit for those sizes."`
}

// FlavorPrice is the price of a VM of one size.
type FlavorPrice struct {
	CPU   float64 `yaml:"cpu" range:"0,1000000" doc:"Its cores."`
	Mem   float64 `yaml:"mem" range:"0,1000000" doc:"Its GB of memory."`
	GPU   float64 `yaml:"gpu,omitempty" range:"0,1000000" doc:"Its GPUs."`
	Disk  float64 `yaml:"disk,omitempty" range:"0,1000000" doc:"Its GB of disk."`
	Price float64 `yaml:"price" range:"0,1e12" doc:"Its price for an hour."`
}

func illustrativePrices() Prices { return Prices{CPU: 1, Mem: 0.25} }

// Illustrative reports whether these are the default prices, which no provider has published.
func (p Prices) Illustrative() bool { return reflect.DeepEqual(p, illustrativePrices()) }

// Scenario returns the simulator's form of the cluster, the rules and the prices.
func (c *Config) Scenario() (env.Scenario, error) {
	layout, err := c.Cluster.Layout()
	if err != nil {
		return env.Scenario{}, err
	}
	e, p := &c.Env, &c.Prices
	s := env.Scenario{
		Layout: layout, Release: e.AllowRelease, Requests: e.Requests, SkipOversized: e.SkipOversized, Tuning: c.Rules,
		Prices: env.Prices{PerUnit: [trace.Resources]float64{p.CPU, p.Mem, p.GPU, p.Disk}, PerFlavor: map[trace.Vector]float64{}},
	}
	for _, f := range p.Flavors {
		s.Prices.PerFlavor[vector(f.CPU, f.Mem, f.GPU, f.Disk)] = f.Price
	}
	if s.Rules, err = c.rules(); err != nil {
		return s, err
	}
	return s, s.Validate()
}
