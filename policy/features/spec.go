package features

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// The limits of a Spec.
const (
	MaxProbes  = 16
	MaxFlatPMs = 1000
)

// Spec selects the features of a network. A policy file stores it.
type Spec struct {
	// Flat is a network that sees the whole sorted cluster, which must have PMs PMs. Otherwise one
	// network is shared by all PMs, of which there may be any number.
	Flat bool `json:"flat"`
	PMs  int  `json:"pms,omitempty"`
	// Afterstate is a network that values a cluster, so that an action scores the change in value.
	// Otherwise the network scores actions directly.
	Afterstate bool     `json:"afterstate"`
	Nodes      int      `json:"nodes"`
	Resources  []int    `json:"resources"`        // positions in a trace.Vector: CPU, memory, then any others
	Extras     []string `json:"extras,omitempty"` // the names of the resources from trace.Extra on
	// Scale is the largest node in training, which is the unit of amounts.
	Scale trace.Vector `json:"scale"`
	// Positions shows a shared network where a PM is in the cluster. Filling PMs in a steady order lets
	// the last ones drain and sleep, so it is on where energy is the objective.
	Positions bool `json:"positions,omitempty"`
	// Typical is the most common flavour, enlarged until it fills a node.
	Typical trace.Vector `json:"typical,omitzero"`
	// Probes are request sizes of which a shared network sees how many still fit.
	Probes []Probe `json:"probes,omitempty"`
	// Scarcity shows a shared network that scores actions how rare the room is that each one takes.
	Scarcity bool `json:"scarcity,omitempty"`
	// Local, if not nil, gives a shared network the local features in place of the usual ones.
	Local *Local `json:"local,omitempty"`
}

// Probe is a request size.
type Probe struct {
	PerNode trace.Vector `json:"per_node"`
	Split   bool         `json:"split"`
}

// NewSpec returns the spec of a network for sim, with up to the given number of probes.
func NewSpec(sim *env.Simulator, flat, afterstate bool, probes int) Spec {
	s := Spec{Flat: flat, Afterstate: afterstate, Nodes: sim.Scenario.Nodes, Scale: sim.Scenario.LargestNode(), Extras: sim.Trace.Extras}
	for r := range s.Scale {
		if s.Scale[r] > 0 {
			s.Resources = append(s.Resources, r)
		}
	}
	if flat {
		s.PMs = len(sim.Scenario.Machines)
		return s
	}
	s.Positions = sim.Traits.Name == "energy"
	bulk := func(f env.Flavor) float64 { return env.Bulk(f.Size, s.Scale) }
	flavors := slices.DeleteFunc(sim.CommonFlavors(len(sim.Trace.Flavors)), func(f env.Flavor) bool { return bulk(f) == 0 })
	if len(flavors) > 0 {
		for r, amount := range flavors[0].Size {
			s.Typical[r] = trace.Amount(amount.Float() / bulk(flavors[0]))
		}
	}
	// The flavours most likely to find no room are both common and large.
	weight := func(f env.Flavor) float64 { return f.Share * bulk(f) * bulk(f) }
	slices.SortStableFunc(flavors, func(a, b env.Flavor) int { return cmp.Compare(weight(b), weight(a)) })
	for _, f := range flavors[:min(probes, len(flavors))] {
		s.Probes = append(s.Probes, Probe{f.PerNode, f.Split})
	}
	return s
}

// Validate reports the first reason why no network can have this spec.
func (s *Spec) Validate() error {
	switch {
	case s.Nodes != 1 && s.Nodes != 2:
		return fmt.Errorf("a PM has 1 or 2 NUMA nodes, not %d", s.Nodes)
	case s.Flat && (s.PMs < 1 || s.PMs > MaxFlatPMs):
		return fmt.Errorf("a flat network takes 1 to %d PMs, not %d; a shared one takes any number", MaxFlatPMs, s.PMs)
	case !s.Flat && s.PMs != 0:
		return errors.New("a shared network has no set number of PMs")
	case len(s.Probes) > MaxProbes:
		return fmt.Errorf("a network has at most %d probes, not %d", MaxProbes, len(s.Probes))
	case len(s.Resources) < 2 || s.Resources[0] != trace.CPU || s.Resources[1] != trace.Mem:
		return errors.New("the resources must begin with CPU and memory")
	}
	for i, r := range s.Resources {
		if i > 0 && r <= s.Resources[i-1] || r >= trace.Resources || s.Scale[r] <= 0 {
			return fmt.Errorf("resource %d is repeated, unknown or without a scale", r)
		}
	}
	for _, p := range s.Probes {
		if p.Split && s.Nodes == 1 || !slices.ContainsFunc(s.Resources, func(r int) bool { return p.PerNode[r] > 0 }) {
			return errors.New("a probe is empty, or split on a PM with one node")
		}
	}
	if s.Local != nil {
		return s.Local.validate(s)
	}
	return nil
}

// Suits reports why a network with this spec cannot act on a cluster of pms PMs with nodes nodes each.
func (s *Spec) Suits(pms, nodes int) error {
	if nodes != s.Nodes {
		return fmt.Errorf("it was trained on PMs with %d NUMA nodes, and these have %d", s.Nodes, nodes)
	}
	if s.Flat && pms != s.PMs {
		return fmt.Errorf("its flat network was trained on %d PMs and cannot run on %d; a shared network runs on any number", s.PMs, pms)
	}
	return nil
}
