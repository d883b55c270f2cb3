package lifetime

import (
	"math"
	"sync"

	"github.com/vmsched/vmsched/env/trace"
)

// Horizons is the number of times ahead that an Outlook covers.
const Horizons = 3

// Ahead returns those times: 2, 10 and 48 hours.
func Ahead() [Horizons]trace.Time { return [...]trace.Time{2 * hour, 10 * hour, 48 * hour} }

// Outlook holds a figure for each of the times Ahead, such as the chance that a VM is still running then.
type Outlook [Horizons]float32

// Ages are rounded down to four steps for each doubling of 1 + age/ageUnit, which a float's top bits give.
const (
	ageUnit   = 15 * minute
	ageSteps  = 48
	stepShift = 21
	firstStep = 127 << 2 // the top bits of 1.0
)

// ageStep takes an age in ageUnits. A negative one counts as zero.
func ageStep(age float32) int {
	topBits := int(int32(math.Float32bits(1+age)) >> stepShift)
	return min(max(topBits-firstStep, 0), ageSteps-1)
}

// stepProgress holds, for each step of age, the progress at that age and then at each time ahead of it.
var stepProgress = sync.OnceValue(func() *[ageSteps][1 + Horizons]progress {
	var table [ageSteps][1 + Horizons]progress
	for step := range table {
		scaled := math.Float32frombits(uint32(step+firstStep) << stepShift)
		age := trace.Time(float64(scaled-1) * float64(ageUnit))
		table[step][0] = progressAt(age)
		for h, ahead := range Ahead() {
			table[step][1+h] = progressAt(age + ahead)
		}
	}
	return &table
})

// outlooks holds the chances of a VM by its class and its step of age. It does not change once made.
type outlooks [Classes][ageSteps]Outlook

func (t *lifeTable) outlooks() *outlooks {
	o := new(outlooks)
	for class := range o {
		c := t.curve(Class(class))
		for step := range o[class] {
			at := &stepProgress()[step]
			for h := range Horizons {
				o[class][step][h] = float32(c.survival(&at[0], &at[1+h]))
			}
		}
	}
	return o
}
