package agents

import (
	"math"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/policy/features"
)

var fiveWide = &features.Schema{Width: 5, Outputs: 1}

func TestDrawnStepsHaveTheirSuccessorsAndAreNotTruncated(t *testing.T) {
	const envs, depth, n = 3, 10, 4
	b, steps := newBuffer(fiveWide, envs, depth, 1, maxBufferBytes), make([]int32, 6000)
	for range 2*depth + 5 {
		b.advance()
	}
	truncated := b.Index(n+2, 1)
	b.Steps[truncated].Ending = Truncated
	b.Draw(steps, n, NewRandom(1, 0))
	counts := map[int32]float64{}
	for _, i := range steps {
		counts[i]++
	}
	for age := 1; age <= depth+1; age++ {
		for d := range envs {
			share, want := counts[b.Index(age, d)]/float64(len(steps))*(envs*(depth+1-n)-1), 1.0
			if age <= n || b.Index(age, d) == truncated {
				want = 0
			}
			if math.Abs(share-want) > 0.25*want {
				t.Errorf("age %d is drawn %g times as often as a fair share", age, share)
			}
		}
	}
}

func TestABufferGrowsToItsLimitAndNoFurther(t *testing.T) {
	const slots, records = 10, 30
	b := newBuffer(fiveWide, 1, slots-1, 100, 4*slots*5*records)
	if err := b.makeRoom(records); err != nil || len(b.records) != slots*5*records || b.makeRoom(records+1) == nil {
		t.Errorf("it holds %d values: %v", len(b.records), err)
	}
}

func TestTheBestRecordsMoveToTheFront(t *testing.T) {
	random := NewRandom(1, 0)
	for range 200 {
		var scores []float32
		var records []int32
		for record, score := range random.Perm(1 + random.IntN(20)) {
			scores, records = append(scores, float32(score)), append(records, int32(record))
		}
		n := 1 + random.IntN(len(records))
		moveBestToFront(records, n, scores)
		for place, record := range records[:n] {
			if int(scores[record]) != len(records)-1-place {
				t.Fatalf("the best %d of %v are not %v", n, scores, records[:n])
			}
		}
		if slices.Sort(records); len(slices.Compact(records)) != len(scores) {
			t.Fatal("a record is lost")
		}
	}
}
