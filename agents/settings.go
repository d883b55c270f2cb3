package agents

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/policy/mlp"
)

// The limits that no tag can check, far above real use.
const (
	maxLayers      = 16
	maxParameters  = 20_000_000
	maxPMs         = 20_000  // in training
	maxBatch       = 1 << 18 // steps in an update
	maxBufferBytes = 8 << 30
)

// Common holds the settings that every learner has.
type Common struct {
	Network       string   `yaml:"network" doc:"shared scores each PM with one network and runs on any number of PMs; set also lets the PMs see each other through a pooled encoding, and set-attention through attention too; flat sees the whole sorted cluster. Or one of your own."`
	Hidden        []int    `yaml:"hidden" range:"1,4096" doc:"The widths of the hidden ReLU layers."`
	Probes        int      `yaml:"probes" range:"0,16" doc:"A shared network sees how many VMs of this many large, common flavours still fit."`
	Scarcity      bool     `yaml:"scarcity" doc:"A shared network also sees how rare the room is that a placement takes. Such a policy is a fifth slower and may do badly on clusters far larger than in training. SchedQ ignores it."`
	ExtraFeatures []string `yaml:"extra_features" doc:"The names of features of your own, which a network that is not flat reads beside the built-in ones."`
	Reward        string   `yaml:"reward" doc:"risk, misfit, shortfall, placement, cpu, income, or one of your own."`
	LearningRate  float32  `yaml:"learning_rate" range:"1e-12,1e38" doc:"Adam's step size at the start; it falls in a straight line to a hundredth of that."`
	Imitate       string   `yaml:"imitate" doc:"A built-in heuristic that the network first learns to copy; empty begins with random weights."`
	Average       float32  `yaml:"average" range:"0,1" doc:"The policy has the running average of the weights over about this share of the steps so far; 0 takes the latest weights."`
	BFloat16      bool     `yaml:"bfloat16" doc:"Training rounds the factors of a shared or flat network's products to 16 bits, on a processor with AVX-512 BF16. That is faster for layers of 64 or more. Weights, sums and the exported policy stay float32."`
}

// Sampling holds the settings of the learners that learn from stored steps.
type Sampling struct {
	Common      `yaml:",inline"`
	Gamma       float32 `yaml:"gamma" range:"0,1" doc:"The discount for each step."`
	Envs        int     `yaml:"envs" range:"1,16384" doc:"The number of environments that are stepped side by side."`
	Samplers    int     `yaml:"samplers" range:"0,256" doc:"The goroutines that share the environments and each batch; 0 chooses by the size of a batch."`
	Shortlist   int     `yaml:"shortlist" range:"2,100000" doc:"The most actions that a training step chooses among and stores: the best by their scores, and a third drawn at random. A flat network ignores it."`
	MaxGradNorm float32 `yaml:"max_grad_norm" range:"0,1e38" doc:"Each network's gradient is scaled down to this norm; 0 turns that off."`
}

// DefaultCommon returns the defaults of Common.
func DefaultCommon() Common {
	return Common{Network: "shared", Hidden: []int{32}, Probes: 5, Reward: "risk", LearningRate: 3e-3}
}

// DefaultSampling returns the defaults of Sampling.
func DefaultSampling() Sampling {
	return Sampling{Common: DefaultCommon(), Gamma: 0.95, Envs: 128, Shortlist: 10, MaxGradNorm: 1}
}

// Validate implements Settings.
func (c *Common) Validate() error {
	networks := append([]string{"shared", "flat"}, mlp.ModelNames()...)
	if !slices.Contains(networks, c.Network) {
		return settings.Unknown("network", c.Network, networks)
	}
	if len(c.Hidden) > maxLayers {
		return fmt.Errorf("hidden must have at most %d layers, not %d", maxLayers, len(c.Hidden))
	}
	return nil
}
