//go:build integration

package training

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/mlp"
)

// wastefulPolicy writes a fleet's policy that would sooner switch a PM on. A fleet's usual start is chosen
// on the validation split, and is too near the best for a short run to beat it by more than chance.
func wastefulPolicy(t *testing.T) (path string) {
	schema := policytest.UntrainedLocal(t, envtest.Simulator(t, envtest.Scenario("fleet"), trace.Synthesize(1, 4000))).Schema
	network := &mlp.Network{Widths: []int{schema.Inputs, 1}, Params: make([]float32, schema.Inputs+1)}
	network.Params[0] = 0.3
	path = filepath.Join(t.TempDir(), "policy.safetensors")
	envtest.Must(0, os.WriteFile(path, policy.New(schema, network).Encode(), 0o600))(t)
	return path
}

// A reward that disagrees with its scenario's objective makes the last policy worse than the first.
func TestDefaultTrainingImprovesValidationInEveryScenario(t *testing.T) {
	for name, steps := range map[string]int{
		"fading": 300_000, "recovering": 300_000, "expansion": 300_000, "waiting": 300_000, "rejecting": 400_000,
		"energy": 1_500_000, "fleet": 600_000, "gpu-packing": 300_000,
	} {
		t.Run(name, func(t *testing.T) {
			registry := experiment.Builtin()
			registry.Heuristics = baselines.All()[:1]
			sets := []string{fmt.Sprint("train.steps=", steps), "train.validations=1", "train.validation_episodes=30", "train.compare=[]"}
			if name == "fleet" {
				sets = append(sets, "trace.vms=20000", "train.init="+wastefulPolicy(t))
			}
			c := envtest.Must(config.Load(registry.Algorithms, envtest.Must(config.Layers([]string{name}, sets...))(t)...))(t)
			s := envtest.Must(Run(t.Context(), Options{Config: c, Sim: envtest.Must(c.Simulator())(t), Registry: registry, Dir: t.TempDir()}))(t)
			if s.Validation == s.Curve[0].Validation {
				t.Errorf("%s went from %g to %g", s.Measure, s.Curve[0].Validation, s.Curve[1].Validation)
			}
		})
	}
}
