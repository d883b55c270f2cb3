package gym

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

// Callers are a client's own policies, which are asked for each decision over the link.
type Callers struct {
	Policies []experiment.Named

	mu       sync.Mutex
	conn     *Conn
	observer *observer
	message  []byte
	err      error
}

// NewCallers tells the client the spaces, and returns a policy for each name.
func (v *View) NewCallers(c *Conn, names, warnings []string) (*Callers, error) {
	callers := &Callers{conn: c, observer: v.newObserver()}
	for number, name := range names {
		callers.Policies = append(callers.Policies, experiment.Named{Name: name, Policy: caller{callers, number}})
	}
	return callers, c.sendJSON(kindSpaces, v.spaces(warnings))
}

// Play runs a comparison that the callers take part in. It keeps to one core, so that they are asked in
// the same order every time and a seeded policy repeats its results; the client sets the pace anyway.
func (c *Callers) Play(compare func() (*evaluation.Report, error)) (*evaluation.Report, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	report, err := compare()
	if c.err != nil {
		return nil, c.err
	}
	return report, err
}

type caller struct {
	*Callers
	number int
}

// Place implements env.Policy.
func (c caller) Place(o *env.Observation) int {
	var choice [1]int
	c.PlaceAll(choice[:], []*env.Observation{o})
	return choice[0]
}

// PlaceAll implements env.BatchPolicy. After an error it chooses illegally, which ends the play.
func (c caller) PlaceAll(choices []int, observations []*env.Observation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		if err := c.ask(choices, observations); err != nil {
			c.err = fmt.Errorf("%s: %w", c.Policies[c.number].Name, err)
		}
	}
	if c.err != nil {
		choices[0] = -1
	}
}

// Move implements env.Mover, so that a fleet drains as it does under a client's environments.
func (caller) Move(o *env.Observation, d *env.Draft) { env.Drain(mover, o, d) }

// ask sends the caller's number and that of the decisions, their observations and their masks.
func (c caller) ask(choices []int, observations []*env.Observation) error {
	w, n := c.observer, len(observations)
	size := headerSize + 8 + n*(4*w.size+w.actions)
	if size > len(c.message) {
		c.message = make([]byte, size)
	}
	rest := c.message[headerSize:]
	copy(carve[int32](&rest, 2), []int32{int32(c.number), int32(n)})
	w.observe(carve[float32](&rest, n*w.size), carve[bool](&rest, n*w.actions), observations)
	if err := c.conn.send(kindDecide, c.message[:size]); err != nil {
		return err
	}
	_, body, err := c.conn.receive()
	if err != nil {
		return err
	}
	actions, err := actionsIn(body, n)
	for i := 0; i < n && err == nil; i++ {
		choices[i], err = w.choose(observations[i], int(actions[i]), w.nearest)
	}
	return err
}
