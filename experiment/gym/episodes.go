package gym

import (
	"errors"
	"math/rand/v2"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

// Episodes is where environments get their episodes.
type Episodes struct {
	draw func(*rand.Rand) env.Episode
	// cutEarly is for drawn episodes that may run into the end of their split: see env.Vector.
	cutEarly bool
	// withPast gives chosen episodes of a fleet the past that the config asks for.
	withPast func(evaluation.Suite) (evaluation.Suite, error)
}

// fleetWindows is the most windows of a fleet that training draws from. Each may keep a snapshot.
const fleetWindows = 256

// NewEpisodes returns the episodes of a split. In "train" they start anywhere. In "validation" and "test"
// they are drawn from those that eval plays.
func NewEpisodes(sim *env.Simulator, c *config.Config, registry experiment.Registry, split string) (*Episodes, error) {
	if err := oneOf("split", split, "train", "validation", "test"); err != nil {
		return nil, err
	}
	e := &Episodes{withPast: func(s evaluation.Suite) (evaluation.Suite, error) { return s.WithPast(sim, c, registry) }}
	train := sim.Trace.Splits().Train
	var suite evaluation.Suite
	var err error
	switch {
	case split != "train":
		chosen := *c
		chosen.Eval.Split = split
		suite, err = evaluation.Select(sim, &chosen, registry)
	case train.Len() == 0:
		return nil, errors.New("the trace is too short to have a training split")
	case sim.Traits.Continuous:
		suite, err = e.withPast(evaluation.Suite{Episodes: sim.WholeEpisodes(train, fleetWindows)})
		if err == nil && len(suite.Episodes) == 0 {
			err = errors.New("the training split is shorter than one episode; lower env_args.requests")
		}
	default:
		e.cutEarly = !sim.Traits.Shuffled
		e.draw = func(random *rand.Rand) env.Episode {
			return env.Episode{Start: train.Start + random.IntN(train.Len()), End: train.End}
		}
		return e, nil
	}
	e.draw = func(random *rand.Rand) env.Episode { return suite.Episodes[random.IntN(len(suite.Episodes))] }
	return e, err
}
