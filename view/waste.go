package view

import (
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/experiment/waste"
)

const (
	wasteSamples = 240 // in a window
	wasteCauses  = 3   // listed for each kind
)

// wastePlot is a fleet's bound, and the PMs that it has on beyond that.
type wastePlot struct {
	Fewest packed `json:"fewest"` // the bound at each step

	// At some steps, about evenly spaced in time.
	Steps    []int     `json:"steps"`
	Stranded []float32 `json:"stranded"`
	Pinned   []float32 `json:"pinned"`

	// Averaged over the window, as advise reports them.
	MeanStranded float64 `json:"meanStranded"`
	MeanPinned   float64 `json:"meanPinned"`
	StrandedFor  []cause `json:"strandedFor"`
	PinnedBy     []cause `json:"pinnedBy"`
}

type cause struct {
	Size string  `json:"size"`
	PMs  float64 `json:"pms"`
}

type wasteSampler struct {
	sim           *env.Simulator
	meter         *waste.Meter
	due, interval trace.Time
	fewest        []int
	samples       wastePlot
}

func newWasteSampler(sim *env.Simulator, from, to trace.Time) *wasteSampler {
	return &wasteSampler{sim: sim, meter: waste.NewMeter(sim), due: from, interval: max((to-from)/wasteSamples, 1)}
}

// note is called right after each placement.
func (w *wasteSampler) note(c *env.Cluster, last bool) {
	if c.Now >= w.due || last {
		now, s := w.meter.Measure(c), &w.samples
		s.Steps = append(s.Steps, len(w.fewest))
		s.Stranded = append(s.Stranded, float32(now.Stranded))
		s.Pinned = append(s.Pinned, float32(now.Pinned))
		w.due = c.Now + w.interval
	}
	w.fewest = append(w.fewest, w.sim.FewestPMs(c))
}

// plot returns the samples, with the mean over the window.
func (w *wasteSampler) plot(mean waste.Waste) *wastePlot {
	p := &w.samples
	p.Fewest, p.MeanStranded, p.MeanPinned = packInts(w.fewest), mean.Stranded, mean.Pinned
	p.StrandedFor, p.PinnedBy = largestCauses(mean.StrandedFor), largestCauses(mean.PinnedBy)
	return p
}

func largestCauses(parts []waste.Part) []cause {
	causes := []cause{}
	for _, part := range parts[:min(len(parts), wasteCauses)] {
		causes = append(causes, cause{evaluation.SizeLabel(part.Size), part.PMs})
	}
	return causes
}
