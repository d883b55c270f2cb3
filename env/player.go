package env

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vmsched/vmsched/internal/parallel"
)

const (
	// lockstep is the number of episodes that one core plays side by side for a BatchPolicy.
	lockstep = 24
	// reportedSteps is the number of steps between a Player's reports.
	reportedSteps = 256
)

// Run plays the episodes with a policy, on all cores, and returns their outcomes in order.
// The bound of an episode is played once, however many policies are run on it.
func (s *Simulator) Run(policy Policy, episodes []Episode) ([]Outcome, error) {
	return s.RunReporting(policy, episodes, nil)
}

// RunReporting is Run for a caller that follows the progress: see Player.Report.
func (s *Simulator) RunReporting(policy Policy, episodes []Episode, report func(episodes float64) error) ([]Outcome, error) {
	const chunks = 64
	size := (len(episodes) + chunks - 1) / chunks
	if s.sideBySide(policy) {
		size = max(size, min(2*lockstep, (len(episodes)+3)/4))
	}
	outcomes, errs := make([]Outcome, len(episodes)), make([]error, chunks)
	parallel.For(min(chunks, len(episodes)), func(i int) {
		from, to := min(i*size, len(episodes)), min((i+1)*size, len(episodes))
		player := Player{Report: report, sim: s, sharesBounds: true}
		errs[i] = player.Play(outcomes[from:to], policy, episodes[from:to])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// Play begins an episode, and lets a policy play it to its end.
func (e *Env) Play(policy Policy, episode Episode) error {
	return e.playUntil(policy, episode, math.MaxInt)
}

// playUntil is Play, but stops at the VM of the given number.
func (e *Env) playUntil(policy Policy, episode Episode, vm int) error {
	o, err := e.Reset(episode)
	for err == nil && !e.Done() && e.next < vm {
		if err := e.LetMove(policy); err != nil {
			return e.blame(err)
		}
		if _, err := e.Step(policy.Place(o)); err != nil {
			return e.blame(err)
		}
	}
	return err
}

// blame says where in an episode a policy made an error.
func (e *Env) blame(err error) error {
	return fmt.Errorf("episode at VM %d, VM %d: %w", e.episode.Start, e.next, err)
}

// sideBySide reports whether a policy gains from making the decisions of several episodes at once.
func (s *Simulator) sideBySide(policy Policy) bool {
	_, batched := policy.(BatchPolicy)
	return batched && len(s.Scenario.Machines) <= scannedPMs && !s.Traits.Continuous
}

// Player plays episodes on one goroutine, and reuses its memory from call to call.
type Player struct {
	// Report, if not nil, is told now and then how many more episodes have been played, with fractions.
	// An error from it ends the play.
	Report func(episodes float64) error

	sim          *Simulator
	reward       Reward
	sharesBounds bool
	plays        []play // the first len(observations) are under way
	observations []*Observation
	actions      []int
	scouts       scouts
}

type play struct {
	*Env
	position int     // of its episode
	reported float64 // the share of it
}

// NewPlayer returns a Player. The reward may be nil.
func (s *Simulator) NewPlayer(reward Reward) *Player { return &Player{sim: s, reward: reward} }

// Play sets each outcome to that of the matching episode under policy.
func (p *Player) Play(outcomes []Outcome, policy Policy, episodes []Episode) error {
	width := 1
	if p.sim.sideBySide(policy) {
		width = lockstep
	}
	p.observations = p.observations[:0]
	for next := 0; next < len(episodes) || len(p.observations) > 0; p.collect(outcomes) {
		var err error
		if next < len(episodes) && len(p.observations) < width {
			err = p.begin(next, episodes[next])
			next++
		} else {
			err = p.step(policy)
		}
		if err == nil && p.Report != nil {
			err = p.Report(p.progress())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) begin(position int, episode Episode) error {
	if len(p.observations) == len(p.plays) {
		p.plays, p.actions = append(p.plays, play{Env: p.sim.newEnv(p.reward, &p.scouts)}), append(p.actions, 0)
	}
	play := &p.plays[len(p.observations)]
	observation, err := play.Reset(episode)
	if err != nil {
		return err
	}
	play.position, play.reported = position, 0
	p.observations = append(p.observations, observation)
	if p.sharesBounds {
		play.shareBound()
	}
	return nil
}

// shareBound takes the bound of the current episode from the simulator, or leaves it there.
func (e *Env) shareBound() {
	if !e.sim.Traits.Objective.Bounded || e.sim.Traits.Continuous {
		return
	}
	if known, found := e.sim.bounds.Load(e.episode); found {
		e.knownBound, e.hasBound = known.(bound), true
	} else {
		e.sim.bounds.Store(e.episode, *e.bound())
	}
}

// step plays on until an episode ends, or a report is due.
func (p *Player) step(policy Policy) error {
	plays := p.plays[:len(p.observations)]
	for steps, ended := 0, false; steps < reportedSteps && !ended; steps++ {
		if len(plays) > 1 {
			policy.(BatchPolicy).PlaceAll(p.actions[:len(plays)], p.observations)
		} else {
			if err := plays[0].LetMove(policy); err != nil {
				return plays[0].blame(err)
			}
			p.actions[0] = policy.Place(p.observations[0])
		}
		for i, e := range plays {
			if _, err := e.Step(p.actions[i]); err != nil {
				return e.blame(err)
			}
			ended = ended || e.Done()
		}
	}
	return nil
}

// progress returns the episodes played since it was last called.
func (p *Player) progress() (episodes float64) {
	for i := range p.observations {
		play, share := &p.plays[i], 1.0
		if !play.Done() {
			played := float64(play.next - play.stage.first)
			share = played / (played + float64(max(play.Remaining(), 1)))
		}
		episodes += share - play.reported
		play.reported = share
	}
	return episodes
}

// collect records the episodes that are over and moves their environments behind the others.
func (p *Player) collect(outcomes []Outcome) {
	for i := len(p.observations) - 1; i >= 0; i-- {
		if !p.plays[i].Done() {
			continue
		}
		outcomes[p.plays[i].position] = p.plays[i].Outcome()
		last := len(p.observations) - 1
		p.plays[i], p.plays[last] = p.plays[last], p.plays[i]
		p.observations[i] = p.observations[last]
		p.observations = p.observations[:last]
	}
}
