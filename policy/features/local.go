package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// Local describes features that depend only on one PM, the request, and figures of the cluster that
// change about once an hour. They mean the same on a cluster of any size, and a PM's score can be kept
// until that PM changes.
type Local struct {
	// Fleet selects the features for keeping few PMs on, and not those for filling a fixed cluster.
	// They read Lifetimes, which a policy file stores beside the network.
	Fleet     bool            `json:"fleet,omitempty"`
	Lifetimes *lifetime.Model `json:"-"`
	// Main is the resource that runs out first.
	Main int `json:"main"`
	// Appetites says, for each other resource that is asked for, how much of it goes with the main one.
	Appetites []Appetite `json:"appetites,omitempty"`
	// Leftovers holds estimates of how much of a GPU card will stay unused, by the thousandths that are free.
	Leftovers [][]float32 `json:"leftovers,omitempty"`
	// Gangs lists the numbers of whole cards, above one, that requests ask for.
	Gangs []int `json:"gangs,omitempty"`
	// Wanted is the demand that accepts only some labels.
	Wanted []Wanted `json:"wanted,omitempty"`
	// Limits says that some requests have a limit on their group.
	Limits bool `json:"limits,omitempty"`
	// Without names the Families that are left out.
	Without []string `json:"without,omitempty"`
}

// Appetite holds amounts of a resource for each unit of the main one, both in nodes.
type Appetite struct {
	Resource int `json:"resource"`
	// Low, Middle and High are quantiles of the demand, and Even is what the PMs have.
	Low    float64 `json:"low"`
	Middle float64 `json:"middle"`
	High   float64 `json:"high"`
	Even   float64 `json:"even"`
}

// Wanted is the share of the demand for the main resource that accepts some labels and no others.
type Wanted struct {
	Accepts trace.Labels `json:"accepts"`
	Share   float64      `json:"share"`
}

const (
	// CardSteps is the number of parts into which Local.Leftovers divides a card.
	CardSteps = 1000

	maxLeftovers = 8
	maxWanted    = 256
)

// NewLocalSpec returns the spec of local features for sim, without some of the Families.
// In a fleet it learns about lifetimes from the training split.
func NewLocalSpec(sim *env.Simulator, without []string) Spec {
	s := NewSpec(sim, false, false, 0)
	s.Typical, s.Positions = trace.Vector{}, false
	mix := requestMix{sim.CommonRequests(math.MaxInt), sim.Pooled(len(sim.Scenario.Machines)), s.Scale}
	l := &Local{Fleet: sim.Scenario.Release, Main: mix.tightest(), Without: without}
	if sim.Traits.Shuffled && mix.demand(trace.GPU) > 0 {
		l.Main = trace.GPU
	}
	for _, r := range s.Resources {
		if r != l.Main && mix.demand(r) > 0 {
			l.Appetites = append(l.Appetites, mix.appetite(r, l.Main))
		}
	}
	l.Leftovers, l.Gangs, l.Wanted = mix.leftovers(), mix.gangs(), mix.wanted(l.Main)
	l.Limits = slices.ContainsFunc(mix.requests, func(f env.Flavor) bool { return f.Terms.Limit > 0 })
	if l.Fleet {
		l.Lifetimes = lifetime.Fit(sim.Trace, sim.Known().End)
		s.Probes = mainProbes(sim.CommonFlavors(math.MaxInt), s.Scale)
	}
	s.Local = l
	return s
}

func (l *Local) validate(s *Spec) error {
	switch {
	case s.Flat || s.Afterstate:
		return errors.New("local features are for a shared network that scores actions")
	case !slices.Contains(s.Resources, l.Main):
		return errors.New("the main resource is not among the resources")
	case l.Fleet != (l.Lifetimes != nil):
		return errors.New("a fleet's features, and no others, come with a model of lifetimes")
	case len(l.Wanted) > maxWanted || len(l.Leftovers) > maxLeftovers:
		return errors.New("there are too many sets of labels or tables of leftovers")
	case slices.ContainsFunc(l.Leftovers, func(table []float32) bool { return len(table) != CardSteps+1 }):
		return fmt.Errorf("a table of leftovers has %d entries", CardSteps+1)
	}
	return CheckFamilies(l.Without)
}

// CheckFamilies reports a name that is not one of the Families.
func CheckFamilies(names []string) error {
	for _, name := range names {
		if !slices.Contains(Families(), name) {
			return fmt.Errorf("%q is not a family of features: choose from %s", name, strings.Join(Families(), ", "))
		}
	}
	return nil
}

// LocalInputs returns the raw inputs of local features, in the order in which an Encoder writes them.
func (s *Spec) LocalInputs() (ofChoice, ofRequest []Node) {
	for _, r := range s.Resources {
		ofChoice = append(ofChoice, Node{Kind: OwnFree, Resource: r}, Node{Kind: SiblingFree, Resource: r}, Node{Kind: Capacity, Resource: r})
		ofRequest = append(ofRequest, Node{Kind: Need, Resource: r})
	}
	ofRequest = append(ofRequest, Node{Kind: Split})
	if s.Local.Fleet {
		for h := range lifetime.Horizons {
			ofChoice = append(ofChoice, Node{Kind: StayingVMs, Slot: h}, Node{Kind: StayingCores, Slot: h})
			ofRequest = append(ofRequest, Node{Kind: Lasts, Slot: h})
		}
		ofChoice = append(ofChoice, Node{Kind: Index}, Node{Kind: Mates}, Node{Kind: Kin})
		for _, r := range s.Resources {
			ofRequest = append(ofRequest, Node{Kind: Busy, Resource: r}, Node{Kind: Ebb, Resource: r})
		}
		ofRequest = append(ofRequest, Node{Kind: Shelter}, Node{Kind: PMsOn})
	}
	if s.Local.Limits {
		ofChoice = append(ofChoice, Node{Kind: Crowding})
	}
	if len(s.Local.Wanted) > 0 {
		ofChoice = append(ofChoice, Node{Kind: Contention})
	}
	if s.Local.hasCards() {
		ofChoice = append(ofChoice, Node{Kind: WholeCards}, Node{Kind: CardFree})
	}
	for table := range s.Local.Leftovers {
		ofChoice = append(ofChoice, Node{Kind: LeftoverChange, Slot: table})
	}
	return ofChoice, ofRequest
}

func (s *Schema) compileLocal() error {
	ofChoice, ofRequest := s.LocalInputs()
	s.nodeWidth, s.decisionWidth = len(ofChoice), len(ofRequest)
	rows := map[Node]int{}
	for i, input := range slices.Concat(ofChoice, ofRequest) {
		rows[input] = s.Width + i
	}
	if slices.ContainsFunc(s.Graph.Nodes, func(n Node) bool { return n.Kind == Total }) {
		return errors.New("a local feature cannot add up all the PMs")
	}
	if err := s.Graph.validate(rows, s.Width+s.nodeWidth, false); err != nil {
		return err
	}
	s.features = compile(s.Graph, s.Graph.Outputs, 1, rows, s.Width+len(rows))
	return nil
}

func (l *Local) hasCards() bool { return len(l.Leftovers) > 0 || len(l.Gangs) > 0 }

// mainProbes returns the flavours that make up most of the demand, and the one that is likeliest to find
// no room, with the likelier ones first.
func mainProbes(flavors []env.Flavor, node trace.Vector) (probes []Probe) {
	const common = 4
	bulk := func(f env.Flavor) float64 { return env.Bulk(f.Size, node) }
	byDemand := func(a, b env.Flavor) int { return cmp.Compare(b.Share*bulk(b), a.Share*bulk(a)) }
	byRisk := func(a, b env.Flavor) int { return cmp.Compare(b.Share*bulk(b)*bulk(b), a.Share*bulk(a)*bulk(a)) }
	flavors = slices.DeleteFunc(flavors, func(f env.Flavor) bool { return bulk(f) == 0 })
	slices.SortStableFunc(flavors, byDemand)
	chosen := slices.Clone(flavors[:min(common, len(flavors))])
	if len(flavors) > common {
		if riskiest := slices.MinFunc(flavors[common:], byRisk); byRisk(riskiest, slices.MinFunc(chosen, byRisk)) < 0 {
			chosen = append(chosen, riskiest)
		}
	}
	slices.SortStableFunc(chosen, byRisk)
	for _, f := range chosen {
		probes = append(probes, Probe{f.PerNode, f.Split})
	}
	return probes
}
