package env

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Packing is the GPU benchmark of Weng et al. (USENIX ATC 2023). Nothing is released, a VM that fits
// nowhere is turned away, and policies are ranked by the share of the GPUs that ends up allocated.
type Packing struct {
	usual
	// Inflate, if not zero, makes an episode shuffle the PMs and the VMs, and append random copies of VMs
	// for as long as all ask for no more than this many times the cluster's GPUs.
	Inflate float64
}

func (p Packing) traits(*Scenario) Traits {
	allocated := Column{Name: "gpu_allocated", Label: "GPUs allocated (%)", Digits: 3, Of: func(o *Outcome) float64 { return gpuPercent(&o.Used, &o.Capacity) }}
	return Traits{
		Name: "gpu-packing", Rejects: true, Shuffled: true, Single: p.Inflate == 0,
		Objective: Objective{Column: allocated, Maximize: true, Bounded: true, scale: 1},
		Columns: []Column{
			{Name: "gpu_allocated_at_100", Label: "at 100% demand", Digits: 3, Of: func(o *Outcome) float64 { return o.GPUsAtFullDemand }},
			rejected,
		},
		Unshown: []string{"gpu_rate", income.Name},
		Note:    "At 100% demand is the same figure when the requests so far have asked for all of the cluster's GPUs.",
	}
}

func gpuPercent(amount, capacity *trace.Vector) float64 {
	return 100 * float64(amount[trace.GPU]) / float64(capacity[trace.GPU])
}

func (p Packing) validate(s *Scenario) error {
	switch {
	case s.Release:
		return errors.New("env_args.gpu_packing releases nothing, so allow_release must be false")
	case s.LargestNode()[trace.GPU] == 0:
		return errors.New("GPU packing needs PMs with GPUs")
	case !(p.Inflate >= 0):
		return errors.New("the demand cannot be inflated by a negative factor")
	}
	return nil
}

func (Packing) whole(*Env, Episode) bool { return true }

func (p Packing) stage(e *Env, episode *Episode, st *stage) {
	st.first, st.counted, st.open = 0, 0, true
	st.numbers = make([]int32, 0, len(st.vms))
	for number, vm := range st.vms {
		if !e.sim.requests[vm.Flavor].leftOut {
			st.numbers = append(st.numbers, int32(number))
		}
	}
	if p.Inflate > 0 {
		random := rand.New(rand.NewPCG(uint64(episode.Start), 1))
		st.pms = random.Perm(len(st.catalog.listed))
		st.catalog = st.catalog.reordered(st.pms)
		random.Shuffle(len(st.numbers), func(i, j int) { st.numbers[i], st.numbers[j] = st.numbers[j], st.numbers[i] })
		st.numbers = p.inflate(e.sim, st.numbers, episode.PMs, random)
	}
	st.vms, st.leftOut, st.end = make([]trace.VM, len(st.numbers)), nil, len(st.numbers)
	for i, number := range st.numbers {
		st.vms[i] = trace.VM{Release: trace.Never, Flavor: e.sim.vms[number].Flavor}
	}
}

// inflate appends random copies to a list of VMs.
func (p Packing) inflate(s *Simulator, numbers []int32, pms int, random *rand.Rand) []int32 {
	gpus := func(number int32) trace.Quantity { return s.requests[s.vms[number].Flavor].Size[trace.GPU] }
	var asked trace.Quantity
	for _, number := range numbers {
		asked += gpus(number)
	}
	target, originals := p.Inflate*float64(s.Pooled(s.pmsOf(pms))[trace.GPU]), len(numbers)
	for asked > 0 && len(numbers) < trace.MaxVMs {
		number := numbers[random.IntN(originals)]
		if asked += gpus(number); float64(asked) > target {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// reordered returns the catalog in which PM i is what PM order[i] is in c.
func (c *catalog) reordered(order []int) *catalog {
	reordered := &catalog{layout: c.layout, machines: c.machines, listed: slices.Clone(c.listed)}
	for pm, listed := range order {
		reordered.listed[pm] = c.listed[listed]
	}
	return reordered
}

func (p Packing) misfit(e *Env) bool {
	p.placed(e)
	e.reject()
	return false
}

// placed counts the demand of the current VM, whether it has been placed or not.
func (Packing) placed(e *Env) {
	if capacity := &e.cluster.total.capacity; e.askedGPUs < capacity[trace.GPU] {
		e.totals.GPUsAtFullDemand = gpuPercent(new(e.cluster.TotalUsed()), capacity)
	}
	e.askedGPUs += e.observation.Request.Size[trace.GPU]
}

// No policy allocates more GPUs than there are, or than are asked for.
func (Packing) bound(e *Env) bound {
	var asked trace.Vector
	for _, vm := range e.stage.vms[:e.stage.limit] {
		asked.Add(&e.sim.requests[vm.Flavor].Size)
	}
	return bound{value: min(gpuPercent(&asked, &e.cluster.total.capacity), 100)}
}

func (Packing) charge(t *Transition) float64 { return t.misfitNodes }

func (Packing) risk(*Env) float64 { return 0 }
