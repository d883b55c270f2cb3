package view

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

const (
	worstEpisodes = 5         // listed for each policy
	mailableBytes = 4_500_000 // of recordings, up to which a file also holds the worst episodes
)

// Replay shows episodes under one or more policies.
type Replay struct {
	// IllustrativePrices marks income as resting on made-up prices.
	IllustrativePrices bool

	report   *evaluation.Report
	policies []experiment.Named
	episodes []env.Episode
	spread   []spread // by policy
}

// spread is one policy's results over many episodes.
type spread struct {
	Score      number   `json:"score"`
	Values     []number `json:"values"`
	Shortfalls []number `json:"shortfalls"`
	Worst      []int    `json:"worst"` // positions, the worst first
}

// NewReplay returns a Replay of the policies that a report compares. Its pages show the spread of
// results over the report's episodes, if there are any.
func NewReplay(report *evaluation.Report, policies []experiment.Named) *Replay {
	r := &Replay{report: report, policies: policies, episodes: report.Suite.Episodes}
	for _, result := range report.Results {
		r.spread = append(r.spread, newSpread(result.Outcomes, evaluation.MeasureOf(&report.Sim.Scenario)))
	}
	return r
}

func newSpread(outcomes []env.Outcome, measure evaluation.Measure) spread {
	var s spread
	if len(outcomes) > 0 {
		s.Score = number(measure.Score(outcomes))
	}
	for position, o := range outcomes {
		s.Values, s.Shortfalls = append(s.Values, number(o.Value)), append(s.Shortfalls, number(o.Shortfall))
		s.Worst = append(s.Worst, position)
	}
	badness := s.Shortfalls
	if !measure.Bounded {
		badness = s.Values // every objective without a bound is a cost
	}
	slices.SortStableFunc(s.Worst, func(a, b int) int { return cmp.Compare(badness[b], badness[a]) })
	s.Worst = s.Worst[:min(worstEpisodes, len(s.Worst))]
	return s
}

// Worst returns the episode in which the first policy falls furthest short of the bound or, where
// there is none, does worst. The Replay must have a policy and an episode.
func (r *Replay) Worst() env.Episode { return r.episodes[r.spread[0].Worst[0]] }

// EpisodeAt returns the first of the episodes that starts at a VM, or else one that may use the
// whole trace.
func EpisodeAt(episodes []env.Episode, start int) env.Episode {
	if i := slices.IndexFunc(episodes, func(e env.Episode) bool { return e.Start == start }); i >= 0 {
		return episodes[i]
	}
	return env.Episode{Start: start}
}

// WritePage writes a page that opens on an episode. It also holds each policy's worst episodes, as
// far as it stays small enough to mail.
func (r *Replay) WritePage(w io.Writer, episode env.Episode) error {
	first, err := r.record(episode)
	if err != nil {
		return err
	}
	recordings, size := []*recording{first}, first.size()
	for _, position := range r.worst() {
		if slices.ContainsFunc(recordings, func(held *recording) bool { return held.Position == position }) {
			continue
		}
		recorded, err := r.record(r.episodes[position])
		if err != nil {
			return err
		}
		if size += recorded.size(); size > mailableBytes {
			break
		}
		recorded.Position = position // a file of episodes may list one twice
		recordings = append(recordings, recorded)
	}
	return r.writePage(w, recordings, false)
}

// worst returns the positions of each policy's worst episode, then of each one's next worst, and so on.
func (r *Replay) worst() (positions []int) {
	for rank := range min(worstEpisodes, len(r.episodes)) {
		for _, s := range r.spread {
			positions = append(positions, s.Worst[rank])
		}
	}
	return positions
}

// Handler serves the page of an episode. The query episode=I shows the one at that position of the
// spread instead, and start=N the one that starts at VM N.
func (r *Replay) Handler(episode env.Episode) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", respond("text/html", func(w io.Writer, query url.Values) error {
		asked, err := r.asked(query, episode)
		if err != nil {
			return err
		}
		recorded, err := r.record(asked)
		if err != nil {
			return err
		}
		return r.writePage(w, []*recording{recorded}, true)
	}))
	return mux
}

func (r *Replay) asked(query url.Values, usual env.Episode) (env.Episode, error) {
	switch {
	case query.Has("episode"):
		position, err := strconv.Atoi(query.Get("episode"))
		if err != nil || position < 0 || position >= len(r.episodes) {
			return usual, fmt.Errorf("there is no episode %q among the %d", query.Get("episode"), len(r.episodes))
		}
		return r.episodes[position], nil
	case query.Has("start"):
		start, err := strconv.Atoi(query.Get("start"))
		if err != nil {
			return usual, fmt.Errorf("start must be the number of a VM, not %q", query.Get("start"))
		}
		return EpisodeAt(r.episodes, start), nil
	}
	return usual, nil
}

func (r *Replay) record(episode env.Episode) (*recording, error) {
	recorded, err := record(r.report.Sim, r.policies, episode)
	if err != nil {
		return nil, err
	}
	recorded.Position = slices.Index(r.episodes, recorded.Plays[0].episode)
	return recorded, nil
}

func (r *Replay) writePage(w io.Writer, recordings []*recording, served bool) error {
	names, starts := make([]string, len(r.policies)), make([]int, len(r.episodes))
	for i, policy := range r.policies {
		names[i] = policy.Name
	}
	for i, episode := range r.episodes {
		starts[i] = episode.Start
	}
	return writePage(w, "replay", map[string]any{
		"scenario": describe(r.report.Sim), "policies": names, "recordings": recordings,
		"starts": starts, "spread": r.spread, "served": served,
		"source": r.report.Suite.Source, "caveats": r.report.Caveats(), "illustrativePrices": r.IllustrativePrices,
	})
}

// describe returns the Scenario of web/types.js.
func describe(sim *env.Simulator) map[string]any {
	s, measure := &sim.Scenario, evaluation.MeasureOf(&sim.Scenario)
	resources, machines := sim.Trace.Resources(), make([]trace.Vector, len(s.Machines))
	for pm, machine := range s.Machines {
		machines[pm] = machine.Capacity
		for resource, capacity := range machine.Capacity {
			if capacity > 0 && !slices.Contains(resources, resource) {
				resources = append(resources, resource)
			}
		}
	}
	slices.Sort(resources)
	return map[string]any{
		"name": s.Name(), "nodes": s.Nodes, "machines": machines, "resources": resources, "unit": trace.Unit,
		"warmup": sim.Traits.Warmup, "metered": s.Metered(), "expands": sim.Traits.Grows,
		"objective": measure.Name, "label": measure.Label, "bounded": measure.Bounded, "measure": measure.String(),
		"trace": sim.Trace.Label(), "vms": len(sim.Trace.VMs),
	}
}
