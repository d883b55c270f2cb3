// Package configtest makes configs that train in a moment, for tests.
package configtest

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/settings"
)

var tiny = []string{"trace.vms=6000", "train.steps=12000", "train.validations=3", "train.validation_episodes=6", "eval.episodes=12"}

// Layers returns the settings of a tiny run, and then the assignments.
func Layers(t testing.TB, assignments ...string) []settings.Layer {
	t.Helper()
	return envtest.Must(config.Layers[string](nil, slices.Concat(tiny, assignments)...))(t)
}

// Flags is Layers for a command line.
func Flags(assignments ...string) (flags []string) {
	for _, assignment := range slices.Concat(tiny, assignments) {
		flags = append(flags, "-set", assignment)
	}
	return flags
}

// Load returns the config of Layers.
func Load(t testing.TB, registry experiment.Registry, assignments ...string) *config.Config {
	t.Helper()
	return envtest.Must(config.Load(registry.Algorithms, Layers(t, assignments...)...))(t)
}
