package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/vmsched/vmsched/policy/mlp"
)

var must = gorgonia.Must

// summed gives each row the sum of x over its decision's rows, padding included.
func summed(b *Builder, x Node) Node {
	width := x.Shape()[1]
	sets := must(gorgonia.Reshape(x, tensor.Shape{b.Decisions, b.Candidates, width}))
	sums := must(gorgonia.Reshape(must(gorgonia.Sum(sets, 1)), tensor.Shape{b.Decisions, 1, width}))
	return must(gorgonia.Reshape(must(gorgonia.BroadcastAdd(sets, sums, nil, []byte{1})), x.Shape()))
}

var models = []mlp.Model{
	mlp.Set{},
	mlp.Set{Attention: true},
	NewModel("stock", func(b *Builder) Node {
		hidden := must(gorgonia.Tanh(must(gorgonia.Mul(b.Features, b.Weights(b.Features.Shape()[1], b.Hidden[0], 1)))))
		return must(gorgonia.Mul(hidden, b.Weights(b.Hidden[0], 1, 1)))
	}),
	NewModel("mixed", func(b *Builder) Node {
		codes := must(gorgonia.Tanh(b.MLP(b.Features, 1, 3)))
		codes = must(gorgonia.BroadcastHadamardProd(codes, b.Mask, nil, []byte{1}))
		return b.MLP(must(gorgonia.Mul(summed(b, codes), b.Weights(3, 4, 1))), 1, 1)
	}),
	NewModel("residual", func(b *Builder) Node {
		x := b.MLP(b.Features, 1, b.Hidden[0], 4)
		gate := must(gorgonia.Sigmoid(must(gorgonia.Mul(x, b.Weights(4, 4, 1)))))
		x = must(gorgonia.Add(x, must(gorgonia.HadamardProd(must(gorgonia.Rectify(x)), gate))))
		return b.MLP(must(gorgonia.Concat(1, x, b.Features)), 1, 1)
	}),
}

// randomNetwork returns a network with no weight near zero.
func randomNetwork(t *testing.T, m mlp.Model, rng *rand.Rand) *mlp.Network {
	widths := []int{features, 6, 1}
	size, err := m.Size(widths)
	if err != nil {
		t.Fatal(err)
	}
	n := &mlp.Network{Widths: widths, Params: make([]float32, size), Model: m}
	m.Init(n, rng)
	for i := range n.Params {
		n.Params[i] += float32(rng.NormFloat64()) / 4
	}
	return n
}

func TestEveryModelsGradientsMatchFiniteDifferences(t *testing.T) {
	for _, kind := range models {
		t.Run(kind.Name(), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			m := model{batch: &batch{}, actor: randomNetwork(t, kind, rng)}
			if _, err := NewTrainer(1, Adam{}, func(_ int, g *Graph) []Node {
				m.Graph = g
				return objectives["network on a network"](m)
			}); err != nil {
				t.Fatal(err)
			}
			trained := len(m.actor.Params)
			if _, stock := kind.(*stockModel); stock {
				trained -= 2 * features
			}
			for _, shape := range [][2]int{{5, 4}, {1, 1}, {3, 19}, {5, 4}} {
				m.draw(rng, shape[0], shape[1])
				checkGradient(t, m.Graph, 0, len(m.networks[0].Params))
				checkGradient(t, m.Graph, 1, trained)
			}
		})
	}
}

func TestEveryModelScoresADecisionAloneInAnyOrderAndOnRawFeatures(t *testing.T) {
	means, deviations := []float64{1, -2, 3, 0, 5}, []float64{2, 0.5, 1, 4, 3}
	for _, kind := range models {
		rng := rand.New(rand.NewPCG(1, 2))
		n, x := randomNetwork(t, kind, rng), normal(rng, features, 30)
		var want, got Matrix
		var scratch mlp.Scratch
		n.Score(&want, x, []int32{0, 19, 26, 30}, &scratch)

		n.Standardize(means, deviations)
		reversed := filled(features, 7, func(i, j int) float32 { return x.Row(i)[25-j]*float32(deviations[i]) + float32(means[i]) })
		n.Score(&got, reversed, []int32{0, 7}, &scratch)
		for j, score := range got.Row(0) {
			if !(math.Abs(float64(score-want.Row(0)[25-j])) < 1e-4) {
				t.Errorf("%s: candidate %d scores %g, want %g", kind.Name(), j, score, want.Row(0)[25-j])
			}
		}
	}
}

func TestGoroutinesMayShareAnyModel(t *testing.T) {
	for _, kind := range models {
		rng := rand.New(rand.NewPCG(1, 2))
		n, x := randomNetwork(t, kind, rng), normal(rng, features, 9)
		var gradients [4][]float32
		var running sync.WaitGroup
		for i := range gradients {
			running.Go(func() {
				var scores Matrix
				var scratch mlp.Scratch
				gradients[i] = make([]float32, len(n.Params))
				for range 20 {
					n.Record(&scores, x, []int32{0, 4, 9}, &scratch)
					n.Backward(gradients[i], nil, x, &scores, &scratch)
				}
			})
		}
		running.Wait()
		for _, gradient := range gradients[1:] {
			if !slices.Equal(gradient, gradients[0]) {
				t.Errorf("%s: the goroutines' gradients differ", kind.Name())
			}
		}
	}
}

func TestAModelThatCannotWorkIsRefusedByName(t *testing.T) {
	for want, build := range map[string]func(b *Builder) Node{
		"one float32 score": func(b *Builder) Node { return b.MLP(b.Features, 1, 2) },
		"padding":           func(b *Builder) Node { return summed(b, b.MLP(b.Features, 1, 2, 1)) },
		"random":            func(b *Builder) Node { return b.MLP(must(gorgonia.Dropout(b.Features, 0.5)), 1, 1) },
		"mine": func(b *Builder) Node {
			w := gorgonia.NewMatrix(b.Graph, tensor.Float32, gorgonia.WithShape(features, 1), gorgonia.WithName("mine"))
			return must(gorgonia.Mul(b.Features, w))
		},
		"cannot differentiate": func(b *Builder) Node { return must(gorgonia.Sign(b.MLP(b.Features, 1, 1))) },
		"hape":                 func(b *Builder) Node { return must(gorgonia.Mul(b.Features, b.Weights(features+1, 1, 1))) },
	} {
		if _, err := NewModel("bad", build).Size([]int{features, 1}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
