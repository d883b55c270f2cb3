package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

var (
	nan   = float32(math.NaN())
	sizes = []int{1, 2, 3, 4, 5, 7, 10, 16, 17, 31, 33, 48, 64, 67, 131}
)

// onEveryPath runs test with each implementation, the Go twin among them.
func onEveryPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	t.Helper()
	for _, r := range available() {
		t.Run(r.name, func(t *testing.T) { using(r, func() { test(t, rand.New(rand.NewPCG(1, 2))) }) })
	}
}

// onEveryShape is onEveryPath for all pairs of sizes.
func onEveryShape(t *testing.T, test func(t *testing.T, rng *rand.Rand, rows, cols int)) {
	t.Helper()
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, rows := range sizes {
			for _, cols := range sizes {
				if test(t, rng, rows, cols); t.Failed() {
					t.Fatalf("failed on %dx%d", rows, cols)
				}
			}
		}
	})
}

func using(r *routines, do func()) {
	defer func(old *routines) { active = old }(active)
	active = r
	do()
}

func randomFloats(rng *rand.Rand, n int) []float32 {
	xs := make([]float32, n)
	for i := range xs {
		xs[i] = 4*rng.Float32() - 2
	}
	return xs
}

// randomMatrix has NaN in all of its padding.
func randomMatrix(rng *rand.Rand, rows, cols int) *Matrix {
	m := &Matrix{}
	m.Resize(rows, cols)
	for i := range m.Data {
		m.Data[i] = nan
	}
	for i := range rows {
		copy(m.Row(i), randomFloats(rng, cols))
	}
	return m
}

func clone(m *Matrix) *Matrix { return &Matrix{m.Rows, m.Cols, m.Stride, slices.Clone(m.Data)} }

func checkClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for j := range want {
		g, w := float64(got[j]), float64(want[j])
		if g != w && !(math.Abs(g-w) <= tolerance*max(1, math.Abs(w))) {
			t.Errorf("%s: entry %d is %g, want %g", what, j, g, w)
			return
		}
	}
}

func checkEntries(t *testing.T, what string, got *Matrix, rows, cols int, tolerance float64, want func(i, j int) float32) {
	t.Helper()
	got.mustBe(rows, cols)
	wanted := make([]float32, cols)
	for i := range rows {
		for j := range wanted {
			wanted[j] = want(i, j)
		}
		checkClose(t, what, got.Row(i), wanted, tolerance)
	}
}

func sumOver(n int, term func(k int) float32) float32 {
	var total float64
	for k := range n {
		total += float64(term(k))
	}
	return float32(total)
}

func TestResizeAlignsAndReusesData(t *testing.T) {
	var m Matrix
	for _, cols := range sizes {
		m.Resize(3, cols)
		if uintptr(unsafe.Pointer(&m.Data[0]))%64 != 0 || m.Stride%Lanes != 0 || m.Stride < cols {
			t.Errorf("%d columns: data at %p with stride %d", cols, m.Data, m.Stride)
		}
	}
	if allocs := testing.AllocsPerRun(3, func() { m.Resize(2, 7); m.Resize(3, 100) }); allocs > 0 {
		t.Errorf("shrinking allocates %g times", allocs)
	}
}

func TestProductsMatchTheirDefinitions(t *testing.T) {
	onEveryShape(t, func(t *testing.T, rng *rand.Rand, rows, cols int) {
		depth := sizes[rng.IntN(10)]
		weights, bias := randomFloats(rng, rows*depth), randomFloats(rng, rows)
		a, b, old := randomMatrix(rng, rows, depth), randomMatrix(rng, depth, cols), randomMatrix(rng, rows, cols)
		times := func(j int, factor func(k int) float32) float32 {
			return sumOver(depth, func(k int) float32 { return factor(k) * b.Row(k)[j] })
		}
		affine := func(i, j int) float32 { return bias[i] + times(j, func(k int) float32 { return weights[i*depth+k] }) }
		product := func(i, j int) float32 { return times(j, func(k int) float32 { return a.Row(i)[k] }) }
		check := func(what string, compute func(c *Matrix), want func(i, j int) float32) {
			c := clone(old)
			compute(c)
			checkEntries(t, what, c, rows, cols, 2e-5, want)
		}

		check("Affine", func(c *Matrix) { Affine(c, weights, bias, b, false) }, affine)
		check("Affine with ReLU", func(c *Matrix) { Affine(c, weights, bias, b, true) },
			func(i, j int) float32 { return max(0, affine(i, j)) })
		check("Product", func(c *Matrix) { Product(c, a, b, false) }, product)
		check("added Product", func(c *Matrix) { Product(c, a, b, true) },
			func(i, j int) float32 { return old.Row(i)[j] + product(i, j) })
		check("Backpropagate", func(c *Matrix) { Backpropagate(c, weights, b) }, func(i, j int) float32 {
			return either(old.Row(i)[j] > 0, times(j, func(k int) float32 { return weights[k*rows+i] }), 0)
		})
	})
}

func TestReLUPassesOnNaN(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		out := randomMatrix(rng, 1, 1)
		Affine(out, []float32{nan}, []float32{0}, randomMatrix(rng, 1, 1), true)
		if !math.IsNaN(float64(out.Data[0])) {
			t.Errorf("got %g", out.Data[0])
		}
	})
}

func TestTransposesMoveEveryEntryAndNothingElse(t *testing.T) {
	onEveryShape(t, func(t *testing.T, rng *rand.Rand, rows, cols int) {
		records, picks := randomFloats(rng, 9*rows), make([]int32, cols)
		for j := range picks {
			picks[j] = rng.Int32N(9)
		}
		var m, transposed Matrix
		Gather(&m, records, rows, picks)
		checkEntries(t, "Gather", &m, rows, cols, 0, func(i, j int) float32 { return records[int(picks[j])*rows+i] })

		Transpose(&transposed, &m)
		checkEntries(t, "Transpose", &transposed, cols, rows, 0, func(i, j int) float32 { return m.Row(j)[i] })

		got := randomFloats(rng, rows*cols+2*Lanes)
		want := slices.Clone(got)
		for j := range cols {
			copy(want[j*rows:], transposed.Row(j))
		}
		Records(got, &m)
		checkClose(t, "Records", got, want, 0)
	})
}

func TestElementwiseOperationsMatchTheTwin(t *testing.T) {
	onEveryShape(t, func(t *testing.T, rng *rand.Rand, rows, cols int) {
		rows = 1 + rows%5
		a, b, row := randomMatrix(rng, rows, cols), randomMatrix(rng, rows, cols), randomMatrix(rng, 1, cols)
		b.Data[0] = a.Data[0]
		for op := range Log + 1 {
			if op == Log {
				Map(a, Mul, a, a)
			}
			tolerance := float64(either(op >= Exp, 1e-6, 0))
			var got Matrix
			Map(&got, op, a, b)
			checkEntries(t, "Map", &got, rows, cols, tolerance, func(i, j int) float32 { return op.of(a.Row(i)[j], b.Row(i)[j]) })
			Map(&got, op, a, row)
			checkEntries(t, "Map of a row", &got, rows, cols, tolerance, func(i, j int) float32 { return op.of(a.Row(i)[j], row.Data[j]) })
			MapScalar(&got, op, a, 0.3)
			checkEntries(t, "MapScalar", &got, rows, cols, tolerance, func(i, j int) float32 { return op.of(a.Row(i)[j], 0.3) })
		}
		var folded Matrix
		Fold(&folded, Sub, b)
		checkEntries(t, "Fold", &folded, 1, cols, 0, func(_, j int) float32 {
			rest := b.Data[j]
			for i := 1; i < rows; i++ {
				rest -= b.Row(i)[j]
			}
			return rest
		})
	})
}

func TestExpAndLogHoldTheirAccuracyOverTheirRange(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		x := randomMatrix(rng, 1, 20000)
		for j := range x.Cols {
			x.Data[j] = -87 + 175*float32(j)/float32(x.Cols)
		}
		for _, f := range []struct {
			op    Op
			exact func(float64) float64
		}{{Exp, math.Exp}, {Log, math.Log}} {
			in := clone(x)
			MapScalar(x, f.op, in, 0)
			for j, got := range x.Row(0) {
				if want := f.exact(float64(in.Data[j])); !(math.Abs(float64(got)-want) <= 1e-6*math.Abs(want)) {
					t.Fatalf("op %d of %g is %g, want %g", f.op, in.Data[j], got, want)
				}
			}
		}
		inf := float32(math.Inf(1))
		copy(x.Data, []float32{-inf, -1e9, -88, 0, 1e9, nan})
		MapScalar(x, Exp, x, 0)
		checkClose(t, "Exp at its limits", x.Data, []float32{0, 0, 0, 1, inf}, 0)
		if !math.IsNaN(float64(x.Data[5])) {
			t.Errorf("Exp of NaN is %g", x.Data[5])
		}
	})
}

func TestRunFollowsItsProgram(t *testing.T) {
	program := []Instruction{
		{Add, 2, 0, 1}, {Mul, 3, 2, 2}, {Sub, 2, 2, 3}, {Div, 4, 2, 0}, {Floor, 5, 4, -1}, {Min, 6, 0, 1},
		{Max, 7, 5, 1}, {Less, 8, 0, 1}, {Keep, 9, 3, 1}, {Exp, 10, 6, 99}, {Log, 11, 10, 0},
	}
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, cols := range sizes {
			got := randomMatrix(rng, 12, cols)
			want := clone(got)
			Run(program, got)
			for _, in := range program {
				for j := range cols {
					want.Row(int(in.Dst))[j] = in.Op.of(want.Row(int(in.A))[j], want.Row(int(max(in.B, 0)) % 12)[j])
				}
			}
			for i := range got.Rows {
				checkClose(t, "Run", got.Row(i), want.Row(i), float64(either(i >= 10, 1e-6, 0)))
			}
		}
	})
}

func TestSumsMatchTheirDefinitions(t *testing.T) {
	onEveryShape(t, func(t *testing.T, rng *rand.Rand, rows, cols int) {
		m, old := randomMatrix(rng, rows, cols), randomMatrix(rng, 1, rows)
		mean := randomMatrix(rng, 1, cols)
		squares := Average(mean.Data, m)
		checkEntries(t, "Average", mean, 1, cols, 1e-5, func(_, j int) float32 {
			return sumOver(rows, func(i int) float32 { return m.Row(i)[j] }) / float32(rows)
		})
		checkClose(t, "squares", []float32{squares}, []float32{sumOver(cols, func(j int) float32 { return mean.Data[j] * mean.Data[j] })}, 1e-5)

		sums := clone(old)
		AddRowSums(sums.Data, m)
		checkEntries(t, "AddRowSums", sums, 1, rows, 3e-5, func(_, i int) float32 {
			return old.Data[i] + sumOver(cols, func(j int) float32 { return m.Row(i)[j] })
		})
	})
}

func TestAdamMatchesTheTwinAndAvoidsDenormals(t *testing.T) {
	step := AdamStep{Scale: 0.5, Beta1: 0.9, Beta2: 0.8, Rate: 0.01, Epsilon: 1e-3}
	apply := func(m *Matrix) { step.Apply(m.Row(0), m.Row(1), m.Row(2), m.Row(3)) }
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range sizes {
			got := randomMatrix(rng, 4, n)
			clear(got.Row(2))
			want := clone(got)
			for range 3 {
				apply(got)
				using(&twin, func() { apply(want) })
			}
			checkEntries(t, "Adam", got, 4, n, 1e-5, func(i, j int) float32 { return want.Row(i)[j] })

			clear(got.Row(3))
			for range 900 {
				apply(got)
			}
			for _, moment := range slices.Concat(got.Row(1), got.Row(2)) {
				if moment != 0 && math.Abs(float64(moment)) < 1e-37 {
					t.Fatalf("a moment decayed to %g", moment)
				}
			}
		}
	})
}

func TestMisusePanicsBeforeItCorruptsMemory(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		m, floats := randomMatrix(rng, 4, 5), randomFloats(rng, 8)
		for name, misuse := range map[string]func(){
			"unknown op":      func() { Run([]Instruction{{Op: Log + 1}}, m) },
			"row past end":    func() { Run([]Instruction{{}, {Add, 4, 0, 0}}, m) },
			"negative row":    func() { Run([]Instruction{{Add, 0, 0, -1}}, m) },
			"pick past end":   func() { Gather(&Matrix{}, floats, 4, []int32{2}) },
			"negative pick":   func() { Gather(&Matrix{}, floats, 4, []int32{-1}) },
			"short records":   func() { Records(floats, m) },
			"too few weights": func() { Affine(clone(m), floats, floats, m, false) },
			"other shape":     func() { Map(m, Add, m, randomMatrix(rng, 2, 5)) },
			"short data":      func() { MapScalar(m, Add, &Matrix{4, 5, Lanes, floats}, 1) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s: no panic", name)
					}
				}()
				misuse()
			}()
		}
	})
}

func TestAnUnknownKernelIsRefusedWithTheChoices(t *testing.T) {
	if r, err := choose("go"); r != &twin {
		t.Errorf("go is not the twin: %v", err)
	}
	if _, err := choose("sse"); err == nil || !strings.Contains(err.Error(), available()[0].name) {
		t.Errorf("got error %v", err)
	}
}
