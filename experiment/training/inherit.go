package training

import (
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/settings"
)

// Inherited returns the settings of the learner and of training with which another version of vmsched
// began the run in dir. That version's defaults and built-in configs may have differed, so these must
// overrule the configs for the command that began the run to resume it. If the directory holds no such
// run there are none, and Run reports whatever is wrong with it.
func Inherited(registry experiment.Registry, dir string) []settings.Layer {
	data, _ := os.ReadFile(filepath.Join(dir, checkpointFile))
	saved, _, err := decodeCheckpoint(data)
	if err != nil || saved.Identity.Program == vmsched.Version() && !saved.Inherited {
		return nil
	}
	old, err := config.Parse(registry.Algorithms, "its config", []byte(saved.Identity.Config))
	if err != nil {
		return nil
	}
	layer, err := settings.Parse(checkpointFile, settings.Encode(&struct {
		Agent config.Agent `yaml:"agent"`
		Train config.Train `yaml:"train"`
	}{old.Agent, old.Train}))
	if err != nil {
		return nil
	}
	return []settings.Layer{layer}
}
