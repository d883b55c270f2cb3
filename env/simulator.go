package env

import (
	"fmt"
	"slices"
	"sync"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/parallel"
)

// Simulator joins a scenario to a trace. It does not change, so goroutines may share it.
type Simulator struct {
	Scenario Scenario
	Trace    *trace.Trace

	objective   Objective
	flavors     []flavor
	risk        func() *riskModel // worked out on first use
	metered     bool
	linearPower LinearPower
	waiting     *waitingRules // nil unless VMs wait
}

// flavor is what a scenario makes of one of the trace's request sizes.
type flavor struct {
	Request
	whole     Request // on the pool
	price     float64
	oversized bool
}

// NewSimulator returns a simulator, or the reason why the scenario cannot be played.
func NewSimulator(scenario Scenario, t *trace.Trace) (*Simulator, error) {
	if err := scenario.Validate(); err != nil {
		return nil, err
	}
	s := &Simulator{Scenario: scenario, Trace: t, objective: scenario.Objective(), metered: scenario.Metered()}
	s.linearPower, _ = scenario.linearPower()
	s.flavors = make([]flavor, len(t.Flavors))
	for i, size := range t.Flavors {
		f := &s.flavors[i]
		f.Request, f.whole, f.price = scenario.Request(size), Request{Size: size, PerNode: size}, scenario.Prices.Hourly(size)
		f.oversized = !slices.ContainsFunc(scenario.Machines, func(m Machine) bool { return m.Capacity.Holds(&f.PerNode) })
	}
	s.risk = sync.OnceValue(s.newRiskModel)
	if scenario.Overflow == Wait {
		s.waiting = newWaitingRules(s)
	}
	return s, nil
}

// lockstep is the number of episodes that one core plays side by side for a BatchPolicy.
const lockstep = 24

// Run plays the episodes with a policy, on all cores, and returns their outcomes in order.
func (s *Simulator) Run(policy Policy, episodes []Episode) ([]Outcome, error) {
	const chunks = 64
	size := (len(episodes) + chunks - 1) / chunks
	if _, batched := policy.(BatchPolicy); batched && len(s.Scenario.Machines) <= scannedPMs {
		size = max(size, min(2*lockstep, (len(episodes)+3)/4))
	}
	outcomes, errs := make([]Outcome, len(episodes)), make([]error, chunks)
	parallel.For(chunks, func(i int) {
		from, to := min(i*size, len(episodes)), min((i+1)*size, len(episodes))
		errs[i] = s.NewPlayer(nil).Play(outcomes[from:to], policy, episodes[from:to])
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// Player plays episodes on one goroutine, and reuses its memory from call to call.
type Player struct {
	sim          *Simulator
	reward       Reward
	envs         []*Env
	playing      []int // by environment: the position of its episode
	observations []*Observation
	actions      []int
}

// NewPlayer returns a Player. The reward may be nil.
func (s *Simulator) NewPlayer(reward Reward) *Player { return &Player{sim: s, reward: reward} }

// Play sets each outcome to that of the matching episode under policy.
func (p *Player) Play(outcomes []Outcome, policy Policy, episodes []Episode) error {
	width := 1
	batch, batched := policy.(BatchPolicy)
	if batched {
		width = lockstep
	}
	p.playing, p.observations = p.playing[:0], p.observations[:0]
	for next := 0; next < len(episodes) || len(p.playing) > 0; p.collect(outcomes) {
		if next < len(episodes) && len(p.playing) < width {
			if err := p.begin(next, episodes[next]); err != nil {
				return err
			}
			next++
			continue
		}
		for ended := false; !ended; {
			if batched {
				batch.PlaceAll(p.actions[:len(p.playing)], p.observations)
			} else {
				p.actions[0] = policy.Place(p.observations[0])
			}
			for i, e := range p.envs[:len(p.playing)] {
				if _, err := e.Step(p.actions[i]); err != nil {
					return fmt.Errorf("episode at VM %d, VM %d: %w", e.episode.Start, e.VM(), err)
				}
				ended = ended || e.Done()
			}
		}
	}
	return nil
}

func (p *Player) begin(position int, episode Episode) error {
	if len(p.playing) == len(p.envs) {
		p.envs, p.actions = append(p.envs, p.sim.NewEnv(p.reward)), append(p.actions, 0)
	}
	observation, err := p.envs[len(p.playing)].Reset(episode)
	p.playing, p.observations = append(p.playing, position), append(p.observations, observation)
	return err
}

// collect records the episodes that are over and moves their environments behind the others.
func (p *Player) collect(outcomes []Outcome) {
	for i := len(p.playing) - 1; i >= 0; i-- {
		if !p.envs[i].Done() {
			continue
		}
		outcomes[p.playing[i]] = p.envs[i].Outcome()
		last := len(p.playing) - 1
		p.envs[i], p.envs[last] = p.envs[last], p.envs[i]
		p.playing[i], p.observations[i] = p.playing[last], p.observations[last]
		p.playing, p.observations = p.playing[:last], p.observations[:last]
	}
}
