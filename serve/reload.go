package serve

import (
	"context"
	"os"
	"time"

	"github.com/vmsched/vmsched/policy"
)

const checkPolicyEvery = time.Second

// followPolicy loads the policy file whenever it has changed.
func (s *Server) followPolicy(ctx context.Context) {
	for checks := time.Tick(checkPolicyEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-checks:
			s.checkPolicy()
		}
	}
}

// fileStamp tells one version of a file from the next. It is zero for a file that is not there.
type fileStamp struct{ size, modified int64 }

func stampOf(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano()}
}

func (s *Server) checkPolicy() {
	stamp := stampOf(s.options.PolicyFile)
	if stamp == s.policyStamp {
		return
	}
	s.policyStamp = stamp
	if err := s.reload(); err != nil {
		s.metrics.reloads.WithLabelValues("refused").Inc()
		s.log.Printf("warning: the new policy is refused, and the old one stays: %v", err)
		return
	}
	s.metrics.reloads.WithLabelValues("loaded").Inc()
	s.log.Printf("loaded the new %s", s.options.PolicyFile)
}

func (s *Server) reload() error {
	p, err := policy.Load(s.options.PolicyFile)
	if err != nil {
		return err
	}
	c, err := newChooser(p)
	if err != nil {
		return err
	}
	s.change(func(now time.Time) {
		m := s.mirror
		if m.cluster != nil {
			if err = c.suits(len(m.byPM), c.nodes); err != nil {
				return
			}
		}
		s.chooser.Store(c)
		m.chooser = c
		if m.cluster != nil {
			m.build(now)
		}
	})
	return err
}
