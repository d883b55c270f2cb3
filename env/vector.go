package env

import (
	"errors"
	"fmt"
)

// Vector plays many episodes in lockstep, one in each of its slots. When an episode ends, the same
// Step begins the slot's next one, so every slot always has a decision to make.
//
// Its slices have an entry for each slot and are overwritten in place. It belongs to one goroutine:
// to use several cores, give each a Vector.
type Vector struct {
	// CutEarly truncates an episode before the last VM that Episode.End lets it read. That VM then
	// makes the final observation a real decision, which a learner can bootstrap from. Only if all
	// the VMs left are turned away does a truncated episode still end without one.
	CutEarly bool

	Observations []*Observation // the decisions to make

	// What came of the last Step. Where an episode ended, Observations already shows the next one.
	Rewards               []float32
	Terminated, Truncated []bool

	sim     *Simulator
	reward  Reward
	episode func(slot int) Episode
	envs    []*Env
	finals  []*Env // by slot: what the last Step ended, or nil
	spare   []*Env
	scouts  scouts
	fetched int32 // keeps the compiler from dropping the loads of fetchNext
}

// NewVector returns a vector with an episode begun in each slot. It calls episode whenever a slot
// needs a new one. With a nil reward every step gives zero.
func (s *Simulator) NewVector(slots int, reward Reward, episode func(slot int) Episode) (*Vector, error) {
	v := &Vector{
		Observations: make([]*Observation, slots),
		Rewards:      make([]float32, slots),
		Terminated:   make([]bool, slots),
		Truncated:    make([]bool, slots),
		sim:          s,
		reward:       reward,
		episode:      episode,
		envs:         make([]*Env, slots),
		finals:       make([]*Env, slots),
	}
	for slot := range slots {
		if err := v.Restart(slot); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Env returns the environment that plays a slot's current episode. It changes with the episode.
func (v *Vector) Env(slot int) *Env { return v.envs[slot] }

// Final returns the environment whose episode the last Step ended in a slot, or nil if it goes on.
// Its Observation is the final one, and its Outcome is the episode's. It holds until the next Step.
func (v *Vector) Final(slot int) *Env { return v.finals[slot] }

// Reset gives a slot an episode of the caller's choice, and carries out any actions that it has
// already taken. If that fails, or leaves no decision to make, the slot keeps the episode that it had.
func (v *Vector) Reset(slot int, episode Episode, actions ...int32) error {
	e := v.spareEnv()
	_, err := e.Reset(episode)
	for i := 0; i < len(actions) && err == nil; i++ {
		_, err = e.Step(int(actions[i]))
	}
	if err == nil && e.Done() {
		err = ErrEpisodeOver
	}
	if err != nil {
		v.spare = append(v.spare, e)
		return err
	}
	if old := v.envs[slot]; old != nil {
		v.spare = append(v.spare, old)
	}
	v.envs[slot], v.Observations[slot] = e, e.Observation()
	return nil
}

// Restart gives a slot its next episode, passing over those that have no decision to make.
func (v *Vector) Restart(slot int) error {
	const tries = 10_000
	for range tries {
		if err := v.Reset(slot, v.episode(slot)); !errors.Is(err, ErrEpisodeOver) {
			return err
		}
	}
	return errors.New("next to no episode has a VM that fits an empty PM")
}

func (v *Vector) spareEnv() *Env {
	if len(v.spare) == 0 {
		return v.sim.newEnv(v.reward, &v.scouts)
	}
	last := len(v.spare) - 1
	e := v.spare[last]
	v.spare = v.spare[:last]
	return e
}

// Check returns an error unless there is one legal action for each slot. It changes nothing.
func (v *Vector) Check(actions []int32) error {
	if len(actions) != len(v.envs) {
		return fmt.Errorf("%d actions for %d environments", len(actions), len(v.envs))
	}
	for slot, action := range actions {
		if !v.Observations[slot].Legal(int(action)) {
			return fmt.Errorf("environment %d: action %d is not legal", slot, action)
		}
	}
	return nil
}

// Step takes an action in every slot. It stops at an illegal one, after the slots before it have
// moved on, so Check actions that come from outside first.
func (v *Vector) Step(actions []int32) error {
	for slot, final := range v.finals {
		if final != nil {
			v.spare, v.finals[slot] = append(v.spare, final), nil
		}
	}
	v.fetchNext()
	for slot, e := range v.envs {
		step, err := e.Step(int(actions[slot]))
		if err != nil {
			return fmt.Errorf("environment %d: %w", slot, err)
		}
		cut := v.CutEarly && !e.Done() && e.VM() == e.Episode().End-1
		v.Rewards[slot], v.Terminated[slot], v.Truncated[slot] = float32(step.Reward), step.Terminated, step.Truncated || cut
		if !v.Terminated[slot] && !v.Truncated[slot] {
			continue
		}
		v.finals[slot], v.envs[slot] = e, nil
		if err := v.Restart(slot); err != nil {
			v.finals[slot], v.envs[slot] = nil, e
			return err
		}
	}
	return nil
}

// fetchNext brings each slot's next VM into the cache. The slots read far-apart places of the trace,
// and in a loop this short their cache misses overlap.
func (v *Vector) fetchNext() {
	var sum int32
	for _, e := range v.envs {
		if next := e.next + 1; next < len(e.stage.vms) {
			sum += e.stage.vms[next].Flavor
		}
	}
	v.fetched = sum
}

// Masks fills dst with a row of width entries for each slot, which says whether each action is legal.
// A row is false past its cluster's last action. A cluster with more actions than width is an error.
func (v *Vector) Masks(dst []bool, width int) error {
	for slot, o := range v.Observations {
		if actions := o.Cluster.Actions(); actions > width {
			return fmt.Errorf("environment %d has %d actions, and the masks have room for %d", slot, actions, width)
		}
		row := dst[slot*width:][:width]
		clear(row[len(o.AppendMask(row[:0])):])
	}
	return nil
}
