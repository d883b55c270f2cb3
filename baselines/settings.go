package baselines

import (
	"fmt"

	"github.com/vmsched/vmsched/env"
)

// Settings holds those of the rules that copy real schedulers. They reach the rules as a Scenario's Tuning.
type Settings struct {
	K8sDefault       Kubernetes `yaml:"k8s-default" doc:"kube-scheduler as it comes."`
	K8sMostAllocated Kubernetes `yaml:"k8s-most-allocated" doc:"kube-scheduler set to pack."`
	NovaDefault      Nova       `yaml:"nova-default" doc:"Nova's scheduler as it comes."`
	NovaPack         Nova       `yaml:"nova-pack" doc:"Nova's scheduler set to pack."`
}

// DefaultSettings returns the settings that the rules' names stand for.
func DefaultSettings() Settings {
	return Settings{
		K8sDefault:       Kubernetes{Strategy: LeastAllocated, CPU: 1, Mem: 1, Fit: 1, Balance: 1},
		K8sMostAllocated: Kubernetes{Strategy: MostAllocated, CPU: 1, Mem: 1, Fit: 1, Balance: 1},
		NovaDefault:      Nova{CPU: 1, RAM: 1, Disk: 1, PCI: 1},
		NovaPack:         Nova{CPU: -1, RAM: -1, Disk: -1, PCI: 1},
	}
}

// Validate reports the first setting that its scheduler would refuse.
func (s *Settings) Validate() error {
	if err := s.K8sDefault.Validate(); err != nil {
		return fmt.Errorf("k8s-default: %w", err)
	}
	if err := s.K8sMostAllocated.Validate(); err != nil {
		return fmt.Errorf("k8s-most-allocated: %w", err)
	}
	return nil
}

// Scheduler is a setting of a real scheduler.
type Scheduler interface {
	// Policy returns the rule that places VMs as the scheduler does.
	Policy() env.Scorer
	// Configuration returns the text that gives the scheduler this setting.
	Configuration() string
}

// Scheduler returns a pointer to the setting of the named rule, or nil if it copies no real scheduler.
func (s *Settings) Scheduler(name string) Scheduler {
	return map[string]Scheduler{
		"k8s-default": &s.K8sDefault, "k8s-most-allocated": &s.K8sMostAllocated, "nova-default": &s.NovaDefault, "nova-pack": &s.NovaPack,
	}[name]
}

// tuned returns the Heuristic of a name that Settings.Scheduler knows.
func tuned(name string) Heuristic {
	return Heuristic{name, func(sim *env.Simulator) (env.Policy, error) {
		settings, given := sim.Scenario.Tuning.(Settings)
		if !given {
			settings = DefaultSettings()
		}
		return settings.Scheduler(name).Policy(), nil
	}}
}
