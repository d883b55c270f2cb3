package evaluation

import (
	"fmt"
	"path/filepath"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/sheet"
)

// Suite is a set of episodes.
type Suite struct {
	Source   string // for people: "the test split", or a file's name
	Episodes []env.Episode
}

// Select returns the episodes that a config asks for.
func Select(sim *env.Simulator, eval config.Eval) (Suite, error) {
	if eval.File != "" {
		return readSuite(sim, string(eval.File))
	}
	return Split(sim, eval.Split, eval.Episodes)
}

// leastSplit is the fewest VMs that make a split.
const leastSplit = 15

// Split returns n evenly spaced episodes of the "test" or the "validation" split. It refuses a trace
// on which nearly all would be truncated, since every policy would look the same.
func Split(sim *env.Simulator, split string, n int) (Suite, error) {
	t, splits := sim.Trace, sim.Trace.Splits()
	span := splits.Test
	if split == "validation" {
		span = splits.Validation
	}
	if splits.Validation.Len() < leastSplit {
		return Suite{}, fmt.Errorf("the trace %s is too short to split: it has %d VMs and needs at least 100; eval -episodes runs chosen episodes on any trace",
			t.Name, len(t.VMs))
	}
	const probes = 20
	outcomes, err := sim.Run(baselines.FirstFit, env.Episodes(span, probes))
	if err != nil {
		return Suite{}, err
	}
	switch nearlyAll := len(outcomes) * 9 / 10; {
	case count(outcomes, truncated) > nearlyAll && sim.Scenario.Requests > 0:
		return Suite{}, fmt.Errorf("the trace %s is too short: its %s split has %d VMs, and one episode takes %d; lower env_args.requests or raise trace.load",
			t.Name, split, span.Len(), sim.Scenario.Warmup+sim.Scenario.Requests)
	case count(outcomes, truncated) > nearlyAll:
		return Suite{}, fmt.Errorf("the trace %s is too short or too light to fill the cluster: its %s split (%d VMs) ends before %d PMs are full; use fewer or smaller PMs, or raise trace.load",
			t.Name, split, span.Len(), len(sim.Scenario.Machines))
	}
	return Suite{"the " + split + " split", env.Episodes(span, n)}, nil
}

// maxEpisodes is the most episodes in a file.
const maxEpisodes = 1_000_000

// readSuite reads a CSV file with a start column and, optionally, requests. Its episodes run on the
// whole trace.
func readSuite(sim *env.Simulator, path string) (Suite, error) {
	s, err := sheet.Open(path)
	if err != nil {
		return Suite{}, err
	}
	defer s.Close()
	if err := s.Header("start"); err != nil {
		return Suite{}, err
	}
	suite, start, requests := Suite{Source: filepath.Base(path)}, s.Require("start"), s.Column("requests")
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
func oversized(o *env.Outcome) bool { return o.Oversized }
func blocked(o *env.Outcome) bool   { return o.Blocked }

func count(outcomes []env.Outcome, is func(*env.Outcome) bool) (n int) {
	for i := range outcomes {
		if is(&outcomes[i]) {
			n++
		}
	}
	return n
}
