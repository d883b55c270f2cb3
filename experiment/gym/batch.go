package gym

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/parallel"
)

// mover finds new places for the VMs that a fleet drains, since a client only places new ones.
var mover = baselines.BestFit

// batch is a client's environments. Its arrays have a row for each, and lie within message.
type batch struct {
	*View
	episodes *Episodes
	figures  []evaluation.Figure
	shards   []*shard
	begun    bool // a reset has succeeded, and nothing has failed halfway since

	// message holds the header, these arrays in order, and then a record for each episode that has ended.
	message               []byte
	observations, rewards []float32
	masks                 []bool
	terminated, truncated []bool
	fixedSize             int // of the message without records
}

// shard is the environments from one number on, which one core steps.
type shard struct {
	*observer
	first   int
	vector  *env.Vector
	randoms []rand.PCG
	choices []int32
	records []byte
	final   []float32
	mask    []bool
	err     error
}

// Serve runs environments for a client until it has gone.
func (v *View) Serve(c *Conn, envs int, episodes *Episodes, reward env.Reward, warnings []string) error {
	b, err := v.newBatch(envs, episodes, reward)
	if err != nil {
		return err
	}
	s := v.spaces(warnings)
	b.describeFigures(&s)
	err = c.sendJSON(kindSpaces, s)
	for err == nil {
		err = b.answer(c)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (v *View) newBatch(envs int, episodes *Episodes, reward env.Reward) (*batch, error) {
	rowSize := 4*v.size + 4 + v.actions + 2
	if most := maxBody / 2 / rowSize; envs < 1 || envs > most {
		return nil, fmt.Errorf("the number of environments must be from 1 to %d at this size of observation, not %d", most, envs)
	}
	b := &batch{View: v, episodes: episodes, fixedSize: headerSize + envs*rowSize}
	b.message = make([]byte, b.fixedSize)
	b.carve(envs)
	// A shard is some microseconds of work, which pays for handing it to another core.
	const actionsPerShard = 640
	size := max(actionsPerShard/v.actions, 1)
	for first := 0; first < envs; first += size {
		slots := min(size, envs-first)
		b.shards = append(b.shards, &shard{
			observer: v.newObserver(), first: first, randoms: make([]rand.PCG, slots), choices: make([]int32, slots),
			final: make([]float32, v.size), mask: make([]bool, v.actions),
		})
	}
	return b, b.eachShard(func(s *shard) (err error) {
		draw := func(slot int) env.Episode { return episodes.draw(rand.New(&s.randoms[slot])) }
		s.vector, err = v.sim.NewVector(len(s.randoms), reward, draw)
		return err
	})
}

func (b *batch) carve(envs int) {
	rest := b.message[headerSize:]
	b.observations, b.rewards = carve[float32](&rest, envs*b.size), carve[float32](&rest, envs)
	b.masks = carve[bool](&rest, envs*b.actions)
	b.terminated = carve[bool](&rest, envs)
	b.truncated = carve[bool](&rest, envs)
}

// describeFigures sorts the columns of eval's table of episodes into numbers and constant texts.
func (b *batch) describeFigures(s *spaces) {
	s.Constants = map[string]string{}
	for _, figure := range evaluation.Figures(b.sim) {
		numpyType := "f8"
		switch sample := figure.Of(new(env.Outcome)).(type) {
		case string:
			s.Constants[figure.Key] = sample
			continue
		case int:
			numpyType = "i8"
		case bool:
			numpyType = "?"
		}
		b.figures, s.Figures = append(b.figures, figure), append(s.Figures, [2]string{figure.Key, numpyType})
	}
}

// answer handles one message. A request that fails is the client's error, and the link stays open.
func (b *batch) answer(c *Conn) error {
	k, body, err := c.receive()
	if err != nil {
		return err
	}
	if k == kindReset {
		err = b.reset(body)
	} else {
		err = b.step(body)
	}
	if err != nil {
		return c.Fail(err)
	}
	before := cap(b.message)
	b.message = b.message[:b.fixedSize]
	for _, s := range b.shards {
		b.message = append(b.message, s.records...)
	}
	if cap(b.message) != before {
		b.carve(len(b.rewards))
	}
	return c.send(kindState, b.message)
}

// reset has a seed for each environment and, if it chooses their first episodes, a start and a length.
type reset struct {
	Seeds            []uint64
	Starts, Requests []int
}

func (b *batch) reset(body []byte) error {
	var r reset
	if err := json.Unmarshal(body, &r); err != nil {
		return err
	}
	if envs := len(b.rewards); len(r.Seeds) != envs || r.Starts != nil && (len(r.Starts) != envs || len(r.Requests) != envs) {
		return fmt.Errorf("a reset needs a value for each of the %d environments", envs)
	}
	var chosen evaluation.Suite
	for i, start := range r.Starts {
		if vms := len(b.sim.Trace.VMs); start < 0 || start >= vms && !b.sim.Traits.Shuffled {
			return fmt.Errorf("start %d is not a VM of the trace, which has VMs 0 to %d", start, vms-1)
		}
		chosen.Episodes = append(chosen.Episodes, env.Episode{Start: start, Requests: r.Requests[i]})
	}
	chosen, err := b.episodes.withPast(chosen)
	if err != nil {
		return err
	}
	return b.advance(func(s *shard) error {
		for slot := range s.randoms {
			s.randoms[slot].Seed(r.Seeds[s.first+slot], 0)
		}
		return b.restart(s, chosen.Episodes)
	})
}

// restart gives each of a shard's environments its chosen episode, or else a drawn one.
func (b *batch) restart(s *shard, chosen []env.Episode) (err error) {
	for slot := 0; slot < len(s.randoms) && err == nil; slot++ {
		if chosen == nil {
			err = s.vector.Restart(slot)
		} else if err = s.vector.Reset(slot, chosen[s.first+slot]); errors.Is(err, env.ErrEpisodeOver) {
			err = fmt.Errorf("the episode at VM %d is over before its first decision", chosen[s.first+slot].Start)
		}
	}
	s.vector.CutEarly = b.episodes.cutEarly && chosen == nil
	return err
}

// step takes an action in every environment, or none if one is illegal. The body ends with a number
// that, unless it is 0, asks for the nearest legal action this once.
func (b *batch) step(body []byte) error {
	envs := len(b.rewards)
	actions, err := actionsIn(body, envs+1)
	if err != nil {
		return err
	}
	if !b.begun {
		return errors.New("call reset before step")
	}
	lenient := b.nearest || actions[envs] != 0
	for _, s := range b.shards {
		for slot, o := range s.vector.Observations {
			choice, err := b.choose(o, int(actions[s.first+slot]), lenient)
			if err != nil && envs > 1 {
				return fmt.Errorf("environment %d: %w", s.first+slot, err)
			} else if err != nil {
				return err
			}
			s.choices[slot] = int32(choice)
		}
	}
	return b.advance(func(s *shard) error {
		if err := s.vector.Step(s.choices); err != nil {
			return err
		}
		b.showStep(s)
		return nil
	})
}

// advance takes each shard to its next decisions, and writes those into the message.
func (b *batch) advance(change func(*shard) error) error {
	err := b.eachShard(func(s *shard) error {
		s.records = s.records[:0]
		if err := change(s); err != nil {
			return err
		}
		for slot := range s.choices {
			if err := s.vector.Env(slot).LetMove(mover); err != nil {
				return err
			}
		}
		s.observe(b.observations[s.first*b.size:], b.masks[s.first*b.actions:], s.vector.Observations)
		return nil
	})
	b.begun = err == nil
	return err
}

// eachShard does work on all cores, and returns the first shard's error.
func (b *batch) eachShard(work func(*shard) error) (err error) {
	parallel.For(len(b.shards), func(i int) { b.shards[i].err = work(b.shards[i]) })
	for _, s := range b.shards {
		err = cmp.Or(err, s.err)
	}
	return err
}

// showStep writes what came of a shard's step into the message, and into its records.
func (b *batch) showStep(s *shard) {
	v, from := s.vector, s.first
	for slot := range s.choices {
		if final := v.Final(slot); final != nil {
			b.record(s, from+slot, final)
		}
	}
	copy(b.rewards[from:], v.Rewards)
	copy(b.terminated[from:], v.Terminated)
	copy(b.truncated[from:], v.Truncated)
}

// record appends an ended episode: its environment's number, its final observation and mask, and its figures.
func (b *batch) record(s *shard, number int, final *env.Env) {
	s.observe(s.final, s.mask, []*env.Observation{final.Observation()})
	s.records = binary.NativeEndian.AppendUint32(s.records, uint32(number))
	s.records, _ = binary.Append(s.records, binary.NativeEndian, s.final) // these types cannot fail
	s.records, _ = binary.Append(s.records, binary.NativeEndian, s.mask)
	outcome := final.Outcome()
	outcome.Truncated = outcome.Truncated || !final.Done()
	for _, figure := range b.figures {
		switch value := figure.Of(&outcome).(type) {
		case int:
			s.records = binary.NativeEndian.AppendUint64(s.records, uint64(value))
		case float64:
			s.records = binary.NativeEndian.AppendUint64(s.records, math.Float64bits(value))
		default:
			s.records, _ = binary.Append(s.records, binary.NativeEndian, value)
		}
	}
}
