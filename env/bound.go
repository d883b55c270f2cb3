package env

import "math"

// The bound is the same episode played by an Env whose cluster is one node that holds everything.

// request returns how a flavour is placed: the pool splits nothing.
func (e *Env) request(f *flavor) *Request {
	if e.isPool {
		return &f.whole
	}
	return &f.Request
}

func (e *Env) growPool(pms int) {
	c := &e.cluster
	for pm := e.pms; pm < e.pms+pms; pm++ {
		for range e.sim.Scenario.Nodes {
			c.pooled.free.Add(&c.layout.machine(pm).Capacity)
			c.pooled.capacity.Add(&c.layout.machine(pm).Capacity)
		}
	}
	c.free, c.capacity = append(c.free[:0], c.pooled.free), append(c.capacity[:0], c.pooled.capacity)
}

// bound returns the outcome of the current episode on the pool, which it plays once.
func (e *Env) bound() *Outcome {
	if e.pool == nil {
		e.pool = &Env{sim: e.sim, isPool: true}
	}
	if !e.hasBound {
		e.pool.playFirstFit(e.episode)
		e.hasBound = true
	}
	return &e.pool.totals
}

func (e *Env) playFirstFit(episode Episode) *Outcome {
	for e.begin(episode); !e.Done(); {
		if _, err := e.Step(e.observation.first); err != nil {
			panic(err) // an episode that is not over has a legal action
		}
	}
	return e.tally()
}

// shortfall returns the distance from the bound. The floor at zero absorbs rounding in energy, and
// a blocked queue that is charged less than the pool's wait past the trace's last time.
func (e *Env) shortfall() float64 {
	gap := e.tally().Value - e.bound().Value
	if e.sim.objective.Maximize {
		gap = -gap
	}
	return math.Max(gap, 0)
}

// Remaining returns the number of requests from the current one until the bound's episode ends.
// It is hindsight, for critics and baselines in training.
func (e *Env) Remaining() int {
	if e.sim.Scenario.Overflow != Stop {
		return e.limit - e.next
	}
	return e.episode.Start + e.bound().Allocations - e.next
}
