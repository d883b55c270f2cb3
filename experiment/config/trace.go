package config

import (
	"context"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/internal/settings"
)

// Trace says where the requests come from.
type Trace struct {
	Path          settings.Name `yaml:"path" shorthand:"true" doc:"A CSV file, a workbook or the name of a fetched trace. If empty, a synthetic trace is used."`
	Seed          uint64        `yaml:"seed" doc:"The seed of the synthetic trace."`
	VMs           int           `yaml:"vms" range:"1,100000000" doc:"The length of the synthetic trace."`
	Load          int           `yaml:"load" range:"1,10000" doc:"Multiplies the requests by overlaying shifted copies within each split."`
	Inflate       float64       `yaml:"inflate" range:"0,100" doc:"In gpu-packing, random copies of pods are appended until all ask for this many times the cluster's GPUs; 0 takes the pods and the nodes as they stand, unshuffled."`
	Synthetic     trace.Recipe  `yaml:"synthetic,omitempty"`
	trace.Options `yaml:",inline"`
}

// Read reads or synthesises the trace, before its load is multiplied.
func (t *Trace) Read() (*trace.Trace, error) { return t.ReadContext(context.Background()) }

// ReadContext is Read that stops when ctx ends. Within a command, it shows its progress.
func (t *Trace) ReadContext(ctx context.Context) (*trace.Trace, error) {
	if t.Path == "" {
		made := t.Synthetic.Synthesize(t.Seed, t.VMs)
		made.Extras = t.ExtraNames()
		return made, nil
	}
	path, err := catalog.Resolve(string(t.Path))
	if err != nil {
		return nil, err
	}
	return trace.ReadContext(ctx, path, t.Options)
}

// Sources returns every file that the config reads or has read, with fetched names resolved. Unlike
// Files, it has the node list and the power profiles, which Load has replaced by their contents.
func (c *Config) Sources() []string {
	var paths []string
	for _, read := range c.Cluster.Readings() {
		paths = append(paths, read.Name)
	}
	for _, name := range c.Files() {
		if path, err := catalog.Resolve(*name); err == nil { // a name that has not been fetched has no file
			paths = append(paths, path)
		}
	}
	return paths
}
