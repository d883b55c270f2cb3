package view

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
)

// A file also holds the worst episodes, as far as its recordings stay within these.
const (
	mailableBytes = 4_500_000
	quickScores   = 4_000_000
)

// Replay shows episodes under one or more policies.
type Replay struct {
	// Notes stand below the results. They begin with the simulator's.
	Notes []string

	sim      *env.Simulator
	suite    evaluation.Suite
	policies []experiment.Named
	spread   *spread // nil without AddSpread
	opening  *recording
}

// replayPage is the data of web/replay.js.
type replayPage struct {
	Scenario   *scenario    `json:"scenario"`
	Recordings []*recording `json:"recordings"`
	Spread     *spread      `json:"spread"`
	Notes      []string     `json:"notes"`
	Served     bool         `json:"served"`
}

// NewReplay returns a Replay of some policies. The suite has the episodes that eval plays, or none.
func NewReplay(sim *env.Simulator, suite evaluation.Suite, policies []experiment.Named) *Replay {
	r := &Replay{Notes: append([]string{}, sim.Notes()...), sim: sim, suite: suite, policies: policies}
	if sim.Traits.Note != "" {
		r.Notes = append(r.Notes, sim.Traits.Note)
	}
	return r
}

// Worst returns the episode in which the first policy falls furthest short of the bound or, where
// there is none, does worst. It must follow AddSpread.
func (r *Replay) Worst() env.Episode { return r.spread.worst()[0] }

// EpisodeAt returns the first of the suite's episodes that starts at a VM, or else one that may use the
// whole trace. Unless requests is 0, the episode has that length.
func (r *Replay) EpisodeAt(start, requests int) env.Episode {
	found := env.Episode{Start: start, Requests: requests}
	for _, episode := range r.suite.Episodes {
		// Another window of a fleet goes on from the same past, or is refused if it comes before that.
		if episode.From != nil && (found.From == nil || episode.From.VM() <= start) {
			found.From = episode.From
		}
		if episode.Start == start {
			if requests > 0 {
				episode.Requests = requests
			}
			return episode
		}
	}
	return found
}

// Open records the episode that pages open on. It must come before WritePage and Handler.
func (r *Replay) Open(ctx context.Context, episode env.Episode) (err error) {
	r.opening, err = record(ctx, r.sim, r.policies, episode)
	return err
}

// WritePage writes a page. It also holds each policy's worst episodes, as far as it stays small enough
// to mail.
func (r *Replay) WritePage(ctx context.Context, w io.Writer) error {
	first := r.opening
	var worst []env.Episode
	if r.spread != nil {
		worst = r.spread.worst()
	}
	recordings, size, scored := []*recording{first}, first.size(), first.scored
	for _, episode := range worst {
		if episode.Start == first.Start && episode.Requests == first.Requests {
			continue
		}
		// The next is likely to be as large as the mean so far.
		if n := len(recordings); size+size/n > mailableBytes || scored+scored/n > quickScores {
			break
		}
		recorded, err := record(ctx, r.sim, r.policies, episode)
		if err != nil {
			return err
		}
		size, scored = size+recorded.size(), scored+recorded.scored
		if size <= mailableBytes {
			recordings = append(recordings, recorded)
		}
	}
	return writePage(w, "replay", replayPage{describe(r.sim), recordings, r.spread, r.Notes, false})
}

// Handler serves the page. The query start=N shows the episode that starts at VM N instead, and
// requests=M gives that one a length.
func (r *Replay) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", respond("text/html", func(w io.Writer, request *http.Request) error {
		recorded, err := r.asked(request.Context(), request.URL.Query())
		if err != nil {
			return err
		}
		return writePage(w, "replay", replayPage{describe(r.sim), []*recording{recorded}, r.spread, r.Notes, true})
	}))
	return mux
}

func (r *Replay) asked(ctx context.Context, query url.Values) (*recording, error) {
	if !query.Has("start") {
		return r.opening, nil
	}
	start, err := strconv.Atoi(query.Get("start"))
	if err != nil {
		return nil, fmt.Errorf("start must be the number of a VM, not %q", query.Get("start"))
	}
	requests, err := strconv.Atoi(query.Get("requests"))
	if query.Has("requests") && (err != nil || requests < 0) {
		return nil, fmt.Errorf("requests must be a count, not %q", query.Get("requests"))
	}
	return record(ctx, r.sim, r.policies, r.EpisodeAt(start, requests))
}
