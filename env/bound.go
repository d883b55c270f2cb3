package env

import "github.com/vmsched/vmsched/env/trace"

// bound is the best that any policy could make of an episode.
type bound struct {
	value float64
	cut   bool // it reached Episode.End before it was over
	// Where it ended, if it was played.
	vm   int
	time trace.Time
}

// bound returns that of the current episode, which it works out once.
func (e *Env) bound() *bound {
	if !e.hasBound {
		e.knownBound = e.sim.rules.bound(e)
		e.hasBound = !e.sim.Traits.Continuous // a continuous run's bound changes as it goes on, so it is not kept
	}
	return &e.knownBound
}

// playPool plays the current episode on one pool that holds all of the cluster's resources.
func (e *Env) playPool() bound {
	if e.pool == nil {
		e.pool = e.sim.NewEnv(nil)
		e.pool.isPool = true
	}
	pool := e.pool
	for pool.begin(e.episode); !pool.Done(); pool.advance() {
		pool.cluster.total.free.Sub(&pool.observation.Request.Size)
		pool.started(0)
		e.sim.rules.placed(pool)
		pool.next++
	}
	return bound{pool.tally().Value, pool.truncated, pool.next, pool.cluster.Now}
}

// pooled returns the resources of the open PMs from one number up to another.
func (c *catalog) pooled(from, to int) (total trace.Vector) {
	for pm := from; pm < to; pm++ {
		if machine := &c.machines[c.typeOf(pm)]; !machine.Closed {
			for range c.layout.Nodes {
				total.Add(&machine.Capacity)
			}
		}
	}
	return total
}

func (e *Env) growPool(fromPM, toPM int) {
	added := e.stage.catalog.pooled(fromPM, toPM)
	e.cluster.total.free.Add(&added)
	e.cluster.total.capacity.Add(&added)
}

// poolCluster leaves only the totals of a restored cluster. An overfull node counts as just full: its
// excess is added to the pool's capacity, and does not take from what is free elsewhere.
func (e *Env) poolCluster() {
	c := &e.cluster
	total, now := c.total, c.Now
	for _, free := range c.free {
		for r, amount := range free {
			total.free[r] -= min(amount, 0)
			total.capacity[r] -= min(amount, 0)
		}
	}
	c.reset(c.catalog)
	c.total, c.Now = total, now
}

func (e *Env) playFirstFit(episode Episode) *Outcome {
	for e.begin(episode); !e.Done(); {
		if _, err := e.Step(e.observation.FirstLegal()); err != nil {
			panic(err) // an episode that is not over has a legal action
		}
	}
	return e.tally()
}

// shortfall returns the distance from the bound. The floor at zero absorbs rounding.
func (e *Env) shortfall() float64 {
	gap := e.tally().Value - e.bound().value
	if e.sim.Traits.Objective.Maximize {
		gap = -gap
	}
	return max(gap, 0)
}

// Remaining returns the number of requests from the current one until the longest play of the episode
// ends. It is hindsight, for critics and baselines in training.
func (e *Env) Remaining() int {
	if e.sim.Traits.Stops {
		return e.bound().vm - e.next
	}
	return e.stage.limit - e.next
}
