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
	Requests         int     `yaml:"requests" range:"0,100000000" doc:"The length of an episode. 0 means 2,000 with growing_nums or reject, first-fit's allocations plus 40 with wait, and otherwise no limit."`
	Warmup           int     `yaml:"warmup" range:"0,100000000" doc:"With reject, the uncounted requests that come first."`
	Objective        string  `yaml:"objective" choices:"auto,energy" doc:"What ranks policies: the scenario's own figure, or in expansion the energy used."`
}

const defaultRequests = 2000

func (e *Env) resolve(d *settings.Decoder) error {
	grows := e.GrowingNums > 0
	switch {
	case e.Wait && e.Reject || grows && (e.Wait || e.Reject):
		return errors.New("set only one of env_args.growing_nums, env_args.wait and env_args.reject: each decides what becomes of a VM that fits nowhere")
	case e.GrowingThreshold > 0 && !d.IsSet("env_args.growing_nums"):
		return errors.New("env_args.growing_threshold has no effect without growing_nums, the number of PMs to add")
	case e.Wait && !e.AllowRelease:
		return errors.New("env_args.wait needs allow_release: true, or no queue would ever move")
	case e.Warmup > 0 && !e.Reject:
		return errors.New("env_args.warmup needs reject: true")
	}
	if e.Requests == 0 && (grows || e.Reject) {
		e.Requests = defaultRequests
	}
	return nil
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
		Layout: layout, Release: e.AllowRelease, Requests: e.Requests, Warmup: e.Warmup, SaveEnergy: e.Objective == "energy",
		Prices: env.Prices{PerUnit: [trace.Resources]float64{p.CPU, p.Mem, p.GPU, p.Disk}, PerFlavor: map[trace.Vector]float64{}},
	}
	for _, f := range p.Flavors {
		s.Prices.PerFlavor[vector(f.CPU, f.Mem, f.GPU, f.Disk)] = f.Price
	}
	switch {
	case e.GrowingNums > 0:
		s.Overflow, s.GrowBy, s.GrowAbove = env.Expand, e.GrowingNums, e.GrowingThreshold
	case e.Wait:
		s.Overflow = env.Wait
	case e.Reject:
		s.Overflow = env.Reject
	}
	return s, s.Validate()
}
