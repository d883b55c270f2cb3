package config

import (
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/internal/settings"
)

// Trace says where the requests come from.
type Trace struct {
	Path          settings.Name `yaml:"path" shorthand:"true" doc:"A CSV file or the name of a fetched trace. If empty, a synthetic trace is used."`
	Seed          uint64        `yaml:"seed" doc:"The seed of the synthetic trace."`
	VMs           int           `yaml:"vms" range:"1,100000000" doc:"The length of the synthetic trace."`
	Load          int           `yaml:"load" range:"1,10000" doc:"Multiplies the requests by overlaying shifted copies within each split."`
	Inflate       float64       `yaml:"inflate" range:"0,100" doc:"In gpu-packing, random copies of pods are appended until all ask for this many times the cluster's GPUs; 0 takes the pods and the nodes as they stand, unshuffled."`
	trace.Options `yaml:",inline"`
}

// Read reads or synthesises the trace, before its load is multiplied.
func (t *Trace) Read() (*trace.Trace, error) {
	if t.Path == "" {
		return trace.Synthesize(t.Seed, t.VMs), nil
	}
	path, err := catalog.Resolve(string(t.Path))
	if err != nil {
		return nil, err
	}
	return trace.Read(path, t.Options)
}
