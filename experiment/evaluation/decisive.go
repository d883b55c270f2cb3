package evaluation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
)

// Decisive returns a sentence that names the VMs behind half of a policy's loss, if they are few, and
// "" otherwise. Many episodes can meet one VM, so a score may rest on far less than their number suggests.
// It takes a list of outcomes for each training seed.
func (r *Report) Decisive(name string, seeds ...[]env.Outcome) string {
	const few, leastEpisodes = 8, 50
	if len(r.Baseline) < leastEpisodes || r.Sim.Traits.Shuffled {
		return ""
	}
	losses, total := map[int]float64{}, 0.0
	for _, outcomes := range seeds {
		for _, o := range r.untrimmed(outcomes) {
			total += r.blame(o, losses)
		}
	}
	vms := slices.SortedFunc(maps.Keys(losses), func(a, b int) int { return cmp.Or(cmp.Compare(losses[b], losses[a]), a-b) })
	var named []string
	share := 0.0
	for _, vm := range vms[:min(len(vms), few)] {
		share += losses[vm] / total
		named = append(named, fmt.Sprintf("VM %d (%s: %.0f%%)", vm, SizeLabel(r.Sim.Request(vm).Size), 100*losses[vm]/total))
		if share >= 0.5 {
			return fmt.Sprintf("A few VMs decide the result of %s, so other episodes may rank it differently: %.0f%% of what it loses comes from %s.",
				name, 100*share, strings.Join(named, ", "))
		}
	}
	return ""
}

// untrimmed returns the outcomes that the scenario's mean counts.
func (r *Report) untrimmed(outcomes []env.Outcome) []*env.Outcome {
	sorted := each(outcomes, func(o *env.Outcome) *env.Outcome { return o })
	slices.SortStableFunc(sorted, func(a, b *env.Outcome) int { return cmp.Compare(a.Value, b.Value) })
	cut := int(r.Sim.Traits.Objective.Trim * float64(len(sorted)))
	return sorted[cut : len(sorted)-cut]
}

// blame returns what an episode loses, and adds that to the losses of the VMs that caused it: the one that
// ended it, the one that held up its queue for longest, or those that were turned away. It returns 0
// where no single VM has a part in the loss, as in PM-hours.
func (r *Report) blame(o *env.Outcome, losses map[int]float64) float64 {
	switch {
	case o.Full && o.Shortfall > 0:
		losses[o.Counted.End] += o.Shortfall
		return o.Shortfall
	case o.LongestHold > 0 && o.Shortfall > 0:
		losses[o.HeldBy] += o.Shortfall
		return o.Shortfall
	case o.LostIncome == 0:
		return 0
	}
	vms := r.Sim.Trace.VMs
	for _, number := range o.Rejections {
		until := vms[o.Counted.End-1].Arrival
		if r.Sim.Scenario.Release {
			until = min(until, vms[number].Release)
		}
		price := r.Sim.Scenario.Prices.Hourly(r.Sim.Request(int(number)).Size)
		losses[int(number)] += price * (until - vms[number].Arrival).Hours() / o.RequestedIncome
	}
	return o.Value
}

// decisiveNotes returns what Decisive says of the best rule and of the best trained policy.
func (r *Report) decisiveNotes() (notes []string) {
	for _, best := range []int{r.Best(IsRule), r.Best(func(result Result) bool { return !IsRule(result) })} {
		if best >= 0 {
			notes = append(notes, r.Decisive(r.Results[best].Name, r.Results[best].Outcomes))
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}
