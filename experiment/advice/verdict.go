package advice

import (
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/table"
)

const (
	// leastHours is the shortest held-out window from which anything is recommended: one daily cycle.
	leastHours = 24
	// A lead that counts is at least this share of the hosts, and this many of them.
	leastShare, leastHosts = 0.01, 0.25
	// Where there is no interval, a lead must hold in each of this many equal parts of the window.
	parts = 8
)

// tooShort says why the data cannot tell the options apart, or returns "".
func (a *Advice) tooShort() string {
	if len(a.sim.Trace.Releases) == 0 {
		return "No VM in the trace is ever deleted, so it shows how tightly these VMs pack, and not how the cluster wears as they come and go."
	}
	if hours := a.options[current].outcome.Hours; hours < leastHours {
		return fmt.Sprintf("The held-out part of the trace lasts %s, and a recommendation needs at least a day.", duration(hours))
	}
	return ""
}

// difference returns the hosts that one option has on beyond another's, on average. Its limits may be NaN.
func (a *Advice) difference(of, from *option) table.Interval {
	report := evaluation.Report{Sim: a.sim, Baseline: []env.Outcome{from.outcome}}
	return report.Difference([]env.Outcome{of.outcome}, report.Baseline)
}

// partsAhead counts the parts of the window in which one option has fewer hosts on than another.
func partsAhead(of, other *option) (ahead int) {
	var leads [parts]float64
	for i, stretch := range of.outcome.Stretches {
		leads[i*parts/env.Stretches] += other.outcome.Stretches[i].PMsOn - stretch.PMsOn
	}
	for _, lead := range leads {
		if lead > 1e-9 {
			ahead++
		}
	}
	return ahead
}

func leastLead(over *option) float64 { return max(leastShare*over.outcome.PMsOn, leastHosts) }

// clearlyBeats reports whether one option's lead over another is large enough to matter, and steady.
func (a *Advice) clearlyBeats(winner, loser *option) bool {
	d := a.difference(winner, loser)
	if a.tooShort() != "" || -d.Value < leastLead(loser) {
		return false
	}
	if math.IsNaN(d.High) {
		return partsAhead(winner, loser) == parts
	}
	return d.High < 0
}

// recommend returns the simplest of the first n options that none of them clearly beats.
func (a *Advice) recommend(n int) int {
	options := a.options[:n]
	return slices.IndexFunc(options, func(o option) bool {
		return !slices.ContainsFunc(options, func(other option) bool { return a.clearlyBeats(&other, &o) })
	})
}

// recommended returns the option to adopt.
func (a *Advice) recommended() int { return a.recommend(optionCount) }

// leader returns the option with the fewest hosts on, the simplest of several.
func (a *Advice) leader() (best int) {
	for i := range a.options {
		if a.options[i].outcome.PMsOn < a.options[best].outcome.PMsOn-1e-9 {
			best = i
		}
	}
	return best
}
