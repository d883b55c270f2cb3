package envtest

import (
	"fmt"
	"math/rand/v2"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

const rdma = trace.Extra

// RandomLayout returns mixed machines with cards, labels and an extra resource, a few of them closed.
func RandomLayout(rng *rand.Rand, pms int) env.Layout {
	l := env.Layout{Nodes: 1 + rng.IntN(2), SplitAbove: trace.Amount(float64(2 + rng.IntN(8)))}
	for range pms {
		size := trace.Size(float64(8+4*rng.IntN(2)), 16)
		size[trace.GPU], size[rdma] = trace.Amount(float64(2*rng.IntN(2))), trace.Amount(4)
		l.Machines = append(l.Machines, env.Machine{Capacity: size, Labels: []trace.Labels{"a", "b"}[rng.IntN(2)], Closed: rng.IntN(10) == 0})
	}
	first := &l.Machines[0]
	first.Capacity[trace.GPU], first.Labels, first.Closed = trace.Amount(3), "a|b", false
	return l
}

// RandomRequest returns a VM that fits some PM of every RandomLayout, now and then with a constraint.
func RandomRequest(rng *rand.Rand) (size trace.Vector, terms trace.Terms) {
	size = trace.Size(float64(1+rng.IntN(10))/2, float64(rng.IntN(12)))
	switch rng.IntN(12) {
	case 0, 1:
		size[trace.GPU] = trace.Amount([]float64{0.3, 0.6, 1, 2, 3}[rng.IntN(5)])
	case 2:
		size[rdma] = trace.Amount(3)
	case 3, 4:
		terms.Limit = 1 + rng.IntN(2)
		terms.Group = fmt.Sprint("at most ", terms.Limit)
	case 5:
		terms.Accepts, terms.Split = "b|c", trace.Splitting(rng.IntN(3))
	}
	return size, terms
}

// RandomTrace returns random requests, a given number for each PM, that crowd a RandomLayout.
func RandomTrace(rng *rand.Rand, perPM, pms int) *trace.Trace {
	requests := make([]trace.Request, perPM*pms)
	for i := range requests {
		r := &requests[i]
		r.Size, r.Terms = RandomRequest(rng)
		r.Arrival, r.Lifetime = trace.Seconds(float64(i/2)), trace.Seconds(float64(rng.IntN(8*pms)))
		if rng.IntN(15) == 0 {
			r.Lifetime = trace.Never
		}
	}
	t := trace.New("random", requests)
	t.Extras = []string{"rdma"}
	return t
}
