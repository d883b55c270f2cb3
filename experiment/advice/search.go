package advice

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

const (
	// A setting is judged by its hosts on average, plus this share of its hosts at peak.
	peakWeight = 0.1
	// A change of setting must save this share of that sum, since less is mostly luck.
	leastGain = 0.001
	// rounds is the most times that each knob is tried.
	rounds = 3
)

// tuning is the best that was found for the user's own scheduler.
type tuning struct {
	name, phrase string
	policy       env.Policy
	tried        int
	unchanged    bool // nothing beat the current setting

	// For a scheduler that has settings:
	scheduler string              // its name
	file      string              // that of its configuration
	setting   baselines.Scheduler // nil for any other
	rules     baselines.Settings  // the config's, with the setting in place of the current one
	// For any other, the rule that did best.
	rule string
}

// tune searches the settings of the current scheduler or, if it has none, the built-in rules.
func (a *Advice) tune(ctx context.Context, now experiment.Named) (t tuning, err error) {
	t.rules = a.question.Config.Rules
	resources := a.sim.Resources()
	switch setting := t.rules.Scheduler(strings.ToLower(now.Name)).(type) {
	case *baselines.Kubernetes:
		t.scheduler, t.file = "kube-scheduler", kubernetesFile
		err = descend(ctx, a.sim, &t, setting, kubernetesKnobs(slices.Contains(resources, trace.GPU)))
	case *baselines.Nova:
		t.scheduler, t.file = "Nova", novaFile
		err = descend(ctx, a.sim, &t, setting, novaKnobs(slices.Contains(resources, trace.GPU), slices.Contains(resources, trace.Disk)))
	default:
		return a.bestRule(ctx, now)
	}
	t.name, t.phrase = t.scheduler+", tuned", "the tuned "+t.scheduler
	return t, err
}

func (a *Advice) bestRule(ctx context.Context, now experiment.Named) (tuning, error) {
	rules, err := a.question.Registry.Policies(a.sim)
	if err != nil {
		return tuning{}, err
	}
	rules = slices.DeleteFunc(rules, func(rule experiment.Named) bool { return strings.EqualFold(rule.Name, now.Name) })
	rules = slices.Insert(rules, 0, now)
	bar := progress.Start(ctx, "trying the rules on the earlier days", float64(len(rules)))
	defer bar.Close()
	losses, err := judge(a.sim, len(rules), func(i int) env.Policy { return rules[i].Policy }, reportTo(ctx, bar))
	if err != nil {
		return tuning{}, err
	}
	best := rules[pick(losses)]
	return tuning{
		name: "best rule: " + best.Name, phrase: "the rule " + best.Name, rule: best.Name,
		policy: best.Policy, tried: len(rules), unchanged: best.Name == now.Name,
	}, nil
}

// judge returns the loss of each of n policies. It reads no VM of the test split, and does not count the
// first half of the training split, in which the cluster may still be filling.
func judge(sim *env.Simulator, n int, policy func(int) env.Policy, report func(float64) error) ([]float64, error) {
	splits := sim.Trace.Splits()
	earlierDays := []env.Episode{{Start: splits.Train.End / 2, End: splits.Validation.End}}
	losses, errs := make([]float64, n), make([]error, n)
	parallel.For(n, func(i int) {
		var outcomes []env.Outcome
		if outcomes, errs[i] = sim.RunReporting(policy(i), earlierDays, report); errs[i] == nil {
			losses[i] = outcomes[0].PMsOn + peakWeight*float64(outcomes[0].PMsPeak)
		}
	})
	return losses, cmp.Or(errs...)
}

// pick returns the position of the least loss, or 0 if that gains too little over the first.
func pick(losses []float64) int {
	if least := slices.Min(losses); least < losses[0]*(1-leastGain) {
		return slices.Index(losses, least)
	}
	return 0
}

// knob lists the changes that may be made to one aspect of a setting.
type knob[S any] []func(*S)

func newKnob[S, V any](set func(*S, V), values ...V) (k knob[S]) {
	for _, value := range values {
		k = append(k, func(s *S) { set(s, value) })
	}
	return k
}

// descend improves a setting in place, by turning one knob at a time to where it does best.
func descend[S baselines.Scheduler](ctx context.Context, sim *env.Simulator, t *tuning, setting *S, knobs []knob[S]) error {
	bar := progress.Start(ctx, "tuning "+t.scheduler+" on the earlier days", float64(1+rounds*len(slices.Concat(knobs...))))
	defer bar.Close()
	original, known := (*setting).Configuration(), map[string]float64{}
	for _, k := range slices.Repeat(knobs, rounds) {
		candidates := slices.Repeat([]S{*setting}, 1+len(k))
		for i, change := range k {
			change(&candidates[1+i])
		}
		var untried []S
		for _, candidate := range candidates {
			if _, seen := known[candidate.Configuration()]; !seen {
				known[candidate.Configuration()] = 0
				untried = append(untried, candidate)
			}
		}
		bar.Add(float64(max(len(k)-len(untried), 0)))
		losses, err := judge(sim, len(untried), func(i int) env.Policy { return untried[i].Policy() }, reportTo(ctx, bar))
		if err != nil {
			return err
		}
		for i, loss := range losses {
			known[untried[i].Configuration()] = loss
		}
		losses = losses[:0]
		for _, candidate := range candidates {
			losses = append(losses, known[candidate.Configuration()])
		}
		*setting = candidates[pick(losses)]
	}
	t.setting = *setting
	t.policy = (*setting).Policy()
	t.tried = len(known)
	t.unchanged = (*setting).Configuration() == original
	return nil
}

// The knobs keep CPU and memory in every score, and no curve is flat. A setting under which many hosts
// tie would do well here, where the first of them wins, and not under a scheduler that draws one.

func kubernetesKnobs(gpus bool) []knob[baselines.Kubernetes] {
	type setting = baselines.Kubernetes
	// A curve rises from 0 to 10 through one corner. With none it is the straight line of MostAllocated.
	curve := func(s *setting, corner baselines.ShapePoint) {
		s.Strategy, s.Shape = baselines.MostAllocated, nil
		if corner.Score > 0 {
			s.Strategy, s.Shape = baselines.RequestedToCapacityRatio, []baselines.ShapePoint{{}, corner, {Utilization: 100, Score: 10}}
		}
	}
	knobs := []knob[setting]{
		newKnob(curve, []baselines.ShapePoint{{}, {Utilization: 70, Score: 4}, {Utilization: 85, Score: 5}, {Utilization: 40, Score: 7}, {Utilization: 20, Score: 6}}...),
		newKnob(func(s *setting, w [2]int) { s.Fit, s.Balance = w[0], w[1] }, [][2]int{{1, 0}, {2, 1}, {1, 1}, {1, 2}, {1, 4}, {1, 10}}...),
		newKnob(func(s *setting, w [2]int) { s.CPU, s.Mem = w[0], w[1] }, [][2]int{{1, 1}, {2, 1}, {5, 1}, {1, 2}, {1, 5}}...),
	}
	if gpus {
		knobs = append(knobs, newKnob(func(s *setting, w int) { s.GPU = w }, 0, 1, 4, 20))
	}
	return knobs
}

func novaKnobs(gpus, disk bool) []knob[baselines.Nova] {
	type setting = baselines.Nova
	// Disk that is not simulated must not weigh in the real cluster either.
	pack := func(s *setting) { s.CPU, s.RAM, s.Disk = -1, -1, 0 }
	knobs := []knob[setting]{
		{pack},
		newKnob(func(s *setting, m float64) { s.CPU = m }, -4, -2, -1, -0.5, -0.25, 0.25, 0.5, 1),
		newKnob(func(s *setting, m float64) { s.RAM = m }, -4, -2, -1, -0.5, -0.25, 0.25, 0.5, 1),
	}
	if disk {
		knobs = append(knobs, newKnob(func(s *setting, m float64) { s.Disk = m }, -2, -1, -0.25, 0, 0.25))
	}
	if gpus {
		knobs = append(knobs, newKnob(func(s *setting, m float64) { s.PCI = m }, 0, 1, 4, 20))
	}
	return knobs
}
