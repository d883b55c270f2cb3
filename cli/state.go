package cli

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
)

// LoadState returns the config and the cluster that its state file describes, and prints the warnings
// about those files. It reads no trace.
func (f *ConfigFlags) LoadState(registry experiment.Registry, console Console) (*config.Config, *config.State, error) {
	settings, err := f.Config(registry)
	if err != nil {
		return nil, nil, err
	}
	state, err := settings.ReadState()
	switch {
	case err != nil:
		return nil, nil, err
	case state == nil:
		return nil, nil, errors.New("give -state, a CSV file with a row for each running VM; -h lists the flags")
	case state.Unsized > 0:
		return nil, nil, fmt.Errorf("%s:%d: the VM has no size, and a plan that overlooked it could overfill its PM or call it empty; give it a size, which may be 0",
			settings.Cluster.State.Path, state.Unsized)
	case !f.describesPMs(&settings.Cluster):
		return nil, nil, errors.New("say how large the PMs are: give -nodes, -config, or -set CPU=... -set MEM=... for one NUMA node")
	}
	f.Tell(console, append(settings.Cluster.Readings(), state.Reading)...)
	return settings, state, nil
}

// describesPMs reports whether the user has given the PMs a size. A plan for the default one would mislead.
func (f *ConfigFlags) describesPMs(cluster *config.Cluster) bool {
	usual := config.Default().Cluster
	return len(*f.Configs) > 0 || len(cluster.Groups) > 0 || cluster.CPU != usual.CPU || cluster.Mem != usual.Mem
}
