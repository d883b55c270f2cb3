package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestGatherFromRecordsThatOutgrowTheCache(t *testing.T) {
	const width, count = 39, 3000
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		records := randomFloats(rng, width*count)
		for _, cols := range sizes {
			picks := make([]int32, cols)
			for j := range picks {
				picks[j] = rng.Int32N(count)
			}
			var got Matrix
			Gather(&got, records, width, picks)
			checkEntries(t, "gathered", &got, width, cols, 0, func(i, j int) float32 { return records[int(picks[j])*width+i] })
		}
	})
}
