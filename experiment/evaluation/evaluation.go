// Package evaluation plays policies on the same episodes and compares them with best-fit and the bound.
package evaluation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

// Baseline is the heuristic that every policy is paired with, unless a Report names another.
const Baseline = "best-fit"

// Result is a policy's outcome in each episode.
type Result struct {
	experiment.Named
	Outcomes []env.Outcome
}

// Report holds the results of policies on one suite. If some episodes are whole, it leaves out those
// that the end of the trace cuts off, so that no mean mixes the two.
type Report struct {
	Sim      *env.Simulator
	Suite    Suite
	Results  []Result
	Baseline []env.Outcome // best-fit's, whether or not it is among the results
	Against  *Result       // if not nil, people see differences from this, in place of those from best-fit

	played []Result // with the episodes that are left out
}

// Compare plays each policy on the suite. It shows its progress where ctx says, and stops when ctx does.
func Compare(ctx context.Context, sim *env.Simulator, suite Suite, policies ...experiment.Named) (*Report, error) {
	results := make([]Result, len(policies))
	for i, p := range policies {
		results[i].Named = p
	}
	baseline := slices.IndexFunc(policies, func(p experiment.Named) bool { return p.Name == Baseline })
	if baseline < 0 {
		baseline = len(results)
		results = append(results, Result{Name: Baseline, Policy: baselines.BestFit})
	}
	if err := play(ctx, sim, suite.Episodes, results, baseline); err != nil {
		return nil, err
	}
	r := &Report{Sim: sim, Suite: suite, played: results[:len(policies)]}
	kept, err := r.keep(results[baseline].Outcomes)
	if err != nil {
		return nil, err
	}
	r.Baseline = pick(results[baseline].Outcomes, kept)
	r.Suite.Episodes = each(r.Baseline, episodeOf)
	for _, result := range r.played {
		r.Results = append(r.Results, Result{result.Named, pick(result.Outcomes, kept)})
	}
	return r, nil
}

// CompareAgainst is Compare, with Report.Against set to the policy that baseline names, unless that is "".
// If it is not among the policies, it comes from the registry and follows them.
func CompareAgainst(ctx context.Context, sim *env.Simulator, suite Suite, registry experiment.Registry, baseline string, policies ...experiment.Named) (*Report, error) {
	if baseline == "" {
		return Compare(ctx, sim, suite, policies...)
	}
	at := slices.IndexFunc(policies, func(p experiment.Named) bool { return filepath.Clean(p.Name) == filepath.Clean(baseline) })
	if at < 0 {
		added, err := registry.Policies(sim, baseline)
		if err != nil {
			return nil, fmt.Errorf("the baseline: %w", err)
		}
		at, policies = len(policies), slices.Concat(policies, added)
	}
	r, err := Compare(ctx, sim, suite, policies...)
	if err == nil {
		r.Against = &r.Results[at]
	}
	return r, err
}

// Play returns one policy's outcomes, with progress and stopping as in Compare.
func Play(ctx context.Context, sim *env.Simulator, episodes []env.Episode, policy experiment.Named) ([]env.Outcome, error) {
	results := []Result{{Named: policy}}
	err := play(ctx, sim, episodes, results, 0)
	return results[0].Outcomes, err
}

// play fills in the outcomes of each result.
func play(ctx context.Context, sim *env.Simulator, episodes []env.Episode, results []Result, first int) error {
	text := "playing " + results[0].Name
	if len(results) > 1 {
		text = fmt.Sprintf("playing %d policies", len(results))
	}
	bar := progress.Start(ctx, text+" on "+counted(len(episodes), "episode"), float64(len(episodes)*len(results)))
	defer bar.Close()
	report := func(episodes float64) error {
		bar.Add(episodes)
		return ctx.Err()
	}
	errs := make([]error, len(results))
	run := func(i int) {
		if results[i].Outcomes != nil {
			return
		}
		if results[i].Outcomes, errs[i] = sim.RunReporting(results[i].Policy, episodes, report); errs[i] != nil {
			errs[i] = fmt.Errorf("%s: %w", results[i].Name, errs[i])
		}
	}
	// Where episodes alone keep the cores busy, one policy works out their lengths and bounds for all.
	if len(episodes) > 1 {
		if run(first); errs[first] != nil {
			return errs[first]
		}
		episodes = each(results[first].Outcomes, episodeOf)
	}
	parallel.For(len(results), run)
	return cmp.Or(errs...)
}

// keep returns the positions of the episodes that count: the whole ones, or else all that have a request.
// Which those are does not depend on the policy.
func (r *Report) keep(outcomes []env.Outcome) ([]int, error) {
	var whole, cut []int
	for i, o := range outcomes {
		if !o.Truncated {
			whole = append(whole, i)
		} else if o.Allocations+o.Rejected > 0 {
			cut = append(cut, i)
		}
	}
	if len(whole) == 0 {
		whole = cut
	}
	if len(whole) == 0 && len(outcomes) > 0 {
		return nil, errors.New("no episode has a request to count before the trace ends; start earlier, or lower env_args.warmup")
	}
	r.Suite.Dropped += len(outcomes) - len(whole)
	return whole, nil
}

func episodeOf(o *env.Outcome) env.Episode { return o.Episode }

func pick(outcomes []env.Outcome, positions []int) []env.Outcome {
	if len(positions) == len(outcomes) {
		return outcomes
	}
	picked := make([]env.Outcome, len(positions))
	for i, position := range positions {
		picked[i] = outcomes[position]
	}
	return picked
}

// Best returns the position of the result with the best score, the first of several, among those that
// pass a test. It returns -1 if none does.
func (r *Report) Best(among func(Result) bool) int {
	m, best := MeasureOf(&r.Sim.Scenario), -1
	for i, result := range r.Results {
		if among(result) && (best < 0 || m.Better(m.Score(result.Outcomes), m.Score(r.Results[best].Outcomes))) {
			best = i
		}
	}
	return best
}
