package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/mlp"
)

// filled returns a matrix with NaN for padding.
func filled(rows, cols int, entry func(i, j int) float32) matrix {
	m := &kernel.Matrix{}
	m.Resize(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(math.NaN())
	}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = entry(i, j)
		}
	}
	return m
}

func normal(rng *rand.Rand, rows, cols int) matrix {
	return filled(rows, cols, func(int, int) float32 { return float32(rng.NormFloat64()) })
}

func literal(rows ...[]float32) matrix {
	return filled(len(rows), len(rows[0]), func(i, j int) float32 { return rows[i][j] })
}

func checkMatrix(t *testing.T, what string, got matrix, want ...[]float32) {
	t.Helper()
	mustBe(got, len(want), len(want[0]))
	for i, row := range want {
		if !slices.EqualFunc(got.Row(i), row, func(g, w float32) bool { return math.Abs(float64(g-w)) <= 1e-5 }) {
			t.Errorf("%s: row %d is %v, want %v", what, i, got.Row(i), row)
		}
	}
}

// A batch has ragged candidates, and everything that any loss takes.
type batch struct {
	candidates, weights, states, mask, action, advantage, oldLogProb, q kernel.Matrix
	offsets                                                             []int32
}

const features = 5

func (b *batch) draw(rng *rand.Rand, samples, longest int) {
	b.offsets = []int32{0, int32(longest)}
	for range samples - 1 {
		b.offsets = append(b.offsets, b.offsets[len(b.offsets)-1]+1+rng.Int32N(int32(longest)))
	}
	columns := int(b.offsets[samples])
	b.candidates, b.weights = *normal(rng, features, columns), *normal(rng, 1, columns)
	b.states, b.q, b.advantage = *normal(rng, features, samples), *normal(rng, longest, samples), *normal(rng, 1, samples)
	b.oldLogProb = *filled(1, samples, func(int, int) float32 { return -2 * rng.Float32() })
	b.action = *filled(1, samples, func(_, j int) float32 { return float32(rng.Int32N(b.offsets[j+1] - b.offsets[j])) })
	Spread(&b.mask, filled(1, columns, func(int, int) float32 { return 1 }), b.offsets)
}

// A model is two networks wired to a batch.
type model struct {
	*Graph
	*batch
	actor, critic *mlp.Network
}

func (m model) scores() Node   { return m.Apply(m.actor, m.Input(&m.candidates), &m.offsets) }
func (m model) logits() Node   { return m.Spread(m.scores(), &m.offsets) }
func (m model) logProbs() Node { return m.LogSoftmax(m.logits(), m.Input(&m.mask)) }
func (m model) value() Node    { return m.Apply(m.critic, m.Input(&m.states), nil) }

func (m model) ppo() []Node {
	advantage, logProbs := m.Input(&m.advantage), m.logProbs()
	return []Node{
		m.ClippedSurrogate(m.Pick(logProbs, m.Input(&m.action)), m.Input(&m.oldLogProb), advantage, 0.2),
		m.Scale(m.Entropy(logProbs, m.Input(&m.mask)), func() float32 { return -0.3 }),
		m.SquaredError(m.value(), advantage),
	}
}

func (m model) dueling(value, advantages Node) []Node {
	q := m.Dueling(value, advantages, m.Input(&m.mask))
	return []Node{m.Huber(m.Pick(q, m.Input(&m.action)), m.Input(&m.advantage))}
}

var objectives = map[string]func(m model) []Node{
	"spread": func(m model) []Node { return []Node{m.SquaredError(m.logits(), m.Input(&m.q))} },
	"pool": func(m model) []Node {
		return []Node{m.SquaredError(m.Pool(m.scores(), m.Input(&m.weights), &m.offsets), m.Input(&m.advantage))}
	},
	"dueling": func(m model) []Node { return m.dueling(m.value(), m.logits()) },
	"a2c": func(m model) []Node {
		return []Node{m.PolicyGradient(m.Pick(m.logProbs(), m.Input(&m.action)), m.Input(&m.advantage))}
	},
	"ppo": model.ppo,
	"sac": func(m model) []Node { return []Node{m.Expectation(m.logProbs(), m.Input(&m.mask), m.Input(&m.q))} },
	"node used three times": func(m model) []Node {
		scores := m.scores()
		value := m.Pick(m.Spread(scores, &m.offsets), m.Input(&m.action))
		return append(m.dueling(value, m.Spread(scores, &m.offsets)), m.Huber(scores, m.Input(&m.weights)))
	},
	"network applied twice": func(m model) []Node {
		return m.dueling(m.Apply(m.actor, m.Input(&m.states), nil), m.logits())
	},
	"network on a network": func(m model) []Node {
		encoder := mlp.New([]int{features, features}, 1, rand.New(rand.NewPCG(3, 4)))
		scores := m.Apply(m.actor, m.Apply(encoder, m.Input(&m.candidates), nil), &m.offsets)
		return []Node{m.SquaredError(scores, m.Input(&m.weights))}
	},
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for name, objective := range objectives {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			m := model{batch: &batch{}, actor: mlp.New([]int{features, 7, 1}, 1, rng), critic: mlp.New([]int{features, 3, 1}, 1, rng)}
			if _, err := NewTrainer(1, Adam{}, func(_ int, g *Graph) []Node {
				m.Graph = g
				return objective(m)
			}); err != nil {
				t.Fatal(err)
			}
			for _, shape := range [][2]int{{19, 4}, {1, 2}, {3, 1}, {37, 6}} {
				m.draw(rng, shape[0], shape[1])
				for i, network := range m.networks {
					checkGradient(t, m.Graph, i, len(network.Params))
				}
			}
		})
	}
}

// checkGradient checks the gradient for the first count parameters of a network.
func checkGradient(t *testing.T, g *Graph, network, count int) {
	t.Helper()
	params := g.networks[network].Params
	lossAt := func(i int, shift float32) float64 {
		defer func(old float32) { params[i] = old }(params[i])
		params[i] += shift
		if err := g.run(); err != nil {
			t.Fatal(err)
		}
		return float64(g.loss.Data[0])
	}
	loss := lossAt(0, 0)
	for i, got := range slices.Clone(g.gradients[network].Row(0)[:count]) {
		// The two sides differ at a kink, and the gradient lies between them.
		const h = 1e-3
		left, right := (loss-lossAt(i, -h))/h, (lossAt(i, h)-loss)/h
		slack := 1e-3 * max(1, math.Abs(loss))
		if !(float64(got) >= min(left, right)-slack && float64(got) <= max(left, right)+slack) {
			t.Fatalf("network %d, parameter %d: gradient %g, differences %g and %g", network, i, got, left, right)
		}
	}
}

func TestOperationsHaveTheirTextbookValues(t *testing.T) {
	ln2, ln3 := float32(math.Ln2), float32(math.Log(3))
	entropy := 2*ln2 - 0.75*ln3 // of the first column, 1/4 and 3/4; the second has none
	unchanged := &mlp.Network{Widths: []int{1, 1}, Params: []float32{1, 0}}
	offsets := []int32{0, 2, 3}
	var (
		nodes []Node
		want  [][][]float32
		graph *Graph
	)
	_, err := NewTrainer(1, Adam{}, func(_ int, g *Graph) (losses []Node) {
		graph = g
		in := func(rows ...[]float32) Node { return g.Input(literal(rows...)) }
		expect := func(node Node, rows ...[]float32) Node {
			nodes, want = append(nodes, node), append(want, rows)
			return node
		}
		loss := func(node Node, value float32) { losses = append(losses, expect(node, []float32{value})) }

		scores := g.Apply(unchanged, in([]float32{0, ln3, 5}), nil)
		logits := expect(g.Spread(scores, &offsets), []float32{0, 5}, []float32{ln3, 0})
		mask, action, advantage := in([]float32{1, 1}, []float32{1, 0}), in([]float32{1, 0}), in([]float32{2, -1})
		value := expect(g.Pool(scores, in([]float32{7, 2, 3}), &offsets), []float32{2 * ln3, 15})
		q := expect(g.Dueling(value, logits, mask), []float32{1.5 * ln3, 15}, []float32{2.5 * ln3, 10})
		picked := expect(g.Pick(q, action), []float32{2.5 * ln3, 15})
		target := in([]float32{2.5*ln3 - 0.5, 18})
		loss(g.SquaredError(picked, target), (0.25+9)/2)
		loss(g.Huber(picked, target), (0.125+2.5)/2)
		logProbs := expect(g.LogSoftmax(logits, mask), []float32{-2 * ln2, 0}, []float32{ln3 - 2*ln2, 0})
		logProb := g.Pick(logProbs, action)
		loss(g.PolicyGradient(logProb, advantage), -2*(ln3-2*ln2)/2)
		// The ratios are 3, which is clipped, and 2, which is not, for its advantage is negative.
		loss(g.ClippedSurrogate(logProb, in([]float32{-2 * ln2, -ln2}), advantage, 0.2), (-2*1.2+2)/2)
		loss(g.Scale(g.Entropy(logProbs, mask), func() float32 { return 3 }), 3*entropy/2)
		lesser := g.DetachedMin(in([]float32{4, 2}, []float32{9, 99}), in([]float32{5, 1}, []float32{8, 99}))
		loss(g.Expectation(logProbs, mask, lesser), (7+1)/2)
		return losses
	})
	if err == nil {
		err = graph.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, node := range nodes {
		checkMatrix(t, node.Op().String(), Value(node), want[i]...)
	}
}

func TestSoftmaxSurvivesExtremeScores(t *testing.T) {
	const huge, ln2 = math.MaxFloat32, math.Ln2
	var probs, logProbs kernel.Matrix
	Softmax(&probs, &logProbs,
		literal([]float32{-1e9, huge, 1e9, -huge}, []float32{0, -1e9, 1e9, huge}),
		literal([]float32{1, 0, 1, 1}, []float32{1, 1, 1, 0}))
	checkMatrix(t, "probs", &probs, []float32{0, 0, 0.5, 1}, []float32{1, 1, 0.5, 0})
	checkMatrix(t, "logProbs", &logProbs, []float32{-1e9, 0, -ln2, 0}, []float32{0, 0, -ln2, 0})
	if masked := probs.Row(0)[1]; masked != 0 {
		t.Errorf("a masked action has probability %g", masked)
	}
}
