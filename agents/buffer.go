package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
)

// Ending says whether, and how, a step ended its episode.
type Ending int32

// The endings of a step.
const (
	Continued Ending = iota
	Terminated
	// Truncated marks the last decision that an episode's split lets it read. Nothing follows it to
	// bootstrap from, so it is not learnt from: it is the final observation of the step before it.
	Truncated
)

// Experience is a stored step: a decision and what came of it.
type Experience struct {
	First, Records int32 // its records within their slot
	Choice         int32
	Reward         float32
	Ending         Ending
}

// Buffer is a ring of a sampler's latest steps. A slot holds one step of each environment, and the
// decisions that are being made overwrite the oldest slot. A step is named by its index in Steps.
type Buffer struct {
	Steps []Experience

	envs, slots int
	schema      *features.Schema
	mostRecords int // in a slot
	records     []float32
	// behavior holds the chance that each choice had of being made, laid out like the actor's outputs.
	behavior []float32
	ring     struct {
		Head, Filled int64 // the slot of the open decisions, and the number of finished slots
		SlotRecords  int64 // the room in each slot
	}
}

// newBuffer returns a buffer for depth+1 steps of each environment, of up to longest records each,
// which may grow to mostBytes.
func newBuffer(schema *features.Schema, envs, depth, longest int, mostBytes int64) *Buffer {
	b := &Buffer{Steps: make([]Experience, envs*(depth+1)), envs: envs, slots: depth + 1, schema: schema}
	b.mostRecords = min(envs*longest, int(mostBytes/4/int64(b.slots*schema.Width)))
	return b
}

// Depth returns the number of finished steps that the buffer holds of each environment.
func (b *Buffer) Depth() int { return int(b.ring.Filled) }

// Index returns the step that an environment took age steps ago. Age 0 is its open decision.
func (b *Buffer) Index(age, environment int) int32 {
	slot := int(b.ring.Head) - age
	if slot < 0 {
		slot += b.slots
	}
	return int32(slot*b.envs + environment)
}

// Next returns the step after step i in the same environment.
func (b *Buffer) Next(i int32) int32 {
	i += int32(b.envs)
	if int(i) >= len(b.Steps) {
		i -= int32(len(b.Steps))
	}
	return i
}

// Return looks up to n steps ahead from step i, within its episode. Its estimate of the return is sum,
// plus discount times the value of the decision in step next. The discount is 0 if the episode terminated.
func (b *Buffer) Return(i int32, n int, gamma float32) (sum, discount float32, next int32) {
	discount = 1
	for ; n > 0 && b.Steps[i].Ending != Truncated; n-- {
		sum += discount * b.Steps[i].Reward
		if b.Steps[i].Ending == Terminated {
			return sum, 0, i
		}
		discount *= gamma
		i = b.Next(i)
	}
	return sum, discount, i
}

// Draw fills steps with random ones that have at least n finished steps after them. It passes over
// truncated ones, unless the buffer holds next to nothing else.
func (b *Buffer) Draw(steps []int32, n int, random *Random) {
	const tries = 100
	ages := uint64(b.Depth() - n)
	for j := range steps {
		for range tries {
			// Each half of 64 random bits is scaled to its range.
			bits := random.source.Uint64()
			high, low := bits>>32, uint64(uint32(bits))
			age, environment := (high*ages)>>32, (low*uint64(b.envs))>>32
			steps[j] = b.Index(n+1+int(age), int(environment))
			if b.Steps[steps[j]].Ending != Truncated {
				break
			}
		}
	}
}

// first returns the position of step i's first record.
func (b *Buffer) first(i int32) int32 {
	slot := int32(uint32(i) / uint32(b.envs))
	return slot*int32(b.ring.SlotRecords) + b.Steps[i].First
}

func (b *Buffer) record(position int32) []float32 {
	return b.records[int(position)*b.schema.Width:][:b.schema.Width]
}

// behaviorOf returns the chance that each choice of step i had.
func (b *Buffer) behaviorOf(i int32) []float32 {
	return b.behavior[int(b.first(i))*b.schema.Outputs:][:int(b.Steps[i].Records)*b.schema.Outputs]
}

// open writes the decisions that are to be made.
func (b *Buffer) open(decisions *features.Batch) error {
	if err := b.makeRoom(decisions.Records.Cols); err != nil {
		return err
	}
	slot := b.records[b.ring.Head*b.ring.SlotRecords*int64(b.schema.Width):]
	clear(slot[:decisions.Records.Cols*b.schema.Width]) // brings it into the cache faster than Records' scattered stores do
	kernel.Records(slot, &decisions.Records)
	steps := b.Steps[b.Index(0, 0):][:b.envs]
	for d := range steps {
		steps[d] = Experience{First: int32(d), Records: 1}
		if b.schema.Ragged() {
			steps[d] = Experience{First: decisions.Offsets[d], Records: decisions.Offsets[d+1] - decisions.Offsets[d]}
		}
	}
	return nil
}

// advance counts the open decisions as finished.
func (b *Buffer) advance() {
	b.ring.Head = (b.ring.Head + 1) % int64(b.slots)
	b.ring.Filled = min(b.ring.Filled+1, int64(b.slots))
}

func (b *Buffer) makeRoom(slotRecords int) error {
	switch {
	case slotRecords <= int(b.ring.SlotRecords):
		return nil
	case slotRecords > b.mostRecords:
		return fmt.Errorf("the stored steps would pass the limit of %d GiB: keep fewer", maxBufferBytes>>30)
	case slotRecords > b.mostRecords/2: // one last copy makes less garbage than many
		slotRecords = b.mostRecords
	case b.schema.Ragged(): // clusters start empty, with few choices, so this leaves room for more
		slotRecords = min(max(slotRecords*5/4, 8*b.envs), b.mostRecords)
	}
	b.records = b.widen(b.records, slotRecords*b.schema.Width)
	b.behavior = b.widen(b.behavior, slotRecords*b.schema.Outputs)
	b.ring.SlotRecords = int64(slotRecords)
	return nil
}

// widen returns a copy of values in which each slot has the given size.
func (b *Buffer) widen(values []float32, size int) []float32 {
	wider, old := make([]float32, b.slots*size), len(values)/b.slots
	for slot := range min(b.Depth()+1, b.slots) {
		copy(wider[slot*size:], values[slot*old:][:old])
	}
	return wider
}

func (b *Buffer) sync(a Archive, name string) {
	a.Sync(name+"ring", &b.ring)
	a.Sync(name+"records", &b.records)
	SyncFixed(a, name+"steps", b.Steps)
	if a.Lacks(name + "behavior") { // format 1 took every legal choice to be as likely as any other
		b.behavior = slices.Repeat([]float32{1}, len(b.records)/b.schema.Width*b.schema.Outputs)
	} else {
		a.Sync(name+"behavior", &b.behavior)
	}
	if a.Restoring() && !b.consistent() {
		a.Fail(errors.New("the stored steps do not fit their buffer"))
	}
}

func (b *Buffer) consistent() bool {
	ring, slots := b.ring, int64(b.slots)
	for _, step := range b.Steps {
		if step.First < 0 || step.Records < 0 || int64(step.First)+int64(step.Records) > ring.SlotRecords {
			return false
		}
	}
	return ring.Head >= 0 && ring.Head < slots && ring.Filled >= 0 && ring.Filled <= slots &&
		ring.SlotRecords == int64(len(b.records)/b.slots/b.schema.Width) &&
		ring.SlotRecords == int64(len(b.behavior)/b.slots/b.schema.Outputs)
}
