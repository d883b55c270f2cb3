package env

import (
	"errors"

	"github.com/vmsched/vmsched/env/trace"
)

// Scenario is a cluster, and the rules by which episodes are played on it.
type Scenario struct {
	Layout
	Rules   Rules // nil means Filling
	Release bool  // deleted VMs free their resources
	// Requests is the length of an episode. Zero leaves it to the rules, and mostly means no limit.
	Requests int
	Prices   Prices
	// SkipOversized allows a trace in which over 1% of the VMs fit on no empty PM.
	SkipOversized bool
	// Residents is the VMs of a state file, if there is one. Only an episode made with Inhabit begins with them.
	Residents []Resident
	// Readings tells how the files that describe the cluster were read.
	Readings []trace.Reading
	// Tuning holds the settings of heuristics, which only they read. If nil, they take their defaults.
	Tuning any
}

// Rules is what tells one scenario from another: what happens to a VM that fits nowhere, the objective,
// the bound, and what a table shows. Each scenario is one type, which embeds usual for the rest.
type Rules interface {
	traits(s *Scenario) Traits
	validate(s *Scenario) error
	// whole reports whether an episode ends before Episode.End under every policy.
	whole(e *Env, episode Episode) bool
	// stage fills in the episode's defaults, and may change the stage on which it is played.
	stage(e *Env, episode *Episode, st *stage)

	// misfit deals with a VM that fits nowhere: it makes room, rejects the VM or ends the episode.
	misfit(e *Env) (hasRoom bool)
	// placed follows each placement.
	placed(e *Env)
	// elapse is told, where Traits.Continuous is set, that the clock is about to move.
	elapse(e *Env, to trace.Time)
	// tally completes the outcome so far with the scenario's own figures.
	tally(e *Env, o *Outcome)
	// bound returns the best that any policy could make of the current episode.
	bound(e *Env) bound
	// ending says, as a sentence, why an episode ended that was not cut off.
	ending(o *Outcome) string

	// charge prices the requests of a step that fit nowhere, and risk the chance of more.
	charge(t *Transition) float64
	risk(e *Env) float64
}

// Traits is all that evaluation, tables and pages need to know about a scenario.
type Traits struct {
	Name      string
	Objective Objective
	Columns   []Column // the scenario's own, which follow the objective in a table
	Unshown   []string // the names of the common columns that tell people nothing here
	Note      string   // explains the columns
	Warmup    int      // the requests before the counted ones

	Grows   bool // the number of PMs changes
	Rejects bool // a VM may be turned away
	// GrowsAbove, if not zero, is the allocated share of a resource above which PMs are added.
	GrowsAbove float64
	// Stops means that the first VM that fits nowhere ends an episode, so policies play different lengths.
	Stops bool
	// Continuous means one run from the trace's first VM, of which an episode counts a window.
	Continuous bool
	// Shuffled means that an episode plays all the VMs in an order of its own, for which its start is
	// the seed. Episodes are then independent, and a policy may know the mix of the whole trace.
	Shuffled bool
	// Single means that all episodes of a split are the same.
	Single bool

	// Caveat, if not nil, returns a sentence on why a rule's outcomes may say little, or "".
	Caveat func(outcomes []Outcome) string
}

// Column is a figure of an outcome. A table gives its mean over the episodes.
type Column struct {
	Name    string // in files
	Label   string // for people, with the unit; if empty, only files have the column
	Digits  int
	Percent bool // it is a share, which people see in per cent
	Of      func(*Outcome) float64
	// Per, if not nil, makes the figure a ratio: the sum of Of over the sum of Per.
	Per func(*Outcome) float64
	// Bound, if not nil, gives the figure in the bound's row.
	Bound func(*Outcome) float64
}

// Objective is the figure by which a scenario ranks policies.
type Objective struct {
	Column
	Maximize bool
	Bounded  bool
	Trim     float64 // the share of the episodes that the mean leaves out at each end
	scale    float64 // a small shortfall
}

func (s *Scenario) rules() Rules {
	if s.Rules == nil {
		return Filling{}
	}
	return s.Rules
}

// Traits returns those of the scenario's rules.
func (s *Scenario) Traits() Traits { return s.rules().traits(s) }

// Name returns the scenario's name, such as fading or fleet.
func (s *Scenario) Name() string { return s.Traits().Name }

// Objective returns the scenario's objective.
func (s *Scenario) Objective() Objective { return s.Traits().Objective }

// Ending says, as a sentence, why an episode ended.
func (s *Scenario) Ending(o *Outcome) string {
	if o.Cut {
		return "The episode was cut off by the end of its split or of the trace."
	}
	return s.rules().ending(o)
}

// Validate reports the first reason why the scenario cannot be played.
func (s *Scenario) Validate() error {
	if s.Requests < 0 {
		return errors.New("the number of requests cannot be negative")
	}
	if err := s.Layout.Validate(); err != nil {
		return err
	}
	return s.rules().validate(s)
}

// usual holds the parts of Rules that most scenarios share.
type usual struct{}

func (usual) validate(*Scenario) error     { return nil }
func (usual) stage(*Env, *Episode, *stage) {}
func (usual) placed(*Env)                  {}
func (usual) elapse(*Env, trace.Time)      {}
func (usual) tally(*Env, *Outcome)         {}
func (usual) bound(e *Env) bound           { return e.playPool() }
func (usual) ending(*Outcome) string       { return "The episode's last request has been handled." }
func (usual) risk(e *Env) float64          { return e.fragmentationRisk() }

func (usual) whole(e *Env, episode Episode) bool {
	e.begin(episode)
	return !e.stage.cut
}

func (usual) charge(t *Transition) float64 { return t.env.damped(float64(t.Misfits)) }

// Prices holds what a VM pays for an hour.
type Prices struct {
	PerUnit   [trace.Resources]float64 // for a core, a GB, a GPU
	PerFlavor map[trace.Vector]float64 // for the whole VM, in place of PerUnit
}

// Hourly returns the price of a VM of the given size.
func (p Prices) Hourly(size trace.Vector) float64 {
	price, listed := p.PerFlavor[size]
	if !listed {
		for r, amount := range size {
			price += p.PerUnit[r] * amount.Float()
		}
	}
	return price
}
