package agents

import "github.com/vmsched/vmsched/env"

// Episode draws a training episode. It depends on nothing but random and the task, so a checkpoint
// need keep only the seed.
func (c *Core) Episode(random *Random) env.Episode {
	train := c.Task.Sim.Trace.Splits().Train
	return env.Episode{
		Start: train.Start + random.IntN(train.Len()),
		End:   train.End,
		PMs:   c.Task.MinPMs + random.IntN(c.Task.MaxPMs-c.Task.MinPMs+1),
	}
}
