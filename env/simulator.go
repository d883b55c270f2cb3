package env

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/vmsched/vmsched/env/trace"
)

// Simulator joins a scenario to a trace. It does not change, so goroutines may share it.
type Simulator struct {
	Scenario Scenario
	Trace    *trace.Trace
	Traits   Traits
	// LeftOut counts, by cause, the VMs that no empty PM holds. No episode plays them.
	LeftOut []Omission

	rules    Rules
	catalog  *catalog
	vms      []trace.VM // the trace's, but each Flavor is an index into requests
	requests []Request
	leftOut  []int // the numbers of those VMs, ascending

	largestPM   trace.Vector // the most of each resource that a whole PM has
	resources   []int        // those that some PM has
	metered     bool         // every PM has a power model
	timed       bool         // it is metered, or a fleet
	linearPower LinearPower
	riskModel   func() *riskModel // worked out on first use
	bounds      *sync.Map         // by Episode, of those that Run has played
}

// NewSimulator returns a simulator, or the reason why the scenario cannot be played on the trace.
func NewSimulator(scenario Scenario, t *trace.Trace) (*Simulator, error) {
	if err := scenario.Validate(); err != nil {
		return nil, err
	}
	s := &Simulator{Scenario: scenario, Trace: t, catalog: newCatalog(scenario.Layout), metered: scenario.Metered()}
	s.linearPower, _ = scenario.linearPower()
	for r, capacity := range scenario.LargestNode() {
		s.largestPM[r] = capacity * trace.Quantity(scenario.Nodes)
		if capacity > 0 {
			s.resources = append(s.resources, r)
		}
	}
	s.listRequests()
	if err := s.leaveOut(); err != nil {
		return nil, err
	}
	return s.withRules(scenario.rules()), nil
}

// withRules returns a simulator of the same cluster and trace under other rules.
func (s *Simulator) withRules(rules Rules) *Simulator {
	other := *s
	other.Scenario.Rules, other.rules, other.bounds = rules, rules, new(sync.Map)
	other.Traits = other.Scenario.Traits()
	other.timed = other.metered || other.Traits.Continuous
	other.riskModel = sync.OnceValue(other.newRiskModel)
	return &other
}

// listRequests makes a request of each flavour, and then of each flavour with the terms that it comes with.
func (s *Simulator) listRequests() {
	add := func(size trace.Vector, terms trace.Terms) {
		r := s.Scenario.RequestWith(size, terms)
		r.price = s.Scenario.Prices.Hourly(size)
		s.requests = append(s.requests, r)
	}
	for _, size := range s.Trace.Flavors {
		add(size, trace.Terms{})
	}
	if s.vms = s.Trace.VMs; len(s.Trace.Terms) <= 1 {
		return
	}
	s.vms = slices.Clone(s.vms)
	numbers := map[[2]int32]int32{}
	for i, vm := range s.vms {
		if vm.Terms == 0 {
			continue
		}
		pair := [2]int32{vm.Flavor, vm.Terms}
		if numbers[pair] == 0 {
			numbers[pair] = int32(len(s.requests))
			add(s.Trace.Flavors[vm.Flavor], s.Trace.Terms[vm.Terms])
		}
		s.vms[i].Flavor = numbers[pair]
	}
}

// Request returns what the VM of the given number asks for.
func (s *Simulator) Request(vm int) *Request { return &s.requests[s.vms[vm].Flavor] }

// Plays reports whether the VM of the given number is not left out.
func (s *Simulator) Plays(vm int) bool { return !s.Request(vm).leftOut }

// LeftOutVMs returns the number of VMs that are left out.
func (s *Simulator) LeftOutVMs() int { return len(s.leftOut) }

// Pooled returns the resources of the open PMs among the first pms, where the layout's list repeats.
func (s *Simulator) Pooled(pms int) trace.Vector { return s.catalog.pooled(0, pms) }

// pmsOf returns the number of PMs that an episode begins with, given its own setting.
func (s *Simulator) pmsOf(episodePMs int) int { return cmp.Or(episodePMs, len(s.Scenario.Machines)) }

// Episode selects the part of the trace to play.
type Episode struct {
	Start    int // the first VM; in a fleet, the first that counts
	End      int // no VM from this one on is read; zero means the end of the trace
	Requests int // if not zero, it replaces Scenario.Requests
	PMs      int // if not zero, the number of PMs at the start
	// From, if not nil, is the state to go on from, in place of an empty cluster. The VMs between it
	// and Start are played, but not counted, and there is no other warm-up.
	From *Snapshot
}

// Episodes returns n evenly spaced episodes that stay within span, or one for each of its VMs if
// those are fewer.
func Episodes(span trace.Span, n int) []Episode {
	episodes := make([]Episode, min(n, span.Len()))
	for i := range episodes {
		episodes[i] = Episode{Start: span.Start + i*span.Len()/len(episodes), End: span.End}
	}
	return episodes
}

// WholeEpisodes returns up to n evenly spaced episodes that end within span under every policy.
// It returns none if the span has no room for one.
func (s *Simulator) WholeEpisodes(span trace.Span, n int) []Episode {
	if s.Traits.Single && s.Scenario.Requests == 0 {
		n = 1
	}
	e := s.NewEnv(nil)
	// An episode that starts later ends no sooner.
	starts := sort.Search(span.Len(), func(i int) bool {
		return !s.rules.whole(e, Episode{Start: span.Start + i, End: span.End, Requests: s.Scenario.Requests})
	})
	episodes := Episodes(trace.Span{Start: span.Start, End: span.Start + starts}, n)
	for i := range episodes {
		episodes[i].End = span.End
	}
	return episodes
}
