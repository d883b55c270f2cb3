package advice

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/waste"
	"github.com/vmsched/vmsched/internal/table"
)

// leastShown is the fewest hosts that do not round to none.
const leastShown = 0.05

// Table returns a row for each option and one for the bound. Its notes give the advice in a few sentences.
func (a *Advice) Table() *table.Table {
	t := a.figures()
	t.Notes = slices.Concat([]string{a.headline()}, a.reasons(), []string{a.wasteInWords()})
	evaluation.AddWarnings(t, a.warnings())
	return t
}

// figures is Table without its notes.
func (a *Advice) figures() *table.Table {
	now := &a.options[current]
	t := &table.Table{Title: fmt.Sprintf("Hosts on in the held-out %s of %s", duration(now.outcome.Hours), a.traceName())}
	t.Rows = make([][]any, optionCount+1)
	add := func(column table.Column, bound any, of func(*option) any) {
		t.Columns = append(t.Columns, column)
		for i := range a.options {
			t.Rows[i] = append(t.Rows[i], of(&a.options[i]))
		}
		t.Rows[optionCount] = append(t.Rows[optionCount], bound)
	}
	add(table.Column{Key: "option"}, "bound", func(o *option) any { return o.key })
	add(table.Column{Key: "name", Header: "option"}, "bound", func(o *option) any { return o.name })
	add(table.Column{Key: "pms_on", Header: "on average", Digits: 1}, now.outcome.Fewest, func(o *option) any { return o.outcome.PMsOn })
	add(table.Column{Key: "pms_peak", Header: "at peak"}, now.outcome.FewestPeak, func(o *option) any { return o.outcome.PMsPeak })

	change := table.Column{Key: "vs_current", Header: "vs now", Digits: 1, Signed: true}
	if slices.ContainsFunc(a.options[tuned:], func(o option) bool { return !math.IsNaN(a.difference(&o, now).Low) }) {
		change.Header += " [95%]"
	}
	add(change, now.outcome.Fewest-now.outcome.PMsOn, func(o *option) any {
		if o == now {
			return nil
		}
		return a.difference(o, now)
	})
	if now.outcome.Cost > 0 {
		add(table.Column{Key: "cost", Header: "cost"}, nil, func(o *option) any { return o.outcome.Cost })
	}
	if a.sim.Scenario.Metered() {
		add(table.Column{Key: "kwh", Header: "kWh"}, nil, func(o *option) any { return o.outcome.KWh })
	}
	add(table.Column{Key: "moves", Header: "moves"}, nil, func(o *option) any { return o.outcome.Moves })
	add(table.Column{Key: "stranded"}, nil, func(o *option) any { return o.waste.Stranded })
	add(table.Column{Key: "pinned"}, nil, func(o *option) any { return o.waste.Pinned })
	add(table.Column{Key: "recommended"}, false, func(o *option) any { return o == &a.options[a.recommended()] })
	add(table.Column{Key: "hours"}, now.outcome.Hours, func(o *option) any { return o.outcome.Hours })
	return t
}

func (a *Advice) traceName() string {
	if a.sim.Trace.Synthetic {
		return "the synthetic trace"
	}
	return a.sim.Trace.Name
}

// headline is the recommendation in one sentence.
func (a *Advice) headline() string {
	switch chosen := a.recommended(); {
	case a.tooShort() != "":
		return "The data is too short to tell, so change nothing yet."
	case chosen == current:
		return fmt.Sprintf("Keep %s: nothing clearly beats it.", a.options[current].phrase)
	default:
		return fmt.Sprintf("Switch to %s: %s.", a.options[chosen].phrase, a.saving(chosen))
	}
}

// saving compares an option with the current one.
func (a *Advice) saving(i int) string {
	now, then := &a.options[current].outcome, &a.options[i].outcome
	saved := now.PMsOn - then.PMsOn
	return fmt.Sprintf("%s fewer hosts on average (%s%%), and %s at peak against %s now",
		hosts(saved), table.Number(100*saved/now.PMsOn, 1), count(then.PMsPeak), count(now.PMsPeak))
}

// reasons says how sure the recommendation is, and why no other option was chosen.
func (a *Advice) reasons() (sentences []string) {
	say := func(format string, values ...any) { sentences = append(sentences, fmt.Sprintf(format, values...)) }
	chosen, leader := a.recommended(), a.leader()
	if why := a.tooShort(); why != "" {
		say("%s Record for a week or more.", why)
		if leader != current {
			say("So far %s is ahead, with %s. That may be chance.", a.options[leader].phrase, a.saving(leader))
		}
		return sentences
	}
	best, now := &a.options[chosen], &a.options[current]
	if chosen != current {
		if d := a.difference(now, best); math.IsNaN(d.Low) {
			say("It is ahead in %d of %d equal parts of the held-out days. The data is too short for an interval, so the size of the saving is uncertain.",
				partsAhead(best, now), parts)
		} else {
			say("The 95%% interval of the saving runs from %s to %s hosts.", hosts(d.Low), hosts(d.High))
		}
	}
	if best.outcome.PMsPeak > now.outcome.PMsPeak {
		say("Its peak is higher, though, so it pays only if you can switch empty hosts off or give them back.")
	}
	if leader != chosen {
		say("%s needs %s fewer hosts than that on average, %s.", capitalized(a.options[leader].phrase),
			hosts(best.outcome.PMsOn-a.options[leader].outcome.PMsOn), a.whyNot(&a.options[leader], best))
	}
	if fallback := a.recommend(moving); chosen == moving && fallback == current {
		say("If you cannot move running VMs, keep %s.", now.phrase)
	} else if chosen == moving {
		say("If you cannot move running VMs, switch to %s: %s.", a.options[fallback].phrase, a.saving(fallback))
	}
	return sentences
}

// whyNot says why one option's lead over another is not clear.
func (a *Advice) whyNot(leader, other *option) string {
	d := a.difference(other, leader)
	switch {
	case d.Value < leastLead(other):
		return "which is too little to be worth the trouble"
	case math.IsNaN(d.Low):
		return fmt.Sprintf("but is ahead in only %d of %d equal parts of the held-out days, and the data is too short to tell whether that is chance", partsAhead(leader, other), parts)
	}
	return fmt.Sprintf("which may be chance: the 95%% interval runs from %s to %s", hosts(d.Low), hosts(d.High))
}

// wasteInWords says where the recommended option's waste is.
func (a *Advice) wasteInWords() string {
	o := &a.options[a.recommended()]
	if o.outcome.Shortfall < leastShown {
		return capitalized(o.phrase) + " is at the bound, so no waste is left."
	}
	mostly := func(words string, parts []waste.Part) string {
		if len(parts) == 0 || parts[0].PMs < leastShown {
			return ""
		}
		return fmt.Sprintf(", chiefly %s VMs of %s", words, evaluation.SizeLabel(parts[0].Size))
	}
	return fmt.Sprintf("Under %s, %s hosts above the bound are left. Of those, %s are stranded%s; and %s are pinned%s.", o.phrase, hosts(o.outcome.Shortfall),
		hosts(o.waste.Stranded), mostly("for", o.waste.StrandedFor), hosts(o.waste.Pinned), mostly("by", o.waste.PinnedBy))
}

// warnings lists what a reader must know about the input.
func (a *Advice) warnings() []string {
	warnings := slices.Concat(a.question.Warnings, a.sim.Notes())
	if a.sim.Trace.Synthetic {
		warnings = slices.Insert(warnings, 0, "The trace is made up, so this is an example and says nothing about your cluster.")
	}
	return warnings
}

// hostTypes describes the simulated hosts, the commonest size first.
func hostTypes(layout *env.Layout) string {
	const mostShown = 4
	counts := map[string]int{}
	var sizes []string
	for _, m := range layout.Machines {
		size := m.Capacity
		if layout.Nodes == 2 {
			size.Add(&m.Capacity)
		}
		label := evaluation.SizeLabel(size)
		if counts[label]++; counts[label] == 1 {
			sizes = append(sizes, label)
		}
	}
	slices.SortStableFunc(sizes, func(a, b string) int { return counts[b] - counts[a] })
	text := strings.Join(sizes[:min(len(sizes), mostShown)], "; ")
	if others := len(sizes) - mostShown; others > 0 {
		text += fmt.Sprintf("; and %d more", others)
	}
	if layout.Nodes == 2 {
		text += ", in two NUMA nodes"
	}
	return text
}

func hosts(x float64) string { return table.Number(x, 1) }
func count(n int) string     { return table.Number(float64(n), 0) }

func duration(hours float64) string {
	switch {
	case hours >= 48:
		return table.Number(hours/24, 1) + " days"
	case hours >= 1:
		return table.Number(hours, 1) + " hours"
	}
	return table.Number(hours*3600, 0) + " seconds"
}

// capitalized begins a sentence with a phrase, unless that is a rule's name.
func capitalized(phrase string) string {
	if rest, found := strings.CutPrefix(phrase, "the "); found {
		return "The " + rest
	}
	return phrase
}
