package agents

import (
	"slices"

	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

// shortlist cuts the decisions of a large cluster down to a few actions, so that what a learner stores
// and learns from does not grow with the number of PMs. The best action always stays, so the greedy
// choice is the one that the policy makes on the whole cluster.
type shortlist struct {
	size  int // actions
	whole *Minibatch
	short features.Batch

	kept []int32 // the records of whole that short has
}

// mostRecords returns how many records a decision may keep: an afterstate comes with its base.
func (s *shortlist) mostRecords() int {
	if s.whole.layout.Afterstate {
		return 2 * s.size
	}
	return s.size
}

// cut returns decisions, or a copy in which none has too many records. It holds until the next call.
func (s *shortlist) cut(decisions *features.Batch, actor *mlp.Network, random *Random) *features.Batch {
	offsets, longest := decisions.Offsets, 0
	for d, end := range offsets[1:] {
		longest = max(longest, int(end-offsets[d]))
	}
	if !s.whole.layout.Ragged() || longest <= s.mostRecords() {
		return decisions
	}
	s.whole.records, s.whole.offsets = decisions.Records, offsets
	s.whole.view()
	scores := s.whole.scoreRecords(actor).Row(0)

	s.kept, s.short.Offsets = s.kept[:0], append(s.short.Offsets[:0], 0)
	for d, end := range offsets[1:] {
		from, fits := len(s.kept), int(end-offsets[d]) <= s.mostRecords()
		for record := offsets[d]; record < end; record++ {
			if fits || decisions.Actions[record] != features.NoAction {
				s.kept = append(s.kept, record)
			}
		}
		if !fits {
			s.kept = append(s.kept[:from], s.choose(s.kept[from:], scores, random)...)
		}
		s.short.Offsets = append(s.short.Offsets, int32(len(s.kept)))
	}
	s.copyKept(decisions)
	return &s.short
}

// choose returns, in order, the records to keep for some actions of one decision, which it overwrites.
func (s *shortlist) choose(actions []int32, scores []float32, random *Random) []int32 {
	if len(actions) > s.size {
		best := s.size - max(s.size/3, 1)
		moveBestToFront(actions, best, scores)
		for i := best; i < s.size; i++ {
			other := i + random.IntN(len(actions)-i)
			actions[i], actions[other] = actions[other], actions[i]
		}
		actions = actions[:s.size]
	}
	records := actions
	if s.whole.layout.Afterstate {
		for _, action := range actions {
			records = append(records, s.whole.bases[action])
		}
	}
	slices.Sort(records)
	return slices.Compact(records)
}

// moveBestToFront reorders records so that the n with the highest scores come first.
func moveBestToFront(records []int32, n int, scores []float32) {
	for i := 1; i < len(records); i++ {
		// The front stays sorted. A record that beats its last takes that place, and then moves up.
		for at, above := i, min(i, n)-1; above >= 0 && scores[records[at]] > scores[records[above]]; at, above = above, above-1 {
			records[at], records[above] = records[above], records[at]
		}
	}
}

func (s *shortlist) copyKept(decisions *features.Batch) {
	s.short.Actions = s.short.Actions[:0]
	for _, record := range s.kept {
		s.short.Actions = append(s.short.Actions, decisions.Actions[record])
	}
	s.short.Records.Resize(decisions.Records.Rows, len(s.kept))
	for row := range decisions.Records.Rows {
		from, to := decisions.Records.Row(row), s.short.Records.Row(row)
		for j, record := range s.kept {
			to[j] = from[record]
		}
	}
	if !s.whole.layout.Afterstate {
		return
	}
	_, bases := s.whole.layout.Afterstates(&s.short.Records)
	for d, end := range s.short.Offsets[1:] {
		first := s.short.Offsets[d]
		for j := first; j < end; j++ {
			bases[j] = float32(slices.Index(s.kept[first:end], s.whole.bases[s.kept[j]]))
		}
	}
}
