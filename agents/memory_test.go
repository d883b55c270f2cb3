package agents

import (
	"math"
	"testing"
)

// played returns the memory of one environment that has taken the given steps, each with reward 1.
func played(endings ...Ending) *Memory {
	m := newMemory(1, len(endings), 1, false, maxMemory)
	for i, ending := range endings {
		m.Steps[i] = Step{Reward: 1, Ending: ending}
		m.advance()
	}
	return m
}

func TestReturnsBootstrapFromATruncationButNotFromATermination(t *testing.T) {
	for ending, want := range map[Ending]struct {
		sum, discount float32
		next          int32
	}{Continued: {1.75, 0.125, 3}, Terminated: {1.5, 0, 1}, Truncated: {1.5, 0.25, 1}} {
		sum, discount, next := played(Continued, ending, Continued).Return(0, 3, 0.5)
		if sum != want.sum || discount != want.discount || next != want.next {
			t.Errorf("ending %d: got %g + %g of step %d", ending, sum, discount, next)
		}
	}
}

func TestAdvantagesStopAtTheEndOfAnEpisode(t *testing.T) {
	// With γ = λ = 1/2, the first step's own error is 1 + 4/2 - 2 = 1.
	for ending, second := range map[Ending]float32{Continued: 1 + 4 - 4, Terminated: 1 - 4, Truncated: 1 + 2 - 4} {
		r := &Rollout{Steps: []int32{0, 1}, sampler: &Sampler{Memory: played(Continued, ending)}}
		r.estimates = []estimate{{value: 2}, {value: 4}, {value: 8}}
		r.estimateAdvantages(0.5, 0.5)
		if r.estimates[1].advantage != second || r.estimates[0].advantage != 1+second/4 {
			t.Errorf("ending %d: got %+v", ending, r.estimates)
		}
	}
}

func TestDrawnStepsHaveTheirSuccessorsInMemory(t *testing.T) {
	const envs, depth, n = 3, 10, 4
	m, steps := newMemory(envs, depth, 1, false, maxMemory), make([]int32, 6000)
	for range 2*depth + 5 {
		m.advance()
	}
	m.Draw(steps, n, NewRandom(1, 0))
	counts := map[int32]float64{}
	for _, i := range steps {
		counts[i]++
	}
	for age := range depth + 1 {
		for d := range envs {
			share := counts[m.Index(age, d)] / float64(len(steps)) * envs * (depth - n + 1)
			if age < n && share > 0 || age >= n && math.Abs(share-1) > 0.25 {
				t.Errorf("age %d is drawn %g times as often as its fair share", age, share)
			}
		}
	}
}

func TestMemoryGrowsToItsLimitAndNoFurther(t *testing.T) {
	const slots, width, records = 10, 5, 30
	m := newMemory(1, slots-1, width, true, 4*slots*width*records)
	if err := m.makeRoom(records); err != nil || len(m.records) != slots*width*records || m.makeRoom(records+1) == nil {
		t.Errorf("it holds %d values: %v", len(m.records), err)
	}
}
