package evaluation

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/policy"
)

// Title names the scenario, the trace and the episodes.
func (r *Report) Title() string {
	episodes := counted(len(r.Suite.Episodes), "episode")
	if r.Sim.Traits.Continuous && len(r.Baseline) == 1 {
		episodes = fmt.Sprintf("the %s-hour window", chart.Short(r.Baseline[0].Hours, 3))
	}
	return fmt.Sprintf("%s, %s of %s", Setting(r.Sim), episodes, r.Suite.Source)
}

// Warnings returns all that a reader of saved results must know: the notes on the input, and the Caveats.
func (r *Report) Warnings() []string { return append(r.Sim.Notes(), r.Caveats()...) }

// AddWarnings adds warnings to the notes of a table, and as a last column for CSV, which has no notes.
func AddWarnings(t *table.Table, warnings []string) {
	t.Notes, t.Columns = append(t.Notes, warnings...), append(t.Columns, table.Column{Key: "warnings"})
	for i := range t.Rows {
		t.Rows[i] = append(t.Rows[i], strings.Join(warnings, "; "))
	}
}

// Caveats tells what limits the meaning of the episodes.
func (r *Report) Caveats() (notes []string) {
	if r.Suite.Dropped > 0 {
		notes = append(notes, fmt.Sprintf("Left out of the means, since the trace ends before they do: %s.", counted(r.Suite.Dropped, "episode")))
	}
	if count(r.Baseline, truncated) > 0 {
		notes = append(notes, "The trace ends before any episode does, so these are figures of episodes that were cut off.")
	}
	var blockages []int
	for _, result := range r.Results {
		blockages = append(blockages, count(result.Outcomes, blocked))
	}
	if slices.ContainsFunc(blockages, func(n int) bool { return n > 0 }) {
		episodes := counted(slices.Max(blockages), "episode")
		if least := slices.Min(blockages); least < slices.Max(blockages) {
			episodes = fmt.Sprintf("%d to %s, by policy", least, episodes)
		}
		notes = append(notes, "Blocked by a queue that no release frees: "+episodes+".")
	}
	if caveat := r.Sim.Traits.Caveat; caveat != nil && len(r.Baseline) > 0 {
		notes = append(notes, caveat(r.Baseline))
	}
	notes = append(notes, r.Suite.Note, r.seenInTraining())
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// seenInTraining warns of episodes that start where a policy has learned, or has been picked.
func (r *Report) seenInTraining() string {
	t, splits := r.Sim.Trace, r.Sim.Trace.Splits()
	training := count(r.Baseline, func(o *env.Outcome) bool { return o.Episode.Start < splits.Train.End })
	validation := count(r.Baseline, func(o *env.Outcome) bool { return o.Episode.Start < splits.Test.Start }) - training
	var names []string
	certain := true
	for _, result := range r.Results {
		if p, trained := result.Policy.(*policy.Policy); trained && p.Info.Synthetic == t.Synthetic {
			names, certain = append(names, result.Name), certain && p.Info.Trace == t.Name
		}
	}
	if !r.Suite.Chosen || r.Sim.Traits.Shuffled || len(names) == 0 || training+validation == 0 {
		return ""
	}
	flatters := "That flatters " + strings.Join(names, ", ")
	if !certain {
		flatters += ", if trained on this trace under another name"
	}
	return fmt.Sprintf("Of the episodes, %d start in the training split (before VM %d) and %d in the validation split (before VM %d). %s.",
		training, splits.Train.End, validation, splits.Test.Start, flatters)
}

// IsRule reports whether a result is not that of a trained policy.
func IsRule(r Result) bool {
	_, trained := r.Policy.(*policy.Policy)
	return !trained
}

// Verdict says in a plain sentence whether one result beats a rule's, by how much, and how surely.
func (r *Report) Verdict(result, rule Result) string {
	m, difference := MeasureOf(&r.Sim.Scenario), r.Difference(result.Outcomes, rule.Outcomes)
	own, other := m.Score(result.Outcomes), m.Score(rule.Outcomes)
	against := fmt.Sprintf("the best rule, %s (%s: %s against %s)", rule.Name, m, m.Format(own), m.Format(other))
	side, claim := "behind", "loses to"
	if m.Better(own, other) {
		side, claim = "ahead of", "beats"
	} else if !m.Better(other, own) {
		return fmt.Sprintf("%s ties with %s.", result.Name, against)
	}
	gap, low, high := difference.Value, difference.Low, difference.High
	if gap < 0 {
		gap, low, high = -gap, -high, -low
	}
	interval := fmt.Sprintf("the 95%% interval runs from %s to %s", m.Format(low), m.Format(high))
	switch {
	case math.IsNaN(low):
		return fmt.Sprintf("%s is %s %s %s, but the trace is too short to tell whether that is chance.", result.Name, m.Format(gap), side, against)
	case low > 0:
		return fmt.Sprintf("%s %s %s by %s; %s.", result.Name, claim, against, m.Format(gap), interval)
	}
	return fmt.Sprintf("%s is %s %s %s, which may be chance: %s.", result.Name, m.Format(gap), side, against, interval)
}
