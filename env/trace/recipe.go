package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Recipe says what a synthetic trace has besides the shape of Huawei-East-1. The zero value adds nothing.
type Recipe struct {
	Groups  int  `yaml:"groups,omitempty" range:"0,1000000" doc:"The number of groups that own the synthetic VMs. Each has its own habit of lifetimes, and some have a limit."`
	Running int  `yaml:"running,omitempty" range:"0,100000000" doc:"How many of the synthetic VMs are already running at time 0."`
	Pods    bool `yaml:"pods,omitempty" doc:"Makes pods for a GPU cluster in place of VMs: shares of a card, whole cards, and the models T4, P100, V100 and A100."`
}

// Synthesize returns a made-up trace of the given length. A seed gives the same one on every platform.
func (r Recipe) Synthesize(seed uint64, vms int) *Trace {
	if r == (Recipe{}) {
		return Synthesize(seed, vms)
	}
	random := rand.New(rand.NewPCG(seed, 2))
	var requests []Request
	if r.Pods {
		requests = makePods(random, vms)
	} else {
		requests = Synthesize(seed, vms).requests()
	}
	if r.Groups > 0 {
		levelLoad(random, requests)
		assignGroups(random, requests, r.Groups)
	}
	t := New(syntheticName, append(drawRunning(random, requests, min(r.Running, vms)), requests...)[:vms])
	t.Synthetic = true
	return t
}

func (t *Trace) requests() []Request {
	requests := make([]Request, len(t.VMs))
	for i, vm := range t.VMs {
		requests[i] = Request{Size: t.Flavors[vm.Flavor], Arrival: vm.Arrival, Lifetime: Never}
		if vm.Release != Never {
			requests[i].Lifetime = vm.Release - vm.Arrival
		}
	}
	return requests
}

const day = 86400 * Second

// levelLoad gives a lifetime of days to all but a few of the batches that are never deleted. Otherwise
// they would soon fill most PMs, and it would hardly matter where the others go.
func levelLoad(random *rand.Rand, requests []Request) {
	var lifetime Time
	for i := range requests {
		if startsBatch(requests, i) {
			if lifetime = day + Time(random.IntN(4*86400))*Second; random.IntN(50) == 0 {
				lifetime = Never
			}
		}
		if requests[i].Lifetime == Never {
			requests[i].Lifetime = lifetime
		}
	}
}

// startsBatch reports whether a request is the first of a run of one size, at most 5 s apart.
func startsBatch(requests []Request, i int) bool {
	return i == 0 || requests[i].Size != requests[i-1].Size || requests[i].Arrival > requests[i-1].Arrival+5*Second
}

// habits holds the longest lifetime of each kind of group.
var habits = [...]Time{120 * Second, 1200 * Second, day / 8, day, 3 * day, Never}

// assignGroups gives each batch of requests to a group, most often to one whose habit suits the
// batch's first VM. So a group's past tells of its future, but not for certain.
func assignGroups(random *rand.Rand, requests []Request, groups int) {
	const strayPercent, limitedHabits = 12, 3
	var group string
	var limit int
	for i := range requests {
		r := &requests[i]
		if startsBatch(requests, i) {
			habit, _ := slices.BinarySearch(habits[:], r.Lifetime)
			if random.IntN(100) < strayPercent {
				habit = random.IntN(len(habits))
			}
			place := random.IntN(1 + random.IntN(max(groups/len(habits), 1))) // the first groups are the busiest
			group, limit = fmt.Sprintf("group-%d", (place*len(habits)+habit)%groups), 0
			if habit < limitedHabits && place%4 == 3 {
				limit = 1 + place%3*2
			}
		}
		r.Terms.Group, r.Terms.Limit = group, limit
	}
}

// drawRunning returns n requests at time 0. Each is a copy of one that is drawn by its lifetime, up
// to a month, since those are the VMs that one finds running, and has lived some of it already.
func drawRunning(random *rand.Rand, requests []Request, n int) []Request {
	ends, total := make([]int64, len(requests)), int64(0)
	for i, r := range requests {
		total += int64(min(r.Lifetime, 30*day)/Second) + 1
		ends[i] = total
	}
	running := make([]Request, n)
	for i := range running {
		drawn, _ := slices.BinarySearch(ends, random.Int64N(total)+1)
		r := requests[drawn]
		if r.Arrival = 0; r.Lifetime != Never {
			r.Lifetime = Time(1+random.Int64N(int64(r.Lifetime/Second)+1)) * Second
		}
		running[i] = r
	}
	return running
}

// podShapes follows the mix in Alibaba's cluster-trace-gpu-v2023 (Weng et al., USENIX ATC 2023): about
// half of the pods take one card, 38% share one, 13% take none and 1% take several.
var podShapes = []struct {
	cpu, mem, gpu float64
	pods          int // in 1,000
}{
	{12, 56, 0, 60}, {32, 48, 0, 35}, {8, 30, 0, 35},
	{4, 16, 0.15, 15}, {4, 30, 0.25, 25}, {4, 22, 0.3, 50}, {8, 30, 0.45, 60}, {12, 46, 0.45, 50}, {6, 12, 0.6, 20}, {12, 46, 0.65, 30}, {3, 6, 0.8, 130},
	{3, 6, 1, 60}, {8, 16, 1, 60}, {11, 48, 1, 220}, {16, 56, 1, 90}, {18, 64, 1, 48},
	{24, 96, 2, 4}, {32, 128, 4, 3}, {88, 320, 8, 5},
}

// podModels holds equally likely sets of GPU models that a pod of at most one card accepts.
var podModels = [16]Labels{"T4", "T4", "P100|V100", "A100|V100"}

var podLifetimes = quantiles{5, 60, 200, 700, 2500, 10e3, 80e3, 400e3, 3000e3}

func makePods(random *rand.Rand, n int) []Request {
	pods, now := make([]Request, n), Time(0)
	for i := range pods {
		pick, s := random.IntN(1000), 0
		for ; pick >= podShapes[s].pods; s++ {
			pick -= podShapes[s].pods
		}
		shape := podShapes[s]
		now += Time(random.IntN(120)) * Second
		pods[i] = Request{Size: Size(shape.cpu, shape.mem), Arrival: now, Lifetime: Time(podLifetimes.at(random.IntN(ranks))) * Second}
		if pods[i].Size[GPU] = Amount(shape.gpu); shape.gpu > 0 && shape.gpu <= 1 {
			pods[i].Terms.Accepts = podModels[random.IntN(len(podModels))]
		}
	}
	return pods
}
