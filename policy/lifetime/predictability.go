package lifetime

import (
	"cmp"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Predictability says how well it can be told, at a VM's start, whether it will outlive an age.
// A score is the chance that a VM that does is ranked above one that does not: the area under the ROC
// curve, which is 0.5 for a guess and 1 for a prophet.
type Predictability struct {
	Age        trace.Time
	Share      float64 // of the VMs that outlive it
	ByFlavor   float64 // the score of the flavour's share in the training split
	ByEstimate float64 // the score of this package's estimate
}

// measuredVMs bounds the time that Measure takes.
const measuredVMs = 1_000_000

// Measure returns the predictability of an hour and of a day, as far as a trace has VMs on both sides of
// them. The estimate learns from nothing as the trace goes by. It is scored after the training split,
// on the VMs that arrive early enough for the trace to tell.
func Measure(t *trace.Trace) (all []Predictability) {
	end := min(len(t.VMs), measuredVMs)
	first, last := min(t.Splits().Train.End, end/2), t.End()
	prospects := make([]prospect, end)
	newEstimator(new(Model)).replay(t, end, func(vm int, f *forecast) { prospects[vm] = f.prospect })
	for _, age := range []trace.Time{hour, day} {
		began, outlived := make([]float32, len(t.Flavors)), make([]float32, len(t.Flavors))
		var byFlavor, byEstimate []guess
		lasting := 0
		for number, vm := range t.VMs[:end] {
			lasts := vm.Release > vm.Arrival+age
			switch {
			case vm.Arrival+age > last:
			case number < first:
				began[vm.Flavor]++
				if lasts {
					outlived[vm.Flavor]++
				}
			default:
				byFlavor = append(byFlavor, guess{outlived[vm.Flavor] / max(began[vm.Flavor], 1), lasts})
				rank := prospects[number].hours
				if age == day {
					rank = prospects[number].days
				}
				byEstimate = append(byEstimate, guess{rank, lasts})
				if lasts {
					lasting++
				}
			}
		}
		if lasting > 0 && lasting < len(byFlavor) {
			all = append(all, Predictability{age, float64(lasting) / float64(len(byFlavor)), areaUnderROC(byFlavor), areaUnderROC(byEstimate)})
		}
	}
	return all
}

type guess struct {
	rank  float32
	lasts bool
}

// areaUnderROC counts a tie as half right. It sorts the guesses, which must have both outcomes.
func areaUnderROC(guesses []guess) float64 {
	slices.SortFunc(guesses, func(a, b guess) int { return cmp.Compare(a.rank, b.rank) })
	var right, lasting, brief float64
	for len(guesses) > 0 {
		var tiedLasting, tiedBrief float64
		for rank := guesses[0].rank; len(guesses) > 0 && guesses[0].rank == rank; guesses = guesses[1:] {
			if guesses[0].lasts {
				tiedLasting++
			} else {
				tiedBrief++
			}
		}
		right += tiedLasting * (brief + tiedBrief/2)
		lasting += tiedLasting
		brief += tiedBrief
	}
	return right / lasting / brief
}
