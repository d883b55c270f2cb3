package view

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/table"
)

const (
	worstEpisodes = 5 // listed for each policy

	// Episodes of more requests × PMs than wholeWork are thinned to sampleWork, but not below leastSample.
	wholeWork   = 50_000_000
	sampleWork  = 12_000_000
	leastSample = 10
)

// spread is the results over many episodes.
type spread struct {
	Source   string    `json:"source"`
	Measure  string    `json:"measure"`
	Trimmed  bool      `json:"trimmed"`
	Bound    number    `json:"bound"`
	Starts   []int     `json:"starts"`
	Requests []int     `json:"requests"`
	Policies []results `json:"policies"`
	Notes    []string  `json:"notes"`

	episodes []env.Episode
}

// results are those of one policy. Score and Shortfall are eval's.
type results struct {
	Score     number   `json:"score"`
	Shortfall number   `json:"shortfall"`
	Losses    []number `json:"losses"` // by episode: the shortfall or, with no bound, the objective
	Worst     []int    `json:"worst"`  // positions, the worst first
}

// AddSpread plays the suite's episodes, so that pages show the spread of results over them. Unless all
// is set, it plays an evenly spaced sample where they are long and the cluster is large.
func (r *Replay) AddSpread(ctx context.Context, all bool) error {
	suite, note := r.suite, ""
	if !all {
		suite.Episodes = sample(r.sim, suite.Episodes)
	}
	if played, offered := len(suite.Episodes), len(r.suite.Episodes); played < offered {
		note = fmt.Sprintf("These are %d of the %s episodes that eval plays, evenly spaced, so its figures differ; -full-spread plays them all.",
			played, table.Number(float64(offered), 0))
	}
	report, err := evaluation.Compare(ctx, r.sim, suite, r.policies...)
	if err != nil {
		return err
	}
	measure := evaluation.MeasureOf(&r.sim.Scenario)
	s := &spread{Source: suite.Source, Measure: measure.String(), Trimmed: measure.Trim > 0, episodes: report.Suite.Episodes}
	s.Notes = slices.DeleteFunc(append([]string{note}, report.Caveats()...), func(note string) bool { return note == "" })
	for _, episode := range s.episodes {
		s.Starts, s.Requests = append(s.Starts, episode.Start), append(s.Requests, episode.Requests)
	}
	for _, result := range report.Results {
		s.Bound = number(measure.Bound(result.Outcomes))
		s.Policies = append(s.Policies, newResults(result.Outcomes, measure))
	}
	r.spread = s
	return nil
}

// sample returns as many of the episodes as are quick to play.
func sample(sim *env.Simulator, episodes []env.Episode) []env.Episode {
	e := sim.NewEnv(nil)
	if _, err := e.Reset(episodes[len(episodes)/2]); err != nil {
		return episodes // playing them reports it
	}
	work := max(e.Remaining(), 1) * len(sim.Scenario.Machines)
	if work*len(episodes) <= wholeWork {
		return episodes
	}
	picked := make([]env.Episode, min(max(sampleWork/work, leastSample), len(episodes)))
	for i := range picked {
		picked[i] = episodes[i*len(episodes)/len(picked)]
	}
	return picked
}

func newResults(outcomes []env.Outcome, measure evaluation.Measure) results {
	score := measure.Score(outcomes)
	r := results{Score: number(score), Shortfall: number(math.Abs(score - measure.Bound(outcomes)))}
	for position, o := range outcomes {
		loss := o.Value
		if measure.Bounded {
			loss = o.Shortfall
		}
		r.Losses, r.Worst = append(r.Losses, number(loss)), append(r.Worst, position)
	}
	slices.SortStableFunc(r.Worst, func(a, b int) int {
		if measure.Maximize && !measure.Bounded {
			a, b = b, a
		}
		return cmp.Compare(r.Losses[b], r.Losses[a])
	})
	r.Worst = r.Worst[:min(worstEpisodes, len(r.Worst))]
	return r
}

// worst returns each policy's worst episode, then each one's next worst, and so on, with none twice.
func (s *spread) worst() (episodes []env.Episode) {
	for rank := range min(worstEpisodes, len(s.episodes)) {
		for _, policy := range s.Policies {
			if episode := s.episodes[policy.Worst[rank]]; !slices.Contains(episodes, episode) {
				episodes = append(episodes, episode)
			}
		}
	}
	return episodes
}
