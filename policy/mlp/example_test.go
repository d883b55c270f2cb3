package mlp_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/vmsched/vmsched/policy/mlp"
)

// A network scores each column of a matrix. This one is given weights that subtract its two inputs.
func Example() {
	network := mlp.New([]int{2, 1}, 1, rand.New(rand.NewPCG(1, 2)))
	weights, _ := network.Layer(0)
	copy(weights, []float32{1, -1})

	var x, scores mlp.Matrix
	x.Resize(2, 3) // two features of three candidates
	copy(x.Row(0), []float32{5, 1, 4})
	copy(x.Row(1), []float32{2, 3, 4})
	network.Forward(&scores, &x, new(mlp.Scratch))
	fmt.Println(len(network.Params), "parameters; scores:", scores.Row(0))
	// Output: 3 parameters; scores: [3 -2 0]
}
