package agents

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/policy/features"
)

// Ending says whether, and how, a step ended its episode.
type Ending int32

// The endings of a step.
const (
	Continued Ending = iota
	Terminated
	Truncated
)

// Step is a stored decision and what came of it.
type Step struct {
	First, Records int32 // its records within their slot
	Choice         int32
	Reward         float32
	Ending         Ending
}

// Memory is a ring of a sampler's latest steps. A slot holds one step of each environment, and the
// newest slot holds the decisions that are still to be made. A step is named by its index in Steps.
type Memory struct {
	Steps []Step

	envs, slots int
	width       int
	ragged      bool // a decision has a record for each choice
	mostRecords int  // in a slot
	records     []float32
	state       struct {
		Head, Filled int64 // the newest slot, and the number of finished ones
		SlotRecords  int64 // the room in each slot
	}
}

// newMemory returns a memory that may grow to most bytes.
func newMemory(envs, depth, width int, ragged bool, most int64) *Memory {
	m := &Memory{Steps: make([]Step, envs*(depth+1)), envs: envs, slots: depth + 1, width: width, ragged: ragged}
	m.mostRecords = int(most / 4 / int64(m.slots*width))
	return m
}

// Depth returns the number of finished steps that the memory holds of each environment.
func (m *Memory) Depth() int { return int(m.state.Filled) }

// Index returns the step that an environment took age steps ago. Age 0 is its open decision.
func (m *Memory) Index(age, environment int) int32 {
	slot := int(m.state.Head) - age
	if slot < 0 {
		slot += m.slots
	}
	return int32(slot*m.envs + environment)
}

// Next returns the step after step i in the same environment.
func (m *Memory) Next(i int32) int32 {
	if i += int32(m.envs); int(i) >= len(m.Steps) {
		i -= int32(len(m.Steps))
	}
	return i
}

// Return looks n steps ahead from step i. Its estimate of the return is sum, plus discount times the
// value of step next. A truncated step has no successor, so its own state stands in for one.
func (m *Memory) Return(i int32, n int, gamma float32) (sum, discount float32, next int32) {
	for discount = 1; n > 0; n, i = n-1, m.Next(i) {
		step := &m.Steps[i]
		sum, discount = sum+discount*step.Reward, discount*gamma
		switch step.Ending {
		case Terminated:
			return sum, 0, i
		case Truncated:
			return sum, discount, i
		}
	}
	return sum, discount, i
}

// Draw fills steps with random ones that have at least n steps after them.
func (m *Memory) Draw(steps []int32, n int, random *Random) {
	ages := uint64(m.Depth() - n + 1)
	for j := range steps {
		bits := random.source.Uint64()
		steps[j] = m.Index(n+int(bits>>32*ages>>32), int(bits<<32>>32*uint64(m.envs)>>32))
	}
}

// first returns the position of step i's first record.
func (m *Memory) first(i int32) int32 {
	return int32(uint32(i)/uint32(m.envs))*int32(m.state.SlotRecords) + m.Steps[i].First
}

func (m *Memory) record(position int32) []float32 { return m.records[int(position)*m.width:][:m.width] }

// advance closes the newest slot.
func (m *Memory) advance() {
	m.state.Head = (m.state.Head + 1) % int64(m.slots)
	m.state.Filled = min(m.state.Filled+1, int64(m.slots-1))
}

// open writes decisions into the newest slot.
func (m *Memory) open(batch *features.Batch) error {
	if err := m.makeRoom(batch.Records.Cols); err != nil {
		return err
	}
	kernel.Records(m.records[m.state.Head*m.state.SlotRecords*int64(m.width):], &batch.Records)
	steps := m.Steps[m.Index(0, 0):][:m.envs]
	for d := range steps {
		steps[d] = Step{First: int32(d), Records: 1}
		if m.ragged {
			steps[d] = Step{First: batch.Offsets[d], Records: batch.Offsets[d+1] - batch.Offsets[d]}
		}
	}
	return nil
}

func (m *Memory) makeRoom(slotRecords int) error {
	switch {
	case slotRecords <= int(m.state.SlotRecords):
		return nil
	case slotRecords > m.mostRecords:
		return fmt.Errorf("the cluster has grown until the stored steps would pass the limit of %d GiB: keep fewer", maxMemory>>30)
	case m.ragged: // clusters start empty, with few choices, so this leaves room for more
		slotRecords = min(max(slotRecords*5/4, 8*m.envs), m.mostRecords)
	}
	records, old := make([]float32, m.slots*slotRecords*m.width), int(m.state.SlotRecords)*m.width
	for slot := range min(m.Depth()+1, m.slots) {
		copy(records[slot*slotRecords*m.width:], m.records[slot*old:][:old])
	}
	m.records, m.state.SlotRecords = records, int64(slotRecords)
	return nil
}

func (m *Memory) sync(a Archive, name string) {
	a.Sync(name+"ring", &m.state)
	a.Sync(name+"records", &m.records)
	SyncFixed(a, name+"steps", m.Steps)
	if a.Restoring() && !m.consistent() {
		a.Fail(errors.New("the stored steps do not fit their memory"))
	}
}

func (m *Memory) consistent() bool {
	s := m.state
	for _, step := range m.Steps {
		if step.First < 0 || step.Records < 0 || int64(step.First)+int64(step.Records) > s.SlotRecords {
			return false
		}
	}
	return s.Head >= 0 && s.Head < int64(m.slots) && s.Filled >= 0 && s.Filled < int64(m.slots) &&
		s.SlotRecords == int64(len(m.records)/m.slots/m.width)
}
