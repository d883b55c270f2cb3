package training

import (
	"bytes"
	"testing"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// These begin from snapshots, shuffle their PMs, or have more actions than a shortlist keeps.
func TestEveryGradientLearnerTrainsAndResumesExactlyOnLargeClusters(t *testing.T) {
	replay := []string{"agent.n_step=2", "agent.batch_size=16"}
	for name, scenario := range map[string][]string{
		"fleet": {"trace.vms=2000"}, "gpu-packing": {"trace.vms=100", "trace.inflate=0.1"}, "fading": {"trace.vms=6000", "N=12", "agent.shortlist=3"},
	} {
		for learner, settings := range map[string][]string{
			"dqn": replay, "sac": replay, "schedq": replay, "a2c": nil, "ppo": {"agent.num_steps=16", "agent.batch_size=32"},
		} {
			t.Run(name+"/"+learner, func(t *testing.T) {
				sets := append([]string{
					"agent=" + learner, "agent.envs=4", "agent.hidden=[4]", "train.steps=1200", "train.keep=last",
					"train.validations=1", "train.validation_episodes=1", "train.compare=first-fit",
				}, append(scenario, settings...)...)
				o := Options{Registry: experiment.Builtin(), Dir: t.TempDir()}
				o.Config = envtest.Must(config.Load(o.Registry.Algorithms, envtest.Must(config.Layers([]string{name}, sets...))(t)...))(t)
				o.Sim = envtest.Must(o.Config.Simulator())(t)
				envtest.Must(Run(t.Context(), o))(t)
				want := read(t, o.Dir, experiment.PolicyFile)

				o.Dir = t.TempDir()
				interrupt(t, o, 700)
				untrained := read(t, o.Dir, experiment.PolicyFile)
				envtest.Must(Run(t.Context(), o.resumed()))(t)
				if !bytes.Equal(read(t, o.Dir, experiment.PolicyFile), want) || bytes.Equal(untrained, want) {
					t.Error("the resumed run ends with another policy, or the run learns nothing")
				}
			})
		}
	}
}
