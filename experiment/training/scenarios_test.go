//go:build integration

package training

import (
	"fmt"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// A reward that disagrees with its scenario's objective makes the last policy worse than the first.
func TestDefaultTrainingImprovesValidationInEveryScenario(t *testing.T) {
	for name, steps := range map[string]int{
		"fading": 300_000, "recovering": 300_000, "expansion": 300_000, "waiting": 300_000, "rejecting": 400_000,
		"energy": 1_500_000, "fleet": 1_500_000, "gpu-packing": 300_000,
	} {
		t.Run(name, func(t *testing.T) {
			registry := experiment.Builtin()
			registry.Heuristics = baselines.All()[:1]
			sets := []string{fmt.Sprint("train.steps=", steps), "train.validations=1", "train.validation_episodes=30", "train.compare=[]"}
			c := envtest.Must(config.Load(registry.Algorithms, envtest.Must(config.Layers([]string{name}, sets...))(t)...))(t)
			s := envtest.Must(Run(t.Context(), Options{Config: c, Sim: envtest.Must(c.Simulator())(t), Registry: registry, Dir: t.TempDir()}))(t)
			if s.Validation == s.Curve[0].Validation {
				t.Errorf("%s went from %g to %g", s.Measure, s.Curve[0].Validation, s.Curve[1].Validation)
			}
		})
	}
}
