package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func rounded(m *Matrix, i, j int) float32 { return math.Float32frombits(bfloat16(m.Row(i)[j]) << 16) }

func TestBFloat16RoundsToTheNearestAndTiesToEven(t *testing.T) {
	const step = 1. / 128 // from 1 to the next bfloat16
	infinity := float32(math.Inf(1))
	in := []float32{1 + step/4, 1 + step/2, 1 + 3*step/4, 1 + 3*step/2, -1 - 3*step/4, math.MaxFloat32, -infinity, nan}
	want := []float32{1, 1, 1 + step, 1 + 2*step, -1 - step, infinity, -infinity}
	onEveryPath(t, func(t *testing.T, _ *rand.Rand) {
		var paired Matrix
		PairRows(&paired, &Matrix{1, len(in), len(in), in})
		got := make([]float32, len(in))
		for j, pair := range paired.Row(0) {
			got[j], _ = unpair(pair)
		}
		checkClose(t, "rounded", got, want, 0)
		if last := got[len(want)]; !math.IsNaN(float64(last)) {
			t.Errorf("NaN became %g", last)
		}
	})
}

func TestProductsOfPairsAreThoseOfTheRoundedFactors(t *testing.T) {
	onEveryShape(t, func(t *testing.T, rng *rand.Rand, rows, cols int) {
		depth := sizes[rng.IntN(len(sizes)-2)]
		a, b, old := randomMatrix(rng, rows, depth), randomMatrix(rng, depth, cols), randomMatrix(rng, rows, cols)
		bias := randomFloats(rng, rows)
		exact := randomMatrix(rng, rows, cols)
		for i := range rows {
			for j := range cols {
				exact.Row(i)[j] = sumOver(depth, func(k int) float32 { return rounded(a, i, k) * rounded(b, k, j) })
			}
		}
		const tolerance = 2e-5
		var left, right, transposed Matrix
		PairColumns(&left, a)
		PairRows(&right, b)

		got := clone(old)
		AffinePairs(got, &left, bias, &right, true)
		checkEntries(t, "affine", got, rows, cols, tolerance, func(i, j int) float32 { return max(exact.Row(i)[j]+bias[i], 0) })

		got = clone(old)
		ProductPairs(got, &left, &right, true)
		checkEntries(t, "added", got, rows, cols, tolerance, func(i, j int) float32 { return exact.Row(i)[j] + old.Row(i)[j] })

		got = clone(old)
		Transpose(&transposed, a)
		PairRows(&left, &transposed)
		BackpropagatePairs(got, &left, &right)
		checkEntries(t, "gated", got, rows, cols, tolerance, func(i, j int) float32 { return Keep.of(exact.Row(i)[j], old.Row(i)[j]) })
	})
}
