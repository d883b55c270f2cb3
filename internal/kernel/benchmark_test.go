package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkAffine(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, cols := range []int{16, 32, 48, 64} {
		b.Run(fmt.Sprintf("64x64x%d", cols), func(b *testing.B) {
			weights, x, out := randomFloats(rng, 64*64), randomMatrix(rng, 64, cols), randomMatrix(rng, 64, cols)
			for b.Loop() {
				Affine(out, weights, weights, x, true)
			}
			b.ReportMetric(float64(2*64*64*cols*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}

func BenchmarkRun(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	const inputs = 20
	program := make([]Instruction, 150)
	for i := range int32(len(program)) {
		program[i] = Instruction{Op(rng.IntN(int(Floor + 1))), inputs + i, rng.Int32N(inputs + i), rng.Int32N(inputs)}
	}
	for _, cols := range []int{10, 256} {
		b.Run(fmt.Sprint(cols), func(b *testing.B) {
			rows := randomMatrix(rng, inputs+len(program), cols)
			for b.Loop() {
				Run(program, rows)
			}
		})
	}
}

func BenchmarkGather(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	records, picks := randomFloats(rng, 28*4096), make([]int32, 128)
	for j := range picks {
		picks[j] = rng.Int32N(4096)
	}
	var m Matrix
	for b.Loop() {
		Gather(&m, records, 28, picks)
	}
}

func BenchmarkTranspose(b *testing.B) {
	src := randomMatrix(rand.New(rand.NewPCG(1, 2)), 64, 64)
	var dst Matrix
	for b.Loop() {
		Transpose(&dst, src)
	}
}
