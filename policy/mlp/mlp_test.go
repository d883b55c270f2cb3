package mlp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/internal/kernel"
)

var shapes = [][]int{{3, 2}, {1, 1, 1}, {30, 32, 32, 1}, {7, 17, 100, 5}, {16, 64, 10}}

func randomNetwork(rng *rand.Rand, widths []int) *Network {
	n := New(widths, 1, rng)
	for i := range n.Params {
		n.Params[i] += 0.1 * float32(rng.NormFloat64())
	}
	return n
}

// randomBatch returns samples as records and as a matrix with NaN for padding.
func randomBatch(rng *rand.Rand, width, count int) ([]float32, *kernel.Matrix) {
	records, m := make([]float32, width*count), &kernel.Matrix{}
	m.Resize(width, count)
	for i := range m.Data {
		m.Data[i] = float32(math.NaN())
	}
	for i := range records {
		records[i] = float32(rng.NormFloat64())
		m.Row(i % width)[i/width] = records[i]
	}
	return records, m
}

// reference is one sample's pass in float64. It adds the gradient of
// upstream·output to gradient.
func reference(n *Network, layer int, x []float64, upstream []float32, gradient []float64) (output, delta []float64) {
	if layer == n.layers() {
		for _, u := range upstream {
			delta = append(delta, float64(u))
		}
		return x, delta
	}
	weights, bias := n.Layer(layer)
	y := make([]float64, len(bias))
	for i, w := range weights {
		y[i/len(x)] += float64(w) * x[i%len(x)]
	}
	for i := range y {
		if y[i] += float64(bias[i]); layer < n.layers()-1 {
			y[i] = max(y[i], 0)
		}
	}
	output, above := reference(n, layer+1, y, upstream, gradient[len(weights)+len(bias):])
	delta = make([]float64, len(x))
	for i, d := range above {
		gradient[len(weights)+i] += d
		for j := range x {
			gradient[i*len(x)+j] += d * x[j]
			if x[j] > 0 {
				delta[j] += d * float64(weights[i*len(x)+j])
			}
		}
	}
	return output, delta
}

func TestPassesMatchAPlainReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var scratch Scratch // shared by all shapes
	for _, widths := range shapes {
		for _, cols := range []int{150, 0, 1, 10, 64, 65} {
			n := randomNetwork(rng, widths)
			in, out := widths[0], widths[len(widths)-1]
			records, x := randomBatch(rng, in, cols)
			upstreams, upstream := randomBatch(rng, out, cols)
			var y kernel.Matrix
			got, want := slices.Clone(n.Params), make([]float64, len(n.Params))
			n.Record(&y, x, nil, &scratch)
			n.Backward(got, nil, x, upstream, &scratch)

			check := func(what string, got float32, want float64) {
				if !(math.Abs(float64(got)-want) <= 1e-4*max(1, math.Abs(want))) {
					t.Fatalf("%v on %d columns: %s is %g, want %g", widths, cols, what, got, want)
				}
			}
			for j := range cols {
				var sample []float64
				for _, f := range records[j*in:][:in] {
					sample = append(sample, float64(f))
				}
				output, _ := reference(n, 0, sample, upstreams[j*out:][:out], want)
				for i := range output {
					check("an output", y.Row(i)[j], output[i])
				}
			}
			for i := range want {
				check("a gradient", got[i], want[i])
			}
		}
	}
}

// With small whole numbers for factors, rounding them to bfloat16 changes nothing.
func TestBFloat16DiffersOnlyByRounding(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	draw := func(xs []float32) {
		for i := range xs {
			xs[i] = []float32{-1, 0, 0, 0, 1}[rng.IntN(5)]
		}
	}
	var scratch Scratch
	passes := func(n *Network, x, upstream *kernel.Matrix) []float32 {
		var y kernel.Matrix
		results := make([]float32, len(n.Params))
		n.Record(&y, x, nil, &scratch)
		n.Backward(results, nil, x, upstream, &scratch)
		for i := range y.Rows {
			results = append(results, y.Row(i)...)
		}
		return results
	}
	for _, widths := range [][]int{{1, 1}, {7, 33, 1}, {16, 17, 32, 5}} {
		for _, cols := range []int{1, 33, 64, 151} {
			exact := randomNetwork(rng, widths)
			_, x := randomBatch(rng, widths[0], cols)
			_, upstream := randomBatch(rng, widths[len(widths)-1], cols)
			rounding := &Network{Widths: widths, Params: exact.Params, BFloat16: true}
			if slices.Equal(passes(rounding, x, upstream), passes(exact, x, upstream)) {
				t.Errorf("%v on %d columns: nothing was rounded", widths, cols)
			}
			draw(exact.Params)
			draw(x.Data)
			draw(upstream.Data)
			if !slices.Equal(passes(rounding, x, upstream), passes(exact, x, upstream)) {
				t.Errorf("%v on %d columns: whole numbers give other results than in float32", widths, cols)
			}
		}
	}
}

func TestAColumnDoesNotDependOnItsBatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for i, widths := range slices.Concat(shapes, shapes) {
		n := randomNetwork(rng, widths)
		n.BFloat16 = i >= len(shapes)
		records, x := randomBatch(rng, widths[0], 200)
		var (
			all, some kernel.Matrix
			scratch   Scratch
		)
		n.Record(&all, x, nil, &scratch)
		for _, count := range []int{1, 17, 40, 64, 99} {
			picks := make([]int32, count)
			for j := range picks {
				picks[j] = rng.Int32N(200)
			}
			kernel.Gather(x, records, widths[0], picks)
			n.Forward(&some, x, &scratch)
			for i := range some.Rows {
				for j, pick := range picks {
					if got, want := some.Row(i)[j], all.Row(i)[pick]; got != want {
						t.Fatalf("%v: %g among %d columns, %g among 200", widths, got, count, want)
					}
				}
			}
		}
		if allocs := testing.AllocsPerRun(2, func() { n.Forward(&some, x, &scratch) }); allocs > 0 {
			t.Errorf("%v: Forward allocates %g times", widths, allocs)
		}
	}
}

func TestNewScalesWeightsByFanInAndGain(t *testing.T) {
	n := New([]int{50, 200, 40}, 0.1, rand.New(rand.NewPCG(5, 6))).Clone()
	for i, want := range []float64{2. / 50, 0.01 * 2 / 200} {
		weights, _ := n.Layer(i)
		var variance float64
		for _, w := range weights {
			variance += float64(w*w) / float64(len(weights))
		}
		if math.Abs(variance/want-1) > 0.05 {
			t.Errorf("layer %d has variance %g, want %g", i, variance, want)
		}
	}
}

func BenchmarkForward(b *testing.B) {
	for _, c := range []struct {
		widths []int
		cols   int
	}{
		{[]int{30, 32, 1}, 10},
		{[]int{30, 32, 32, 1}, 10},
		{[]int{30, 32, 32, 1}, 100},
		{[]int{30, 32, 32, 1}, 2000},
		{[]int{28, 64, 64, 10}, 16},
		{[]int{28, 64, 64, 10}, 32},
		{[]int{28, 64, 64, 10}, 64},
	} {
		b.Run(fmt.Sprint(c.widths, c.cols), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			n := New(c.widths, 1, rng)
			_, x := randomBatch(rng, c.widths[0], c.cols)
			var (
				y       kernel.Matrix
				scratch Scratch
			)
			for b.Loop() {
				n.Forward(&y, x, &scratch)
			}
			b.ReportMetric(float64(2*len(n.Params)*c.cols*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
