package trace

import (
	"math"
	"math/rand/v2"
)

// SyntheticVMs is the usual length of a synthetic trace: about a month of requests.
const SyntheticVMs = 125_000

const syntheticName = "synthetic"

// Synthesize returns a made-up trace of the given length with the shape of Huawei-East-1.
//
// Each flavour has a source of single requests and a source of batches. Their rates wander, slowly
// and quickly, and follow the time of day. The VMs of a batch tend to live equally long.
//
// A seed gives the same trace on every platform: besides integers, only products, quotients and
// square roots are used, which IEEE 754 fixes and compilers do not fuse.
func Synthesize(seed uint64, vms int) *Trace {
	g := newGenerator(seed)
	t := &Trace{Name: syntheticName, Synthetic: true, VMs: make([]VM, 0, vms)}
	for _, shape := range flavorShapes {
		t.Flavors = append(t.Flavors, Size(shape.cpu, shape.mem))
	}
	for len(t.VMs) < vms {
		t.VMs = g.appendBatch(t.VMs, g.nextSource())
	}
	t.orderReleases()
	t.numberFlavors()
	return t
}

// ranks is the resolution of a rank in a distribution.
const ranks = 1000 << rankBits

const rankBits = 8

// source emits one flavour's single requests, or its batches.
type source struct {
	flavor     int32
	batch      int // mean size
	lifetimes  *quantiles
	usual      int // rate
	slow, fast int // from slowRates and fastRates
	rank       int // of the last batch's lifetime
}

func (s *source) rate() int { return s.usual * s.slow * s.fast }

type generator struct {
	*rand.Rand
	sources      []source
	usual, total int // the sources' rates, summed
	pace         int // from paces
	now          Time
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), pace: 10}
	for f := range flavorShapes {
		shape := &flavorShapes[f]
		g.sources = append(g.sources,
			source{flavor: int32(f), batch: 1, lifetimes: &shape.alone, usual: shape.vms * (100 - shape.batched)},
			source{flavor: int32(f), batch: shape.batch, lifetimes: &shape.together, usual: shape.vms * shape.batched / shape.batch})
	}
	for i := range g.sources {
		s := &g.sources[i]
		s.slow, s.fast, s.rank = 4, 4, g.IntN(ranks)
		g.total += s.rate()
	}
	g.usual = g.total
	return g
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// nextSource lets one source's rate wander, moves to the time of the next batch, and picks its source.
func (g *generator) nextSource() *source {
	s := &g.sources[g.IntN(len(g.sources))]
	g.total -= s.rate()
	if g.chance(6) {
		s.slow = slowRates[g.IntN(len(slowRates))]
	}
	if g.chance(50) {
		s.fast = fastRates[g.IntN(len(fastRates))]
	}
	g.total += s.rate()
	if g.IntN(150) == 0 {
		g.pace = paces[g.IntN(len(paces))]
	}

	// A busy source takes a larger share of the batches, and only in part makes them more frequent.
	slowdown := math.Sqrt(float64(g.usual)/float64(g.total)) * float64(g.pace) / float64(hourlyRates[g.now/(3600*Second)%24])
	g.now += Time(pauses.at(g.IntN(ranks))*slowdown) * Second
	pick := g.IntN(g.total)
	for i := 0; ; i++ {
		if pick -= g.sources[i].rate(); pick < 0 {
			return &g.sources[i]
		}
	}
}

// appendBatch appends the next batch of s, as far as vms has room.
func (g *generator) appendBatch(vms []VM, s *source) []VM {
	if g.chance(70) {
		s.rank = g.IntN(ranks)
	}
	never := g.IntN(1000) < flavorShapes[s.flavor].never
	rank := s.rank
	for n := 1; len(vms) < cap(vms); n++ {
		vm := VM{Arrival: g.now, Release: Never, Flavor: s.flavor}
		if !never {
			vm.Release = g.now + Time(s.lifetimes.at(rank)*float64(990+g.IntN(30))/1000)*Second
		}
		vms = append(vms, vm)
		if s.batch == 1 || n > 1 && g.IntN(s.batch-1) == 0 {
			break
		}
		if g.chance(17) {
			g.now += Time(max(1, g.IntN(8)-2)) * Second
		}
		if g.chance(45) {
			rank = g.near(s.rank)
		}
	}
	return vms
}

// near returns a rank close to the given one. Mirroring at the ends keeps ranks uniform.
func (g *generator) near(rank int) int {
	const reach = ranks / 3
	rank += g.IntN(2*reach+1) - reach
	return min(max(rank, -1-rank), 2*ranks-1-rank)
}

// at returns the value at a rank below ranks, interpolating geometrically by bisection.
func (q *quantiles) at(rank int) float64 {
	i := 1
	for rank >= quantileRanks[i]<<rankBits {
		i++
	}
	position := (rank - quantileRanks[i-1]<<rankBits) / (quantileRanks[i] - quantileRanks[i-1])
	value, ratio := q[i-1], q[i]/q[i-1]
	for bit := rankBits - 1; bit >= 0; bit-- {
		ratio = math.Sqrt(ratio)
		value *= [2]float64{1, ratio}[position>>bit&1]
	}
	return value
}
