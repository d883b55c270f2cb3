package evaluation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
)

var errNoPast = errors.New("only a fleet takes a state or another past; in other scenarios an episode begins with an empty cluster")

// afterRule returns the suite in which a rule has placed all the VMs before each window.
func (s Suite) afterRule(sim *env.Simulator, rule experiment.Named) (Suite, error) {
	if !sim.Traits.Continuous {
		return s, errNoPast
	}
	s.Source, s.Episodes = fmt.Sprintf("%s, after %s", s.Source, rule.Name), slices.Clone(s.Episodes)
	var past *env.Snapshot
	for i, episode := range s.Episodes {
		if past != nil && past.VM() <= episode.Start {
			episode.From = past
		}
		var err error
		if past, err = sim.PlayUntil(rule.Policy, episode, episode.Start); err != nil {
			return s, err
		}
		s.Episodes[i] = past.Rest()
	}
	return s, nil
}

// afterState returns the suite that begins with the scenario's residents running: see env.Simulator.Inhabit.
// A window that opens before that state is shortened to begin there.
func (s Suite) afterState(sim *env.Simulator) (Suite, error) {
	if !sim.Traits.Continuous {
		return s, errNoPast
	}
	s.Source, s.Episodes = s.Source+", from the state", slices.Clone(s.Episodes)
	for i := range s.Episodes {
		episode := &s.Episodes[i]
		past, err := sim.Inhabit(sim.Scenario.Residents, episode.Start)
		if err != nil {
			return s, err
		}
		late := max(past.VM()-episode.Start, 0)
		if episode.End > 0 && past.VM() >= episode.End || episode.Requests > 0 && late >= episode.Requests {
			return s, fmt.Errorf("the state holds VM %d of the trace, which comes after the window at VM %d", past.VM()-1, episode.Start)
		}
		episode.From, episode.Start = past, episode.Start+late
		if episode.Requests > 0 {
			episode.Requests -= late
		}
	}
	return s, nil
}
