package refine

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/lifetime"
)

const (
	// No run keeps more of the requests than this, so that no two are alike.
	mostKept = 0.8
	// A fleet's load swells and ebbs by up to this share, so that a policy meets both growth and decline.
	swing = 0.3
	// The share of each flavour is changed by up to this much of itself, since other days have other mixes.
	remix = 0.3
	// A batch is kept or dropped as a whole, but a long one in pieces of this many VMs.
	batchPiece = 32
	// The share of a run's time in which the fleet is still filling, and which does not count.
	filling = 0.25
	// However thin a run is, it can save the moves that empty one PM.
	fewestSavings = 30

	// The weights, beside the objective, of the PMs at the peak and of the GPUs allocated at full demand.
	peakWeight       = 0.1
	fullDemandWeight = 0.5
)

// course makes runs from the VMs that a policy may know.
type course struct {
	sim     *env.Simulator
	known   int // the number of those VMs, which are the first of the trace
	batches []trace.Span
	model   *lifetime.Model  // nil if the policy has none
	classes []lifetime.Class // the model's class of each VM at its arrival, in the trace before any thinning
}

func newCourse(sim *env.Simulator, schema *features.Schema) *course {
	c := &course{sim: sim, known: sim.Known().End, model: schema.Local.Lifetimes}
	c.batches = lifetime.Batches(sim.Trace, c.known)
	if c.model != nil {
		c.classes = c.model.Classify(sim.Trace, c.known)
	}
	return c
}

// run is an episode that several candidates play.
type run struct {
	sim     *env.Simulator
	episode env.Episode
	model   *lifetime.Model  // if not nil, it takes each VM's class from classes instead of estimating it
	classes []lifetime.Class // of the VMs that are played
}

// trial returns the run that rules are compared on: the trace as it stands, to the end of its validation
// split. The training split alone may never see the load fall. Only the later half counts, in which the
// cluster is most like the one to come.
func (c *course) trial() *run {
	end := max(c.known, c.sim.Trace.Splits().Validation.End)
	return &run{sim: c.sim, episode: episodeOf(c.sim, end, 0.5)}
}

// draw returns a run of up to about so many requests.
func (c *course) draw(random *rand.Rand, requests int) (*run, error) {
	scenario, share := c.sim.Scenario, min(mostKept, float64(requests)/float64(c.known))
	var numbers []int
	if c.sim.Traits.Shuffled {
		scenario.Layout = thinLayout(scenario.Layout, random, share)
		numbers = random.Perm(c.known)[:int(math.Ceil(share*float64(c.known)))]
		sort.Ints(numbers)
	} else {
		numbers = c.thinBatches(random, share)
	}
	if fleet, is := scenario.Rules.(env.Fleet); is { // saved credits then last as long as in the whole fleet
		fleet.Savings = max(int(share*env.MaxCredits), fewestSavings)
		scenario.Rules = fleet
	}
	t := c.sim.Trace
	var kept []trace.Request
	for _, number := range numbers {
		vm := &t.VMs[number]
		r := trace.Request{Size: t.Flavors[vm.Flavor], Terms: t.Terms[vm.Terms], Arrival: vm.Arrival, Lifetime: trace.Never}
		if vm.Release <= t.VMs[c.known-1].Arrival { // a later release would leak from the later splits
			r.Lifetime = vm.Release - vm.Arrival
		}
		kept = append(kept, r)
	}
	scenario.SkipOversized = true
	sim, err := env.NewSimulator(scenario, trace.New(t.Name, kept))
	if err != nil {
		return nil, err
	}
	r := &run{sim: sim, episode: episodeOf(sim, len(numbers), filling), model: c.model}
	if sim.Traits.Shuffled {
		r.episode.Start = random.IntN(math.MaxInt32)
	}
	for i, number := range numbers {
		if c.model != nil && sim.Plays(i) {
			r.classes = append(r.classes, c.classes[number])
		}
	}
	return r, nil
}

// episodeOf returns the episode of the VMs before end. In a fleet a share of the time, at the start, does not count.
func episodeOf(sim *env.Simulator, end int, uncounted float64) env.Episode {
	if sim.Traits.Shuffled {
		return env.Episode{End: end}
	}
	vms := sim.Trace.VMs[:end]
	warm := vms[0].Arrival + trace.Time(uncounted*float64(vms[end-1].Arrival-vms[0].Arrival))
	start := sort.Search(end, func(i int) bool { return vms[i].Arrival >= warm })
	return env.Episode{Start: start, End: end, Requests: end}
}

// thinBatches returns the numbers of about a share of the VMs, and of one at least.
func (c *course) thinBatches(random *rand.Rand, share float64) (numbers []int) {
	vms := c.sim.Trace.VMs[:c.known]
	length := float64(vms[len(vms)-1].Arrival-vms[0].Arrival) + 1
	period, phase := length*(0.7+random.Float64()), random.Float64()
	shares := map[int32]float64{} // by flavour
	for _, batch := range c.batches {
		turns := phase + float64(vms[batch.Start].Arrival-vms[0].Arrival)/period
		flavor := vms[batch.Start].Flavor
		if _, drawn := shares[flavor]; !drawn {
			shares[flavor] = share * (1 + remix*(2*random.Float64()-1))
		}
		chance := shares[flavor] * (1 + swing*math.Sin(2*math.Pi*turns))
		for from := batch.Start; from < batch.End; from += batchPiece {
			if random.Float64() >= chance && len(numbers) > 0 {
				continue
			}
			for number := from; number < min(from+batchPiece, batch.End); number++ {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// thinLayout returns about a share of the PMs of each type, and one at least.
func thinLayout(layout env.Layout, random *rand.Rand, share float64) env.Layout {
	all, seen := layout.Machines, map[env.Machine]bool{}
	layout.Machines, layout.Names = nil, nil
	for _, machine := range all {
		if random.Float64() < share || !seen[machine] {
			layout.Machines = append(layout.Machines, machine)
		}
		seen[machine] = true
	}
	return layout
}

// outcome plays the run with a policy, and counts its decisions.
func (r *run) outcome(p env.Policy) (_ env.Outcome, steps int, _ error) {
	e := r.sim.NewEnv(nil)
	o, err := e.Reset(r.episode)
	if err != nil {
		return env.Outcome{}, 0, err
	}
	if r.model != nil {
		r.model.Rehearse(o.Cluster, r.classes)
	}
	for ; !e.Done() && err == nil; steps++ {
		if err = e.LetMove(p); err == nil {
			_, err = e.Step(p.Place(o))
		}
	}
	return e.Outcome(), steps, err
}

// play returns a policy's loss, of which less is better, and the number of its decisions.
func (r *run) play(p env.Policy) (loss float64, steps int, err error) {
	outcome, steps, err := r.outcome(p)
	if err != nil {
		return 0, 0, err
	}
	if r.sim.Traits.Shuffled {
		return outcome.Shortfall + fullDemandWeight*(100-outcome.GPUsAtFullDemand), steps, nil
	}
	return outcome.Shortfall + peakWeight*float64(outcome.PMsPeak-outcome.FewestPeak), steps, nil
}
