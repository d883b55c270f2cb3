package nn_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/policy/mlp"
)

// A trainer fits a network of one layer to y = 2x + 1.
func Example() {
	var x, y nn.Matrix
	x.Resize(1, 4) // a sample is a column
	y.Resize(1, 4)
	copy(x.Row(0), []float32{-1, 0, 1, 2})
	copy(y.Row(0), []float32{-1, 1, 3, 5})
	network := mlp.New([]int{1, 1}, 1, rand.New(rand.NewPCG(1, 2)))
	trainer, err := nn.NewTrainer(1, nn.Adam{LearningRate: 0.1}, func(_ int, g *nn.Graph) []nn.Node {
		predicted := g.Apply(network, g.Input(&x), nil)
		return []nn.Node{g.SquaredError(predicted, g.Input(&y))}
	})
	if err != nil {
		log.Fatal(err)
	}

	var loss float32
	for range 200 {
		// A learner would load the shard's next minibatch into x and y in this function.
		if loss, err = trainer.Step(func(int) {}); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("fitted:", loss < 0.001)
	// Output: fitted: true
}
