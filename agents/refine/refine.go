// Package refine learns a scheduler for a large cluster: a weighted sum of local features, which starts
// as the best of a few rules and is refined by evolution strategies.
//
// A candidate is judged by the scenario's own objective over a whole run. So a placement gets the credit
// for what it costs days later, with no reward to design and no value function to learn.
package refine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

var scenarios = []string{"fleet", "gpu-packing"}

// Algorithm is the default learner of the scenarios fleet and gpu-packing, and suits no others.
var Algorithm = agents.Algorithm{Name: "refine", Steps: 15_000_000, Only: scenarios, Defaults: func() agents.Settings {
	return &Settings{Pairs: 8, Sigma: 0.5, LearningRate: 0.7, Requests: 40_000}
}}

// Settings holds the settings of the learner.
type Settings struct {
	Pairs         int      `yaml:"pairs" range:"1,10000" doc:"The perturbations in a generation. Both signs of each play the same run."`
	Sigma         float32  `yaml:"sigma" range:"1e-6,1e3" doc:"The standard deviation of a perturbation. It is larger in proportion for a weight above 1.5."`
	LearningRate  float32  `yaml:"learning_rate" range:"0,100" doc:"How far a generation moves towards its better candidates; it falls to a fifth of that by the end."`
	Requests      int      `yaml:"requests" range:"1,100000000" doc:"About the most requests in a run. A longer training split is thinned at random, anew for each generation."`
	Without       []string `yaml:"without" doc:"The families of features to leave out: lifetimes, batches, order, fit, stranding, room, cards, labels, limits."`
	ExtraFeatures []string `yaml:"extra_features" doc:"Features of your own, by the names that your program gives them. They start with no weight."`
}

// Validate implements agents.Settings.
func (s *Settings) Validate() error {
	if err := features.CheckFamilies(s.Without); err != nil {
		return fmt.Errorf("without: %w", err)
	}
	return nil
}

type learner struct {
	settings Settings
	task     agents.Task
	schema   *features.Schema
	course   *course

	weights    []float32 // of the features in the score, and then those for moves if there is a budget
	scales     []float32 // of each weight's perturbations
	steps      int64
	generation uint64
}

// NewLearner implements agents.Settings.
func (s *Settings) NewLearner(task agents.Task) (agents.Learner, error) {
	l := &learner{settings: *s, task: task}
	if name := task.Sim.Traits.Name; !slices.Contains(scenarios, name) {
		return nil, fmt.Errorf("it learns the scenarios fleet and gpu-packing, not %s; choose another with -agent", name)
	}
	if task.Sim.Known().Len() == 0 {
		return nil, errors.New("the trace is too short to have a training split")
	}
	begin := l.beginWithRule
	if task.Init != nil {
		begin = l.beginWithPolicy
	}
	if err := begin(); err != nil {
		return nil, err
	}
	for _, weight := range l.weights {
		l.scales = append(l.scales, max(1, float32(math.Abs(float64(weight)))/1.5))
	}
	return l, nil
}

// beginWithRule takes the rule that does best on the training and validation splits.
func (l *learner) beginWithRule() (err error) {
	if l.schema = l.task.Features; l.schema == nil {
		spec := features.NewLocalSpec(l.task.Sim, l.settings.Without)
		if l.schema, err = l.task.Compile(spec, l.settings.ExtraFeatures); err != nil {
			return err
		}
	}
	l.course = newCourse(l.task.Sim, l.schema)
	rules := l.withMoves(startingRules(&l.schema.Spec, l.schema.Inputs)...)
	losses, _, err := l.judge(l.course.trial(), rules)
	if err != nil {
		return err
	}
	l.weights = rules[slices.Index(losses, slices.Min(losses))]
	return nil
}

func (l *learner) beginWithPolicy() error {
	init := l.task.Init
	if init.Schema.Local == nil || len(init.Network.Widths) != 2 {
		return errors.New("it can continue only from a policy of its own")
	}
	weights, _ := init.Network.Layer(0)
	l.schema = init.Schema
	l.weights = l.withMoves(weights)[0]
	l.course = newCourse(l.task.Sim, init.Schema)
	return nil
}

// network returns the network of one layer that has these weights.
func network(weights []float32) *mlp.Network {
	return &mlp.Network{Widths: []int{len(weights), 1}, Params: slices.Concat(weights, []float32{0})}
}

// judge returns each candidate's loss on one run, and the steps that all of them took.
func (l *learner) judge(r *run, candidates [][]float32) (losses []float64, steps int64, err error) {
	losses = make([]float64, len(candidates))
	played, errs := make([]int, len(candidates)), make([]error, len(candidates))
	parallel.For(len(candidates), func(i int) {
		losses[i], played[i], errs[i] = r.play(l.actor(candidates[i]))
	})
	for _, n := range played {
		steps += int64(max(n, 1))
	}
	return losses, steps, cmp.Or(errs...)
}

// Learn plays one generation.
func (l *learner) Learn() (agents.Progress, error) {
	random := agents.NewRandom(l.task.Seed, 1+l.generation)
	r, err := l.course.draw(random.Rand, l.settings.Requests)
	if err != nil {
		return agents.Progress{Steps: l.steps}, err
	}
	var candidates [][]float32
	for range l.settings.Pairs {
		plus, minus := slices.Clone(l.weights), slices.Clone(l.weights)
		for j, scale := range l.scales {
			noise := l.settings.Sigma * scale * float32(random.NormFloat64())
			plus[j] += noise
			minus[j] -= noise
		}
		candidates = append(candidates, plus, minus)
	}
	losses, steps, err := l.judge(r, candidates)
	if err != nil {
		return agents.Progress{Steps: l.steps}, err
	}

	left := 1 - float32(l.steps)/float32(max(l.task.Steps, 1))
	rate := l.settings.LearningRate * min(1, 0.2+1.6*max(left, 0)) / float32(l.settings.Pairs)
	centre := slices.Clone(l.weights)
	for i, candidate := range candidates {
		pull := rate * merit(losses, losses[i])
		for j := range l.weights {
			l.weights[j] += pull * (candidate[j] - centre[j])
		}
	}
	l.steps += steps
	l.generation++
	slices.Sort(losses)
	return agents.Progress{Steps: l.steps, Loss: losses[len(losses)/2]}, nil
}

// merit ranks a loss among all, from 1 for the lowest to -1 for the highest. Ranks keep one disastrous
// candidate from deciding the step alone.
func merit(losses []float64, loss float64) float32 {
	lead := 0
	for _, other := range losses {
		lead += cmp.Compare(other, loss)
	}
	return float32(lead) / float32(len(losses)-1)
}

func (l *learner) Policy() *policy.Policy {
	placing, moving := l.split(l.weights)
	p := policy.New(l.schema, network(placing))
	p.Moves = moving
	return p
}

func (l *learner) Sync(a agents.Archive) {
	a.Sync("steps", &l.steps)
	a.Sync("generation", &l.generation)
	agents.SyncFixed(a, "weights", l.weights)
	agents.SyncFixed(a, "scales", l.scales)
}
