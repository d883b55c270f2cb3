package schedq

import (
	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// guide keeps, for the states that one sampler has seen, the choice that led to the best return.
// A state's hash gives its place in the table, where it pushes out any other.
type guide struct {
	sampler *agents.Sampler
	table   []memento
	states  []uint64 // by step of the memory
}

type memento struct {
	State  uint64
	Return float32
	Choice int32
}

func newGuide(s *agents.Sampler, size int) *guide {
	return &guide{s, make([]memento, size), make([]uint64, len(s.Memory.Steps))}
}

func hash(o *env.Observation) uint64 {
	h := uint64(1)
	mix := func(v *trace.Vector) {
		const odd = 0x9e3779b97f4a7c15
		h = (h ^ h>>29 + uint64(v[0]+v[1]*1_000_003+v[2]*999_983_000_011+v[3]*7_919_000_000_007)) * odd
	}
	mix(&o.Request.Size)
	for action := range o.Cluster.Actions() {
		mix(o.Cluster.Free(action))
	}
	return h
}

func (g *guide) place(state uint64) *memento { return &g.table[state>>32*uint64(len(g.table))>>32] }

// note records the state of an environment's open decision.
func (g *guide) note(environment int) {
	g.states[g.sampler.Memory.Index(0, environment)] = hash(g.sampler.Envs[environment].Observation())
}

// bestOr returns the best choice known for an open decision, or else the given one.
func (g *guide) bestOr(environment int, choice int32) int32 {
	state, actions := g.states[g.sampler.Memory.Index(0, environment)], g.sampler.Actions(environment)
	if m := g.place(state); m.State == state && uint(m.Choice) < uint(len(actions)) && actions[m.Choice] >= 0 {
		return m.Choice
	}
	return choice
}

// learn goes back through the episode that an environment's open decision has just ended, as far as
// the memory reaches.
func (g *guide) learn(environment int, gamma float32) {
	memory, sum := g.sampler.Memory, float32(0)
	for age := range memory.Depth() + 1 {
		i := memory.Index(age, environment)
		step := &memory.Steps[i]
		if step.Ending == agents.Truncated || age > 0 && step.Ending == agents.Terminated {
			return
		}
		sum = step.Reward + gamma*sum
		if m := g.place(g.states[i]); m.State != g.states[i] || sum > m.Return {
			*m = memento{g.states[i], sum, step.Choice}
		}
	}
}

func (g *guide) sync(a agents.Archive, name string) {
	agents.SyncFixed(a, name+"table", g.table)
	agents.SyncFixed(a, name+"states", g.states)
}
