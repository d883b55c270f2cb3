// Package sweep searches for good settings. It expands a grid or a random search into training jobs
// and ranks the settings by their validation score, as the mean of several seeds. It never looks at
// the test episodes.
package sweep

import (
	"context"
	"fmt"

	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/progress"
)

type sweep struct {
	*jobs.Campaign
	spec        *Spec
	comparisons []*comparison
	names       jobs.Names // of the comparisons
}

// Run trains what is not finished in Out, and writes the results there. If some jobs fail, it returns
// the results of the others with a [jobs.Failures].
func Run(ctx context.Context, options jobs.Options) (*Results, error) {
	ctx = progress.To(ctx, options.Log)
	s := &sweep{Campaign: jobs.NewCampaign(options)}
	defer s.Close()
	var err error
	if s.spec, err = readSpec(s.File); err != nil {
		return nil, err
	}
	if err := s.plan(ctx); err != nil {
		return nil, err
	}
	results := &Results{keys: s.spec.keys(), comparisons: s.comparisons}
	if err := s.Claim(ctx, s.comparisons[0].sim.Trace.Name, results.files()); err != nil {
		return nil, err
	}
	if err := s.Train(ctx, s.jobs()); err != nil {
		return nil, err
	}
	for _, c := range s.comparisons {
		c.rank(s.Dir())
	}
	if err := results.save(s.Out); err != nil {
		return nil, err
	}
	fmt.Fprintf(s.Log, "the results are in %s\n\n", s.Out)
	return results, s.Failed
}

func (s *sweep) jobs() (all []jobs.Job) {
	for _, c := range s.comparisons {
		for _, setting := range c.settings {
			all = append(all, setting.jobs...)
		}
	}
	return all
}
