package agents

import (
	"errors"
	"slices"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/settings"
)

// The size of a lesson in imitation. Its steps do not count towards the run's.
const (
	lessonEnvs    = 64
	lessonSteps   = 4 // of each environment, between updates
	lessonUpdates = 400
	lessonRate    = 0.01
)

// imitate trains the actor to choose as a built-in heuristic does, on the states that the heuristic leads to.
func (c *Core) imitate(name string) error {
	if c.Layout.Afterstate || c.Task.Init != nil {
		return errors.New("only a new network that scores actions can begin as a heuristic, so neither SchedQ nor -init can")
	}
	rule, err := c.heuristic(name)
	if err != nil {
		return err
	}
	samplers, err := c.NewSamplers(Sampling{Envs: lessonEnvs, Samplers: 1, Shortlist: 2 * maxPMs}, lessonEnvs, lessonSteps)
	if err != nil {
		return err
	}
	s, batch := samplers[0], c.NewMinibatch()
	var weights nn.Matrix // of the steps: 0 where the heuristic's action is not among the choices
	weights.Resize(1, lessonEnvs*lessonSteps)
	trainer, err := nn.NewTrainer(1, nn.Adam{LearningRate: lessonRate}, func(_ int, g *nn.Graph) []nn.Node {
		logProbs := g.LogSoftmax(batch.ScoreNode(g, c.Actor), g.Input(&batch.Mask))
		return []nn.Node{g.PolicyGradient(g.Pick(logProbs, g.Input(&batch.Choices)), g.Input(&weights))}
	})
	if err != nil {
		return err
	}
	for range lessonUpdates {
		var steps []int32
		for range lessonSteps {
			if err := s.Observe(); err != nil {
				return err
			}
			s.Open.Greedy(s.Choices, &s.Scores)
			for d, o := range s.Envs.Observations {
				weights.Data[len(steps)] = 0
				if choice := choiceOf(s.Actions(d), rule.Place(o)); choice >= 0 {
					s.Choices[d], weights.Data[len(steps)] = int32(choice), 1
				}
				steps = append(steps, s.Buffer.Index(0, d))
			}
			if err := s.Step(); err != nil {
				return err
			}
		}
		if _, err := trainer.Step(func(int) { batch.Load(s.Buffer, steps) }); err != nil {
			return err
		}
	}
	return nil
}

// choiceOf returns the first of the choices that takes the same PM and node as wanted, or -1.
func choiceOf(choices []int32, wanted int) int {
	wanted, _ = env.SplitChoice(wanted)
	return slices.IndexFunc(choices, func(choice int32) bool {
		action, _ := env.SplitChoice(int(choice))
		return choice >= 0 && action == wanted
	})
}

func (c *Core) heuristic(name string) (env.Policy, error) {
	var names []string
	for _, h := range baselines.All() {
		if h.Name == name {
			return h.New(c.Task.Sim)
		}
		names = append(names, h.Name)
	}
	return nil, settings.Unknown("heuristic", name, names)
}
