package training

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

// Rivals is what a trained policy is shown beside: those that the config names, and whichever rule does best.
type Rivals struct {
	named, others []experiment.Named
}

// NewRivals returns the rivals of the given names, or all the rules if there are none.
func NewRivals(sim *env.Simulator, registry experiment.Registry, names []string) (Rivals, error) {
	named, err := registry.Policies(sim, names...)
	if err != nil {
		return Rivals{}, fmt.Errorf("train.compare: %w", err)
	}
	rules, err := registry.Policies(sim)
	isNamed := func(rule experiment.Named) bool {
		return slices.ContainsFunc(named, func(n experiment.Named) bool { return strings.EqualFold(n.Name, rule.Name) })
	}
	return Rivals{named, slices.DeleteFunc(rules, isNamed)}, err
}

// Compare plays every rule, and reports those that are named, the best of all, and then the trained policies.
func (r Rivals) Compare(ctx context.Context, sim *env.Simulator, suite evaluation.Suite, trained ...experiment.Named) (*evaluation.Report, error) {
	report, err := evaluation.Compare(ctx, sim, suite, slices.Concat(r.named, r.others, trained)...)
	if err != nil {
		return nil, err
	}
	others, rules := len(r.named), len(r.named)+len(r.others)
	shown := slices.Clone(report.Results[:others])
	if best := report.Best(evaluation.IsRule); best >= others && best < rules {
		shown = append(shown, report.Results[best])
	}
	report.Results = append(shown, report.Results[rules:]...)
	return report, nil
}
