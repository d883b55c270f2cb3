// Package capacity answers questions about a cluster that rejects the VMs it has no room for:
// which flavours it turns away, and how many PMs would keep rejections within a limit.
package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/parallel"
)

const (
	// MaxPMs is the largest cluster that Plan tries.
	MaxPMs = 1 << 20
	// chartSizes is the number of sizes around the answers at which every policy is tried.
	chartSizes = 12
)

// Trial is the result of a policy on one number of PMs, summed over the episodes.
type Trial struct {
	PMs                int
	Requests, Rejected int
	Income, LostIncome float64
}

// Rate returns the share of the requests that were rejected.
func (t Trial) Rate() float64 { return float64(t.Rejected) / float64(t.Requests) }

// Curve is the trials of one policy, by number of PMs.
type Curve []Trial

// Answer returns the position of the first trial with at most the given rejection rate, or -1.
func (c Curve) Answer(rate float64) int {
	return slices.IndexFunc(c, func(t Trial) bool { return t.Rate() <= rate })
}

// next returns the number of PMs to try next: double until one is enough, then halve the gap below
// it. It returns zero once one PM fewer than the answer is known to be too few.
func (c Curve) next(rate float64) int {
	at, tooFew := c.Answer(rate), 0
	if at < 0 {
		return 2 * c[len(c)-1].PMs
	}
	if at > 0 {
		tooFew = c[at-1].PMs
	}
	if tooFew+1 == c[at].PMs {
		return 0
	}
	return (tooFew + c[at].PMs) / 2
}

// Plan finds for each policy a number of PMs on which it rejects at most the given share of the
// requests, while on one PM fewer it rejects more. The PMs repeat the scenario's list in order.
// With no episodes it plays the whole trace once, and counts all of it but the warm-up.
func Plan(sim *env.Simulator, policies []env.Policy, episodes []env.Episode, rate float64) ([]Curve, error) {
	switch {
	case sim.Scenario.Overflow != env.Reject:
		return nil, errors.New("capacity is planned in a scenario that rejects VMs; set env_args.reject, as the rejecting config does")
	case !(rate >= 0 && rate < 1):
		return nil, fmt.Errorf("the rejection rate is %g; it must be a share from 0 up to 1, such as 0.01", rate)
	case len(policies) == 0:
		return nil, nil
	case len(episodes) == 0:
		episodes = []env.Episode{{Requests: len(sim.Trace.VMs)}}
	}
	p := planner{sim, policies, episodes, rate, make([]Curve, len(policies))}
	if err := p.try(len(sim.Scenario.Machines)); err != nil {
		return nil, err
	}
	if err := p.narrow(); err != nil {
		return nil, err
	}
	low, high := window(p.curves, rate)
	sizes := make([]int, chartSizes)
	for i := range sizes {
		sizes[i] = low + i*(high-low)/(chartSizes-1)
	}
	if err := p.try(slices.Compact(sizes)...); err != nil {
		return nil, err
	}
	// The rate need not fall with every PM, so one of those sizes may be a better answer.
	return p.curves, p.narrow()
}

// window returns the numbers of PMs that a chart of the curves covers.
func window(curves []Curve, rate float64) (low, high int) {
	low = MaxPMs
	for _, c := range curves {
		pms := c[c.Answer(rate)].PMs
		low, high = min(low, pms), max(high, pms)
	}
	return max(low*2/3, 1), min(high+high/8+1, MaxPMs)
}

type planner struct {
	sim      *env.Simulator
	policies []env.Policy
	episodes []env.Episode
	rate     float64
	curves   []Curve
}

type attempt struct{ policy, pms int }

// try plays every policy on the given numbers of PMs, where it has not yet.
func (p *planner) try(sizes ...int) error {
	var attempts []attempt
	for _, pms := range sizes {
		for policy, curve := range p.curves {
			if !slices.ContainsFunc(curve, func(t Trial) bool { return t.PMs == pms }) {
				attempts = append(attempts, attempt{policy, pms})
			}
		}
	}
	return p.play(attempts)
}

func (p *planner) narrow() error {
	for {
		var attempts []attempt
		for policy, curve := range p.curves {
			if pms := curve.next(p.rate); pms > MaxPMs {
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

func (p *planner) play(attempts []attempt) error {
	trials, errs := make([]Trial, len(attempts)), make([]error, len(attempts))
	parallel.For(len(attempts), func(i int) { trials[i], errs[i] = p.trial(attempts[i]) })
	for i, a := range attempts {
		p.curves[a.policy] = append(p.curves[a.policy], trials[i])
		slices.SortFunc(p.curves[a.policy], func(s, t Trial) int { return s.PMs - t.PMs })
	}
	return cmp.Or(errs...)
}

func (p *planner) trial(a attempt) (Trial, error) {
	episodes := slices.Clone(p.episodes)
	for i := range episodes {
		episodes[i].PMs = a.pms
	}
	outcomes, err := p.sim.Run(p.policies[a.policy], episodes)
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
