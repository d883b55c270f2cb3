package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/policy/features"
)

// The limits on settings, far above real use.
const (
	maxLayers     = 16
	maxWidth      = 4096
	maxParameters = 20_000_000
	maxPMs        = 20_000 // in training
	maxEnvs       = 16_384
	maxSamplers   = 256
	maxMemory     = 8 << 30 // bytes of stored steps
)

// Common holds the settings that every learner has.
type Common struct {
	Network      string  `yaml:"network" doc:"shared scores each PM with one network and runs on any number of PMs; flat sees the whole sorted cluster."`
	Hidden       []int   `yaml:"hidden" doc:"The widths of the hidden ReLU layers."`
	Probes       int     `yaml:"probes" doc:"A shared network sees how many VMs of this many large, common flavours still fit."`
	Scarcity     bool    `yaml:"scarcity" doc:"A shared network also sees how rare the room is that a placement takes. Such a policy is a fifth slower and may do badly on clusters far larger than in training. SchedQ ignores it."`
	Reward       string  `yaml:"reward" doc:"risk, misfit, shortfall, placement, cpu, income, or one of your own."`
	LearningRate float32 `yaml:"learning_rate" doc:"Adam's step size at the start; it falls in a straight line to a hundredth of that."`
}

// Sampling holds the settings of the learners that learn from stored steps.
type Sampling struct {
	Common      `yaml:",inline"`
	Gamma       float32 `yaml:"gamma" doc:"The discount for each step."`
	Envs        int     `yaml:"envs" doc:"The number of environments that are stepped side by side."`
	Samplers    int     `yaml:"samplers" doc:"The goroutines that share the environments and each batch; 0 chooses by the size of a batch."`
	MaxGradNorm float32 `yaml:"max_grad_norm" doc:"Each network's gradient is scaled down to this norm; 0 turns that off."`
}

// DefaultCommon returns the defaults of Common.
func DefaultCommon() Common {
	return Common{Network: "shared", Hidden: []int{32}, Probes: 5, Reward: "risk", LearningRate: 3e-3}
}

// DefaultSampling returns the defaults of Sampling.
func DefaultSampling() Sampling {
	return Sampling{Common: DefaultCommon(), Gamma: 0.95, Envs: 128, MaxGradNorm: 1}
}

// Validate reports the impossible settings.
func (c *Common) Validate() error {
	var errs []error
	if c.Network != "shared" && c.Network != "flat" {
		errs = append(errs, fmt.Errorf("network must be shared or flat, not %q", c.Network))
	}
	if len(c.Hidden) > maxLayers || slices.ContainsFunc(c.Hidden, func(width int) bool { return width < 1 || width > maxWidth }) {
		errs = append(errs, fmt.Errorf("hidden must be at most %d widths from 1 to %d, not %v", maxLayers, maxWidth, c.Hidden))
	}
	return errors.Join(append(errs,
		InRange("probes", c.Probes, 0, features.MaxProbes),
		InRange("learning_rate", c.LearningRate, 1e-12, 1e38),
	)...)
}

// Validate reports the impossible settings.
func (s *Sampling) Validate() error {
	return errors.Join(
		s.Common.Validate(),
		InRange("gamma", s.Gamma, 0, 1),
		InRange("envs", s.Envs, 1, maxEnvs),
		InRange("samplers", s.Samplers, 0, maxSamplers),
		InRange("max_grad_norm", s.MaxGradNorm, 0, 1e38),
	)
}

// InRange returns an error that names a setting if its value lies outside the closed range.
func InRange[T int | float32](key string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", key, low, high, value)
}
