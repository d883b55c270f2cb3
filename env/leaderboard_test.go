package env_test

import (
	"math/rand/v2"
	"testing"

	"github.com/vmsched/vmsched/env"
)

func TestALeaderboardNamesTheLowestPMWithTheBestRank(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, pms := range []int{1, 31, 33, 700} {
		var board env.Leaderboard
		var ranks []env.Rank
		for range 2000 {
			for range rng.IntN(6) {
				if len(ranks) < pms {
					ranks = append(ranks, env.Unranked)
				}
				pm := rng.IntN(len(ranks))
				ranks[pm] = env.Unranked
				if rng.IntN(3) == 0 { // few values, so that ties are common
					ranks[pm] = env.Rank{First: float64(rng.IntN(2 + pms/8)), Second: float64(rng.IntN(2)), Choice: 2*pm + rng.IntN(2)}
				}
				board.Set(pm, ranks[pm])
			}
			want := env.Unranked
			for _, rank := range ranks {
				if rank.Beats(&want) {
					want = rank
				}
			}
			if got := board.Best(); got != want {
				t.Fatalf("on %d PMs the best is %v, want %v", len(ranks), got, want)
			}
		}
	}
}
