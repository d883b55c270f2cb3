package agents

import (
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
)

// fleetWindows is the number of training episodes into which a fleet's training split is cut.
const fleetWindows = 32

// Episode draws a training episode. It depends on nothing but random and the task, so a checkpoint
// need keep only the seed.
func (c *Core) Episode(random *Random) env.Episode {
	if len(c.windows) > 0 {
		return c.windows[random.IntN(len(c.windows))]
	}
	train := c.Task.Sim.Trace.Splits().Train
	return env.Episode{
		Start: train.Start + random.IntN(train.Len()),
		End:   train.End,
		PMs:   c.Task.MinPMs + random.IntN(c.Task.MaxPMs-c.Task.MinPMs+1),
	}
}

// cutWindows returns the training episodes of a fleet, or none in another scenario. Each begins with
// the cluster that a tidy heuristic has left, since an episode of a fleet otherwise replays all its past.
func cutWindows(sim *env.Simulator) (windows []env.Episode, err error) {
	if sim.Traits.Name != "fleet" {
		return nil, nil
	}
	train := sim.Trace.Splits().Train
	e := sim.NewEnv(nil)
	o, err := e.Reset(env.Episode{End: train.End, Requests: train.Len()})
	for length := train.Len()/fleetWindows + 1; err == nil && !e.Done(); {
		if o.Placed%length == 0 {
			windows = append(windows, env.Episode{From: e.Snapshot(), Start: e.VM(), End: train.End, Requests: length})
		}
		_, err = e.Step(baselines.PackBalance.Place(o))
	}
	return windows, err
}
