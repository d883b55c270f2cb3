package schedq

import (
	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/features"
)

// guide keeps, for the states that one sampler has seen, the choice that led to the best return.
// A state's hash gives its place in the table, where it pushes out any other.
type guide struct {
	sampler *agents.Sampler
	table   []bestChoice
	states  []uint64     // by step of the buffer; unknownState for one that the guide leaves alone
	entries []bestChoice // the table's, for the open decisions
}

type bestChoice struct {
	State  uint64
	Return float32
	Choice int32
}

const unknownState = 0

func newGuide(s *agents.Sampler, size int) *guide {
	return &guide{sampler: s, table: make([]bestChoice, size), states: make([]uint64, len(s.Buffer.Steps))}
}

func hash(o *env.Observation) uint64 {
	h := uint64(1)
	mix := func(v *trace.Vector) {
		const odd = 0x9e3779b97f4a7c15
		amounts := uint64(v[0] + v[1]*1_000_003 + v[2]*999_983_000_011 + v[3]*7_919_000_000_007)
		h = ((h ^ (h >> 29)) + amounts) * odd
	}
	mix(&o.Request.Size)
	for action := range o.Cluster.Actions() {
		mix(o.Cluster.Free(action))
	}
	return h
}

// entry returns a state's place in the table.
func (g *guide) entry(state uint64) *bestChoice {
	high := state >> 32
	return &g.table[(high*uint64(len(g.table)))>>32]
}

// steer notes the states of the open decisions. Where it knows a best choice, it makes the sampler
// replay that with the given chance.
func (g *guide) steer(chance float32) {
	s := g.sampler
	states := g.states[s.Buffer.Index(0, 0):][:len(s.Choices)]
	for d, o := range s.Envs.Observations {
		states[d] = unknownState
		if !s.Shortlisted(d) { // a shortlist is partly random, so a stored choice would name another action
			states[d] = hash(o)
		}
	}
	// The table is far larger than the cache, so the entries are read in a loop of their own, whose misses overlap.
	g.entries = g.entries[:0]
	for _, state := range states {
		g.entries = append(g.entries, *g.entry(state))
	}
	for d, known := range g.entries {
		if states[d] == unknownState || known.State != states[d] {
			continue
		}
		actions := s.Actions(d)
		if uint(known.Choice) >= uint(len(actions)) || actions[known.Choice] == features.NoAction {
			continue
		}
		for k := range actions {
			s.Probs.Row(k)[d] *= 1 - chance
		}
		s.Probs.Row(int(known.Choice))[d] += chance
	}
}

// learn goes back through each episode that has just terminated, as far as the buffer reaches.
func (g *guide) learn(gamma float32) {
	buffer := g.sampler.Buffer
	for d, terminated := range g.sampler.Envs.Terminated {
		var sum float32
		for age := 1; terminated && age <= buffer.Depth(); age++ {
			i := buffer.Index(age, d)
			step, state := &buffer.Steps[i], g.states[i]
			if age > 1 && step.Ending != agents.Continued {
				break
			}
			sum = step.Reward + gamma*sum
			if known := g.entry(state); state != unknownState && (known.State != state || sum > known.Return) {
				*known = bestChoice{state, sum, step.Choice}
			}
		}
	}
}

func (g *guide) sync(a agents.Archive, name string) {
	agents.SyncFixed(a, name+"table", g.table)
	agents.SyncFixed(a, name+"states", g.states)
}
