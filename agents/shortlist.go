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

	kept    []int32   // the records of whole that short has
	weights []float32 // of afterstates, by record of whole: what short gives them
}

// mostRecords returns how many records a decision can have once a shortlist of a size has cut it.
func mostRecords(schema *features.Schema, size int) int {
	switch {
	case schema.Afterstate: // the actions, and twice as many PMs
		return 3 * size
	case schema.Flat:
		return 1
	}
	return size
}

// cut returns decisions, or a copy in which none has too many records. It holds until the next call.
func (s *shortlist) cut(decisions *features.Batch, actor *mlp.Network, random *Random) *features.Batch {
	schema, offsets, most := s.whole.schema, decisions.Offsets, int32(s.size)
	if schema.Afterstate { // it has records of PMs too
		most *= 2
	}
	longest := int32(0)
	for d, end := range offsets[1:] {
		longest = max(longest, end-offsets[d])
	}
	if !schema.Ragged() || longest <= most {
		return decisions
	}
	s.whole.records, s.whole.offsets = decisions.Records, offsets
	s.whole.features = schema.Features(&decisions.Records)
	scores := s.whole.scoreRecords(actor).Row(0)
	if schema.Afterstate {
		weights, _ := schema.Afterstates(&decisions.Records)
		s.weights = append(s.weights[:0], weights...)
	}

	s.kept, s.short.Offsets = s.kept[:0], append(s.short.Offsets[:0], 0)
	for d, end := range offsets[1:] {
		first, from := offsets[d], len(s.kept)
		fits := end-first <= most
		for record := first; record < end; record++ {
			if fits || decisions.Actions[record] != features.NoAction {
				s.kept = append(s.kept, record)
			}
		}
		if !fits {
			pms := end - first - int32(len(s.kept)-from)
			records := s.chooseActions(s.kept[from:], scores, random)
			if schema.Afterstate {
				records = s.appendPMs(records, first, pms, random)
			}
			slices.Sort(records)
			s.kept = append(s.kept[:from], slices.Compact(records)...)
		}
		s.short.Offsets = append(s.short.Offsets, int32(len(s.kept)))
	}
	s.copyKept(decisions)
	return &s.short
}

// chooseActions reorders the records of one decision's actions, and returns those to keep.
func (s *shortlist) chooseActions(actions []int32, scores []float32, random *Random) []int32 {
	if len(actions) <= s.size {
		return actions
	}
	best := s.size - max(s.size/3, 1)
	moveBestToFront(actions, best, scores)
	for i := best; i < s.size; i++ {
		other := i + random.IntN(len(actions)-i)
		actions[i], actions[other] = actions[other], actions[i]
	}
	return actions[:s.size]
}

// appendPMs appends the PMs that go with the kept afterstates of a decision, which begins with the
// records of all its PMs. Of many, it keeps those that the actions change and an even sample of the
// cluster, whose weights then stand for the whole.
func (s *shortlist) appendPMs(actions []int32, first, pms int32, random *Random) []int32 {
	weights, bases := s.whole.schema.Afterstates(&s.whole.records)
	records := actions
	for _, action := range actions {
		records = append(records, first+int32(bases[action]))
	}
	gap := 1 / float32(s.size)
	untilNext, drawn := gap*random.Float32(), 0
	for pm := first; pm < first+pms; pm++ {
		if int(pms) > 2*s.size {
			s.weights[pm] = 0
			for untilNext -= weights[pm]; untilNext < 0 && drawn < s.size; untilNext += gap {
				drawn++
				s.weights[pm] += gap
			}
		}
		if s.weights[pm] > 0 {
			records = append(records, pm)
		}
	}
	return records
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
	if !s.whole.schema.Afterstate {
		return
	}
	_, oldBases := s.whole.schema.Afterstates(&decisions.Records)
	weights, bases := s.whole.schema.Afterstates(&s.short.Records)
	for d, end := range s.short.Offsets[1:] {
		first := s.short.Offsets[d]
		for j := first; j < end; j++ {
			base := decisions.Offsets[d] + int32(oldBases[s.kept[j]])
			weights[j], bases[j] = s.weights[s.kept[j]], float32(slices.Index(s.kept[first:end], base))
		}
	}
}
