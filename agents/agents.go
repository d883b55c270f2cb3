// Package agents holds what the learners share: settings, samplers, their buffers and minibatches.
// Each algorithm has a package of its own below this one.
//
// A learner has a fixed number of samplers. Each steps its own environments, keeps its own buffer and
// feeds its own shard of every update. So no stage is serial, and results ignore the number of cores.
package agents

import (
	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
)

// Algorithm is a way to learn.
type Algorithm struct {
	Name     string
	Steps    int64 // the default length of a run
	Defaults func() Settings
	Only     []string // if not empty, the only scenarios that it learns, by name
}

// Settings is a pointer to a struct whose yaml tags are the keys under "agent" in a config.
// Loading a config checks their range and choices tags.
type Settings interface {
	// Validate reports the impossible settings that tags cannot.
	Validate() error
	NewLearner(task Task) (Learner, error)
}

// Sizer is implemented by Settings whose defaults depend on the size of the cluster.
type Sizer interface {
	// SizeFor changes the defaults, before a config's keys are read over them.
	SizeFor(pms int)
}

// Task is what a learner is asked to do. It trains on the training split of Sim's trace.
type Task struct {
	Sim   *env.Simulator
	Seed  uint64
	Steps int64 // the length of the run, over which schedules decay
	// Each episode starts with MinPMs to MaxPMs PMs. Zeros mean the scenario's own number.
	MinPMs, MaxPMs int
	Init           *policy.Policy              // if not nil, the policy to continue from
	Features       *features.Schema            // if not nil, what a new network reads, in place of the settings' choice
	Rewards        map[string]env.Reward       // by name; nil means env.Rewards()
	ExtraFeatures  map[string]features.Feature // by name: those that the settings may choose
}

// Learner is a run of an algorithm.
type Learner interface {
	// Learn samples and learns for one short round.
	Learn() (Progress, error)
	// Policy returns a copy of the current policy.
	Policy() *policy.Policy
	// Sync lists all that a new learner for the same task needs to go on exactly as this one would.
	Sync(a Archive)
}

// Progress says how far a learner is.
type Progress struct {
	Steps int64   // environment steps in all rounds so far
	Loss  float64 // of the last update
	// Metrics are further figures of the last update, for metrics.csv and TensorBoard.
	Metrics []nn.Metric
}

// Archive saves a learner's state, or restores it.
type Archive interface {
	// Sync saves or overwrites what value points to: a fixed-size value in the sense of
	// encoding/binary, or a slice of such. A slice is restored in place if it has the room.
	Sync(name string, value any)
	// Lacks reports whether Sync restores, and from a checkpoint that has nothing of this name.
	Lacks(name string) bool
	// Restoring reports whether Sync overwrites.
	Restoring() bool
	// Fail reports that what was restored makes no sense.
	Fail(err error)
}
