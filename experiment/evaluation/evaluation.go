// Package evaluation plays policies on the same episodes and compares them with best-fit and the bound.
package evaluation

import (
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
)

// Baseline is the heuristic that every policy is paired with.
const Baseline = "best-fit"

// Result is a policy's outcome in each episode.
type Result struct {
	Name     string
	Outcomes []env.Outcome
}

// Report holds the results of policies on one suite.
type Report struct {
	Sim      *env.Simulator
	Suite    Suite
	Results  []Result
	Baseline []env.Outcome // best-fit's, whether or not it is among the results
}

// Compare plays each policy on the suite.
func Compare(sim *env.Simulator, suite Suite, policies ...experiment.Named) (*Report, error) {
	baseline, err := sim.Run(baselines.BestFit, suite.Episodes)
	if err != nil {
		return nil, err
	}
	// An outcome's episode has its length worked out, which spares the other policies that.
	suite.Episodes = slices.Clone(suite.Episodes)
	for i := range baseline {
		suite.Episodes[i] = baseline[i].Episode
	}
	r := &Report{Sim: sim, Suite: suite, Baseline: baseline}
	for _, p := range policies {
		outcomes := baseline
		if p.Name != Baseline {
			if outcomes, err = sim.Run(p.Policy, suite.Episodes); err != nil {
				return nil, fmt.Errorf("%s: %w", p.Name, err)
			}
		}
		r.Results = append(r.Results, Result{p.Name, outcomes})
	}
	return r, nil
}

// Title names the scenario, the trace and the episodes.
func (r *Report) Title() string {
	return fmt.Sprintf("%s, %s of %s", Setting(r.Sim), counted(len(r.Suite.Episodes), "episode"), r.Suite.Source)
}

// Caveats tells how many episodes did not end in the usual way.
func (r *Report) Caveats() (notes []string) {
	for _, kind := range []struct {
		is   func(*env.Outcome) bool
		note string
	}{
		{truncated, "Truncated by the end of the split or the trace"},
		{oversized, "Ended by a VM too large for every empty PM"},
		{blocked, "Blocked by a queue that no release frees"},
	} {
		var counts []int
		for _, result := range r.Results {
			counts = append(counts, count(result.Outcomes, kind.is))
		}
		if slices.ContainsFunc(counts, func(n int) bool { return n > 0 }) {
			episodes := counted(slices.Max(counts), "episode")
			if least := slices.Min(counts); least < slices.Max(counts) {
				episodes = fmt.Sprintf("%d to %s, by policy", least, episodes)
			}
			notes = append(notes, kind.note+": "+episodes+".")
		}
	}
	grew := func(o *env.Outcome) bool { return o.PMs > len(r.Sim.Scenario.Machines) }
	if s := &r.Sim.Scenario; s.Overflow == env.Expand && !s.SaveEnergy && count(r.Baseline, grew) == 0 {
		notes = append(notes, "The cluster never grew under best-fit, so placement cannot matter; use fewer PMs, or raise env_args.requests or trace.load.")
	}
	return notes
}
