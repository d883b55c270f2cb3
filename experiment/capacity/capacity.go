// Package capacity answers questions about a cluster that rejects the VMs it has no room for:
// which flavours it turns away, and how many PMs would keep rejections within a limit.
package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
)

const (
	// MaxPMs is the largest cluster that Plan tries.
	MaxPMs = 1 << 20
	// patience is how many sizes below an answer must be too few: the rate need not fall with every PM.
	patience = 3
)

// Trial is the result of a policy on one number of PMs, summed over the episodes.
type Trial struct {
	PMs                int
	Requests, Rejected int
	Income, LostIncome float64
}

// Rate returns the share of the requests that were rejected.
func (t Trial) Rate() float64 { return float64(t.Rejected) / float64(t.Requests) }

// curve is the trials of one policy, by number of PMs.
type curve []Trial

// answer returns the position of the first trial with at most the given rejection rate, or -1.
func (c curve) answer(rate float64) int {
	return slices.IndexFunc(c, func(t Trial) bool { return t.Rate() <= rate })
}

func (c curve) has(pms int) bool {
	return slices.ContainsFunc(c, func(t Trial) bool { return t.PMs == pms })
}

// next returns the number of PMs to try next, or zero if the answer stands: it doubles until one is
// enough, halves the gap below that, and then tries the last few below.
func (c curve) next(rate float64) int {
	at, tooFew := c.answer(rate), 0
	if at < 0 {
		return 2 * c[len(c)-1].PMs
	}
	if at > 0 {
		tooFew = c[at-1].PMs
	}
	enough := c[at].PMs
	if tooFew+1 < enough {
		return (tooFew + enough) / 2
	}
	for pms := tooFew; pms > 0 && pms >= enough-patience; pms-- {
		if !c.has(pms) {
			return pms
		}
	}
	return 0
}

// Plan holds the trials of some policies against one rejection rate.
type Plan struct {
	sim      *env.Simulator
	policies []experiment.Named
	episodes []env.Episode
	rate     float64
	curves   []curve
}

// Answer returns the trial of a policy on the fewest PMs that are enough.
func (p *Plan) Answer(policy int) Trial { return p.curves[policy][p.curves[policy].answer(p.rate)] }

// NewPlan finds for each policy a number of PMs on which it rejects at most the given share of the
// requests, while on one, two or three fewer it rejects more. The PMs repeat the scenario's list.
// With no episodes it plays the whole trace once, and counts all of it but the warm-up.
func NewPlan(sim *env.Simulator, policies []experiment.Named, episodes []env.Episode, rate float64) (*Plan, error) {
	switch {
	case sim.Scenario.Overflow != env.Reject:
		return nil, errors.New("capacity is planned in a scenario that rejects VMs; set env_args.reject, as the rejecting config does")
	case !(rate >= 0 && rate < 1):
		return nil, fmt.Errorf("the rejection rate is %g; it must be a share from 0 up to 1, such as 0.01", rate)
	case len(episodes) == 0:
		episodes = []env.Episode{{Requests: len(sim.Trace.VMs)}}
	}
	p := &Plan{sim, policies, episodes, rate, make([]curve, len(policies))}
	if err := p.try(len(sim.Scenario.Machines)); err != nil {
		return nil, err
	}
	return p, p.narrow()
}

type attempt struct{ policy, pms int }

// try plays every policy on the given numbers of PMs, where it has not yet.
func (p *Plan) try(sizes ...int) error {
	var attempts []attempt
	for _, pms := range sizes {
		for policy, c := range p.curves {
			if !c.has(pms) {
				attempts = append(attempts, attempt{policy, pms})
			}
		}
	}
	return p.play(attempts)
}

func (p *Plan) narrow() error {
	for {
		var attempts []attempt
		for policy, c := range p.curves {
			if pms := c.next(p.rate); pms > MaxPMs {
				return fmt.Errorf("the answer lies beyond %d PMs, and the limit is %d", pms/2, MaxPMs)
			} else if pms > 0 {
				attempts = append(attempts, attempt{policy, pms})
			}
		}
		if err := p.play(attempts); err != nil || len(attempts) == 0 {
			return err
		}
	}
}

func (p *Plan) play(attempts []attempt) error {
	trials, errs := make([]Trial, len(attempts)), make([]error, len(attempts))
	parallel.For(len(attempts), func(i int) { trials[i], errs[i] = p.trial(attempts[i]) })
	for i, a := range attempts {
		p.curves[a.policy] = append(p.curves[a.policy], trials[i])
		slices.SortFunc(p.curves[a.policy], func(s, t Trial) int { return s.PMs - t.PMs })
	}
	return cmp.Or(errs...)
}

func (p *Plan) trial(a attempt) (Trial, error) {
	episodes := slices.Clone(p.episodes)
	for i := range episodes {
		episodes[i].PMs = a.pms
	}
	outcomes, err := p.sim.Run(p.policies[a.policy].Policy, episodes)
	t := Trial{PMs: a.pms}
	for _, o := range outcomes {
		if o.Oversized {
			return t, errors.New("the trace has a VM too large for every empty PM, so no number of these PMs serves it")
		}
		t.Requests, t.Rejected = t.Requests+o.Allocations+o.Rejected, t.Rejected+o.Rejected
		t.Income, t.LostIncome = t.Income+o.Income, t.LostIncome+o.LostIncome
	}
	if err == nil && t.Requests == 0 {
		err = fmt.Errorf("no request follows the warm-up of %d; lower env_args.warmup", p.sim.Scenario.Warmup)
	}
	return t, err
}
