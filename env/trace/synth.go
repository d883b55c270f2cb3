package trace

import "math/rand/v2"

// SyntheticVMs is the usual length of a synthetic trace: about a month of requests.
const SyntheticVMs = 125_000

const syntheticName = "synthetic"

// Synthesize returns a made-up trace of the given length with the shape of Huawei-East-1.
func Synthesize(seed uint64, vms int) *Trace {
	shape := []struct{ cpu, mem, share, median float64 }{
		{1, 1, .220, 216}, {1, 2, .438, 4969}, {1, 4, .027, 60}, {2, 4, .134, 1231}, {2, 8, .019, 59}, {4, 8, .091, 773},
		{4, 16, .017, 376}, {8, 16, .027, 58}, {8, 32, .010, 58}, {12, 24, .005, 33}, {16, 32, .009, 59}, {32, 64, .0015, 1010}, {64, 128, .002, 40406},
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	requests := make([]Request, vms)
	now, f := Time(0), 0
	for i := range requests {
		if rng.Float64() > .45 {
			now += Time(1+41*rng.ExpFloat64()) * Second
			u := rng.Float64()
			for f = 0; f < len(shape)-1 && u > shape[f].share; f++ {
				u -= shape[f].share
			}
		}
		requests[i] = Request{Size(shape[f].cpu, shape[f].mem), now, Time(shape[f].median*rng.ExpFloat64()/max(rng.ExpFloat64(), 1e-3)) * Second}
	}
	t := New(syntheticName, requests)
	t.Synthetic = true
	return t
}
