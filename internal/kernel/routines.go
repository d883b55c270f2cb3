package kernel

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// routines are the inner loops of one instruction set. Their Go twins state
// what each does. Strides count floats. The assembly checks no bounds, takes
// no empty work, and rounds columns up to a whole vector.
type routines struct {
	name      string
	products  []productRoutine // for strips of 1, 2, ... times Lanes columns
	transpose func(dst, src []float32, picks []int32, count, width, dstStride, srcStride int)
	run       func(program []Instruction, data []float32, rows, cols, stride int) int
	mapRows   func(dst, a, b []float32, op, rows, cols, dstStride, aStride, bStride int, scalar float32)
	rowSums   func(dst, src []float32, cols, stride int)
	average   func(dst, src []float32, rows, stride int, scale float32) float32
	adam      func(params, means, squares, gradients []float32, scale, beta1, beta2, rate, epsilon, tiny float32)
	pairs     *pairRoutines // nil if the processor has none
}

type productRoutine func(c, a, b, bias []float32, rows, depth, cStride, aRowStep, aColStep, bStride, mode int)

// pairRoutines are the inner loops for pairs of bfloat16.
type pairRoutines struct {
	products []productRoutine
	pair     func(dst, low, high []float32, rows, dstStride, srcStride, lowMask, highMask int)
}

var active *routines

// activePairs returns the routines for pairs that go with the active ones.
func activePairs() *pairRoutines { return cmp.Or(active.pairs, &pairTwin) }

func init() {
	var err error
	if active, err = choose(os.Getenv("VMSCHED_KERNEL")); err != nil {
		// Going on would time or test another path than the one asked for.
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

// Name returns the instruction set in use: avx512, avx2, neon or go.
func Name() string { return active.name }

// available lists what this processor can run, fastest first.
func available() []*routines { return append(vectorRoutines(), &twin) }

func choose(name string) (*routines, error) {
	var names []string
	for _, r := range available() {
		if name == "" || name == r.name {
			return r, nil
		}
		names = append(names, r.name)
	}
	return nil, fmt.Errorf("VMSCHED_KERNEL is %q, but this processor runs only: %s", name, strings.Join(names, ", "))
}
