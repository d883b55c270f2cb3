package nn

import (
	"math/rand/v2"
	"testing"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// flops counts the arithmetic of one column's products, forward and backward.
// The first layer passes no gradient back.
func flops(widths []int) int {
	total := -2 * widths[0] * widths[1]
	for i, out := range widths[1:] {
		total += 6 * widths[i] * out
	}
	return total
}

func timeSteps(b *testing.B, shards, flopsPerStep int, build func(shard int, g *Graph) []Node, fill func(shard int)) {
	b.Helper()
	trainer, err := NewTrainer(shards, Adam{LearningRate: 1e-3, MaxGradNorm: 0.5}, build)
	if err != nil {
		b.Fatal(err)
	}
	step := func() {
		if _, err := trainer.Step(fill); err != nil {
			b.Fatal(err)
		}
	}
	step()
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
	b.ReportMetric(float64(flopsPerStep*b.N)/float64(b.Elapsed()), "GFLOP/s")
}

type shape struct {
	name   string
	batch  int
	widths []int
}

func timeRegressions(b *testing.B, shapes []shape) {
	b.Helper()
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			net := mlp.New(s.widths, 1, rng)
			shards := Shards(s.batch, flops(s.widths))
			timeSteps(b, shards, s.batch*flops(s.widths), func(_ int, g *Graph) []Node {
				x, y := normal(rng, s.widths[0], s.batch/shards), normal(rng, s.widths[len(s.widths)-1], s.batch/shards)
				return []Node{g.SquaredError(g.Apply(net, g.Input(x), nil), g.Input(y))}
			}, func(int) {})
		})
	}
}

// BenchmarkUpdate times forward pass, squared error, backward pass and Adam.
func BenchmarkUpdate(b *testing.B) {
	timeRegressions(b, []shape{
		{"vmagent", 1024, []int{28, 128, 256, 256, 10}},
		{"small", 256, []int{28, 64, 64, 10}},
		{"candidates", 2560, []int{8, 64, 64, 1}},
	})
}

// BenchmarkOddShapes is BenchmarkUpdate far from the usual sizes.
func BenchmarkOddShapes(b *testing.B) {
	timeRegressions(b, []shape{
		{"width17", 256, []int{28, 17, 17, 10}},
		{"width100", 256, []int{28, 100, 100, 10}},
		{"width512", 256, []int{28, 512, 512, 10}},
		{"batch1", 1, []int{28, 64, 64, 10}},
		{"batch4096", 4096, []int{28, 64, 64, 10}},
		{"width512batch4096", 4096, []int{28, 512, 512, 10}},
	})
}

// BenchmarkPPO times one minibatch of PPO with a flat actor and critic,
// gathered at random from a rollout.
func BenchmarkPPO(b *testing.B) {
	const rollout, size, width, actions = 4096, 256, 28, 10
	rng := rand.New(rand.NewPCG(1, 2))
	actor, critic := mlp.New([]int{width, 64, 64, actions}, 0.01, rng), mlp.New([]int{width, 64, 64, 1}, 1, rng)
	states, advantages := normal(rng, 1, rollout*width).Row(0), normal(rng, 1, rollout).Row(0)
	masks := filled(1, rollout*actions, func(_, j int) float32 { return float32(1 - j%2) }).Row(0)
	order := make([]int32, rollout)
	for i, pick := range rng.Perm(rollout) {
		order[i] = int32(pick)
	}

	cost := flops(actor.Widths) + flops(critic.Widths)
	shards := make([]struct {
		states, mask, advantage kernel.Matrix
		steps                   int
	}, Shards(size, cost))
	n := size / len(shards)
	timeSteps(b, len(shards), size*cost, func(shard int, g *Graph) []Node {
		s := &shards[shard]
		x, advantage := g.Input(&s.states), g.Input(&s.advantage)
		action := g.Input(filled(1, n, func(_, j int) float32 { return float32(2 * j % actions) }))
		old := g.Input(filled(1, n, func(int, int) float32 { return -1.6 }))
		mask := g.Input(&s.mask)
		logProbs := g.LogSoftmax(g.Apply(actor, x, nil), mask)
		return []Node{
			g.ClippedSurrogate(g.Pick(logProbs, action), old, advantage, 0.2),
			g.Scale(g.Entropy(logProbs, mask), func() float32 { return -0.01 }),
			g.SquaredError(g.Apply(critic, x, nil), advantage),
		}
	}, func(shard int) {
		s := &shards[shard]
		picks := order[s.steps*size%rollout+shard*n:][:n]
		s.steps++
		kernel.Gather(&s.states, states, width, picks)
		kernel.Gather(&s.mask, masks, actions, picks)
		kernel.Gather(&s.advantage, advantages, 1, picks)
	})
}

// BenchmarkRagged times one update of small networks on about six candidates a sample.
func BenchmarkRagged(b *testing.B) {
	const size, width = 512, 30
	rng := rand.New(rand.NewPCG(1, 2))
	widths := []int{width, 32, 32, 1}
	actor, critic := mlp.New(widths, 1, rng), mlp.New(widths, 1, rng)
	cost := 7 * flops(widths)
	shards := Shards(size, cost)
	timeSteps(b, shards, size*cost, func(_ int, g *Graph) []Node {
		m := model{g, &batch{}, actor, critic}
		m.draw(rng, size/shards, 11)
		m.candidates, m.states = *normal(rng, width, m.candidates.Cols), *normal(rng, width, m.states.Cols)
		return m.ppo()
	}, func(int) {})
}
