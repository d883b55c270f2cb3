package nn

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/vmsched/vmsched/policy/mlp"
)

// A learner trains PPO's losses on random batches that depend on the step alone.
type learner struct {
	*Trainer
	actor, critic *mlp.Network
	batches       []batch
}

func newLearner(t *testing.T, shards int, opt Adam) learner {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	l := learner{
		actor:   mlp.New([]int{features, 50, 45, 1}, 1, rng),
		critic:  mlp.New([]int{features, 17, 1}, 1, rng),
		batches: make([]batch, shards),
	}
	var err error
	l.Trainer, err = NewTrainer(shards, opt, func(shard int, g *Graph) []Node {
		return model{g, &l.batches[shard], l.actor, l.critic}.ppo()
	})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l learner) train(t *testing.T, steps int) {
	t.Helper()
	for range steps {
		_, step := l.State()
		if _, err := l.Step(func(shard int) {
			rng := rand.New(rand.NewPCG(uint64(*step), uint64(shard)))
			l.batches[shard].draw(rng, 1+rng.IntN(40), 1+rng.IntN(6))
		}); err != nil {
			t.Fatal(err)
		}
	}
}

func (l learner) state() []float32 {
	moments, steps := l.State()
	return slices.Concat(l.actor.Params, l.critic.Params, moments, []float32{float32(*steps)})
}

var usual = Adam{LearningRate: 0.01, MaxGradNorm: 0.5}

func TestTrainingIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var want []float32
	for _, cores := range []int{1, 2, 3, 8} {
		runtime.GOMAXPROCS(cores)
		l := newLearner(t, 5, usual)
		if l.train(t, 10); want == nil {
			want = l.state()
		} else if !slices.Equal(l.state(), want) {
			t.Errorf("%d cores give another result than 1", cores)
		}
	}
}

func TestObjectivesSideBySideTrainAsTheirSumDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const shards, steps = 2, 6
	train := func(apart bool) []float32 {
		rng := rand.New(rand.NewPCG(1, 2))
		l := learner{actor: mlp.New([]int{3, 90, 1}, 1, rng), critic: mlp.New([]int{3, 17, 1}, 1, rng)}
		var x [2][shards]Matrix
		loss := func(i int, net *mlp.Network) Losses {
			return func(shard int, g *Graph) []Node {
				x[i][shard].Zero(3, 5)
				target := x[i][shard].RowRange(0, 1)
				return []Node{g.SquaredError(g.Apply(net, g.Input(&x[i][shard]), nil), g.Input(&target))}
			}
		}
		fill := func(i, step, shard int) { x[i][shard].Row(step % 3)[shard+i] = float32(1 + step) }
		first, second := loss(0, l.actor), loss(1, l.critic)
		var err error
		if apart {
			l.Trainer, err = NewTrainer(shards, usual, first, second)
		} else {
			l.Trainer, err = NewTrainer(shards, usual, func(shard int, g *Graph) []Node { return append(first(shard, g), second(shard, g)...) })
			fillOne := fill
			fill = func(_, step, shard int) {
				fillOne(0, step, shard)
				fillOne(1, step, shard)
			}
		}
		if err == nil {
			_, err = l.Steps(steps, fill)
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := NewTrainer(shards, usual, first, first); err == nil {
			t.Error("two objectives may train one network")
		}
		return l.state()
	}
	want := train(false)
	for _, cores := range []int{1, 2, 5} {
		runtime.GOMAXPROCS(cores)
		if !slices.Equal(train(true), want) {
			t.Errorf("on %d cores, weights or moments differ from those of the sum", cores)
		}
	}
}

func TestTrainingResumesExactlyFromItsState(t *testing.T) {
	original, resumed := newLearner(t, 2, usual), newLearner(t, 2, usual)
	original.train(t, 4)
	copy(resumed.actor.Params, original.actor.Params)
	copy(resumed.critic.Params, original.critic.Params)
	savedMoments, savedSteps := original.State()
	moments, steps := resumed.State()
	copy(moments, savedMoments)
	*steps = *savedSteps

	original.train(t, 4)
	resumed.train(t, 4)
	if !slices.Equal(original.state(), resumed.state()) {
		t.Error("the resumed run differs")
	}
}

func TestStepsFollowAdamOnTheClippedMeanGradient(t *testing.T) {
	for _, limit := range []float64{0, 0.5} {
		l := newLearner(t, 3, Adam{MaxGradNorm: float32(limit)})
		type moments struct{ mean, square float64 }
		history := map[*float32]moments{}
		for step := 1.0; step <= 5; step++ {
			l.LearningRate = float32(0.01 / step)
			before := []*mlp.Network{l.actor.Clone(), l.critic.Clone()}
			l.train(t, 1)
			for n, net := range l.objectives[0].graphs[0].networks {
				gradient, norm := make([]float64, len(net.Params)), 0.0
				for i := range gradient {
					for _, g := range l.objectives[0].graphs {
						gradient[i] += float64(g.gradients[n].Data[i]) / 3
					}
					norm = math.Hypot(norm, gradient[i])
				}
				for i, g := range gradient {
					if limit > 0 {
						g *= min(1, limit/norm)
					}
					m := history[&net.Params[i]]
					m = moments{0.9*m.mean + 0.1*g, 0.999*m.square + 0.001*g*g}
					history[&net.Params[i]] = m
					move := m.mean / (1 - math.Pow(0.9, step)) / (math.Sqrt(m.square/(1-math.Pow(0.999, step))) + 1e-8)
					if want := float64(before[n].Params[i]) - 0.01/step*move; !(math.Abs(float64(net.Params[i])-want) < 1e-5) {
						t.Fatalf("limit %g, step %g: parameter %d is %g, want %g", limit, step, i, net.Params[i], want)
					}
				}
			}
		}
	}
}

func TestDivergenceIsAnErrorAndChangesNothing(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for name, spoil := range map[string]func(b *batch){
		"NaN feature":        func(b *batch) { b.candidates.Data[0] = nan },
		"infinite state":     func(b *batch) { b.states.Data[0] = inf },
		"NaN advantage":      func(b *batch) { b.advantage.Data[0] = nan },
		"NaN old log-prob":   func(b *batch) { b.oldLogProb.Data[0] = nan },
		"gradient overflows": func(b *batch) { b.states.Data[0] = 1e15 },
	} {
		l := newLearner(t, 2, usual)
		l.train(t, 2)
		before := l.state()
		spoil(&l.batches[1])
		if _, err := l.Step(func(int) {}); !errors.Is(err, ErrNotFinite) {
			t.Errorf("%s: got error %v", name, err)
		}
		if !slices.Equal(l.state(), before) {
			t.Errorf("%s: the state changed", name)
		}
		l.train(t, 1)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	l := newLearner(t, 2, usual)
	l.train(t, 1)
	if allocs := testing.AllocsPerRun(10, func() { _, _ = l.Step(func(int) {}) }); allocs > 0 {
		t.Errorf("a step allocates %g times", allocs)
	}
}

func TestNewTrainerRefusesWhatItCannotTrain(t *testing.T) {
	network := func() *mlp.Network { return mlp.New([]int{features, 1}, 1, rand.New(rand.NewPCG(1, 2))) }
	shared, unused := network(), network()
	for name, build := range map[string]func(m model) []Node{
		"no loss":         func(model) []Node { return nil },
		"unused network":  func(m model) []Node { return m.ppo()[:1] },
		"unlike networks": func(m model) []Node { m.critic = network(); return m.ppo() },
	} {
		if _, err := NewTrainer(2, usual, func(_ int, g *Graph) []Node { return build(model{g, &batch{}, shared, unused}) }); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestAStockOperationInALossIsRefusedByName(t *testing.T) {
	network := mlp.New([]int{features, 1}, 1, rand.New(rand.NewPCG(1, 2)))
	_, err := NewTrainer(1, usual, func(_ int, g *Graph) []Node {
		m := model{g, &batch{}, network, network}
		return []Node{g.SquaredError(gorgonia.Must(gorgonia.Tanh(m.value())), g.Input(&m.advantage))}
	})
	if err == nil || !strings.Contains(err.Error(), "tanh") {
		t.Errorf("got %v", err)
	}
}

func TestShardsDivideTheBatchAndGrowWithTheWork(t *testing.T) {
	for _, c := range []struct{ batch, flops, want int }{
		{1, 1e9, 1}, {64, 1e3, 1}, {256, 76e3, 2}, {1000, 76e3, 4}, {1024, 6e5, 8}, {1 << 16, 6e5, 64},
	} {
		if got := Shards(c.batch, c.flops); got != c.want {
			t.Errorf("Shards(%d, %d) = %d, want %d", c.batch, c.flops, got, c.want)
		}
	}
}
