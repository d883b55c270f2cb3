package evaluation

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/sheet"
)

// Suite is a set of episodes.
type Suite struct {
	Source   string // for people: "the test split", or a file's name
	Episodes []env.Episode
	Chosen   bool   // by the user, so they may lie in any split
	Dropped  int    // episodes that a comparison has left out, since they were cut off
	Note     string // on how they were picked, if that is unusual
}

// The numbers of episodes where a config gives none.
const (
	testEpisodes       = 1000
	validationEpisodes = 300
)

// Select returns the episodes that a config asks for, with the past that it gives them.
func Select(sim *env.Simulator, c *config.Config, registry experiment.Registry) (suite Suite, err error) {
	if c.Eval.File != "" {
		suite, err = readSuite(sim, string(c.Eval.File))
	} else {
		suite, err = split(sim, c.Eval.Split, c.Eval.Episodes, testEpisodes)
	}
	if err != nil {
		return suite, err
	}
	return suite.WithPast(sim, c, registry)
}

// WithPast returns the suite whose episodes have the past that a config asks for: a state file's, a rule's or none.
func (s Suite) WithPast(sim *env.Simulator, c *config.Config, registry experiment.Registry) (Suite, error) {
	switch residents := sim.Scenario.Residents; {
	case residents != nil && c.Eval.Past != "":
		return s, errors.New("a state file and eval.past both supply the past; give one of them")
	case residents != nil:
		return s.afterState(sim)
	case c.Eval.Past == "":
		return s, nil
	}
	rule, err := registry.Policies(sim, c.Eval.Past)
	if err == nil {
		s, err = s.afterRule(sim, rule[0])
	}
	if err != nil {
		return s, fmt.Errorf("eval.past: %w", err)
	}
	return s, nil
}

// Validation returns the episodes on which training picks its policy: n of them, or the default if n is 0.
func Validation(sim *env.Simulator, n int) (Suite, error) {
	return split(sim, "validation", n, validationEpisodes)
}

// leastSplit is the fewest VMs that make a split.
const leastSplit = 15

// split returns evenly spaced episodes that end within the "test" or the "validation" split under every
// policy: n of them or, if n is 0, the usual number unless they are very long.
func split(sim *env.Simulator, name string, n, usual int) (Suite, error) {
	t, splits := sim.Trace, sim.Trace.Splits()
	span := splits.Test
	if name == "validation" {
		span = splits.Validation
	}
	if whole := sim.Traits.Shuffled || sim.Traits.Continuous; span.Len() == 0 || splits.Validation.Len() < leastSplit && !whole {
		return Suite{}, fmt.Errorf("the trace %s is too short to split: it has %d VMs and needs at least 100; eval -episodes runs chosen episodes on any trace",
			t.Name, len(t.VMs))
	}
	suite := Suite{Source: "the " + name + " split", Episodes: sim.WholeEpisodes(span, cmp.Or(n, usual))}
	switch {
	case len(suite.Episodes) > 0:
	case sim.Scenario.Requests > 0:
		return Suite{}, fmt.Errorf("the trace %s is too short: its %s split has %d VMs, and one episode takes %d; lower env_args.requests or raise trace.load",
			t.Name, name, span.Len(), sim.Traits.Warmup+sim.Scenario.Requests)
	default:
		return Suite{}, fmt.Errorf("the trace %s is too short or too light to fill the cluster: its %s split (%d VMs) ends before %d PMs are full; use fewer or smaller PMs, or raise trace.load",
			t.Name, name, span.Len(), len(sim.Scenario.Machines))
	}
	if n > 0 {
		return suite, nil
	}
	return suite.thinned(sim)
}

// thinned returns fewer of a suite's episodes if each is very long. They then overlap so much that the
// others would add little but time.
func (s Suite) thinned(sim *env.Simulator) (Suite, error) {
	const long, requestsPerEpisode, fewest = 50_000, 5000, 8
	e := sim.NewEnv(nil)
	if _, err := e.Reset(s.Episodes[len(s.Episodes)/2]); err != nil {
		return s, err
	}
	length, all := e.Remaining(), s.Episodes
	if length <= long || len(all) <= fewest {
		return s, nil
	}
	s.Episodes = make([]env.Episode, max(len(all)*requestsPerEpisode/length, fewest))
	for i := range s.Episodes {
		s.Episodes[i] = all[i*len(all)/len(s.Episodes)]
	}
	s.Note = fmt.Sprintf("An episode takes about %s, so fewer than usual are played; eval.episodes sets their number.", counted(length, "request"))
	return s, nil
}

// maxEpisodes is the most episodes in a file.
const maxEpisodes = 1_000_000

// readSuite reads a CSV file with a start column and, optionally, requests. Its episodes run on the
// whole trace.
func readSuite(sim *env.Simulator, path string) (Suite, error) {
	path, err := catalog.Resolve(path)
	if err != nil {
		return Suite{}, err
	}
	s, err := sheet.Open(path)
	if err != nil {
		return Suite{}, err
	}
	defer s.Close()
	if err := s.Header("start"); err != nil {
		return Suite{}, err
	}
	suite := Suite{Source: filepath.Base(path), Chosen: true}
	start := s.Require("start")
	requests := s.Column("requests")
	for s.Next() {
		episode := env.Episode{Start: s.Int(start)}
		if s.Has(requests) {
			episode.Requests = s.Int(requests)
		}
		switch vms := len(sim.Trace.VMs); {
		case episode.Start < 0 || episode.Start >= vms:
			s.Fail(start, "%d is not a VM of the trace %s, which has VMs 0 to %d", episode.Start, sim.Trace.Name, vms-1)
		case s.Has(requests) && episode.Requests < 1:
			s.Fail(requests, "an episode needs at least 1 request, not %d; leave the cell empty for the default", episode.Requests)
		case len(suite.Episodes) == maxEpisodes:
			s.Fail(sheet.Absent, "more than the limit of %d episodes", maxEpisodes)
		}
		suite.Episodes = append(suite.Episodes, episode)
	}
	if s.Err() == nil && len(suite.Episodes) == 0 {
		return Suite{}, fmt.Errorf("%s: no episodes below the header", path)
	}
	return suite, s.Err()
}

func truncated(o *env.Outcome) bool { return o.Truncated }
func blocked(o *env.Outcome) bool   { return o.Blocked }

func count(outcomes []env.Outcome, is func(*env.Outcome) bool) (n int) {
	for i := range outcomes {
		if is(&outcomes[i]) {
			n++
		}
	}
	return n
}
