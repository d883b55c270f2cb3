// Package capacity answers questions about a cluster that rejects the VMs it has no room for:
// which flavours it turns away, and how many PMs would keep its losses within a limit.
package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

const (
	// MaxPMs is the largest cluster that Plan tries.
	MaxPMs = 1 << 20
	// patience is how many sizes below an answer must be too few: the loss need not fall with every PM.
	patience = 3
	// usualTrials is about how many sizes a search tries, for an estimate of its time.
	usualTrials = 10
)

// Trial is the result of a policy on one number of PMs.
type Trial struct {
	PMs, Requests  int
	Rejected, Lost float64 // shares of the requests, and of the income that they would bring
	LostIncome     float64
}

// Loss returns the larger of the two shares, which is what a limit must cover.
func (t Trial) Loss() float64 { return max(t.Rejected, t.Lost) }

// curve is the trials of one policy, by number of PMs.
type curve []Trial

// answer returns the position of the first trial within the limit, or -1.
func (c curve) answer(limit float64) int {
	return slices.IndexFunc(c, func(t Trial) bool { return t.Loss() <= limit })
}

func (c curve) has(pms int) bool {
	return slices.ContainsFunc(c, func(t Trial) bool { return t.PMs == pms })
}

// next returns the number of PMs to try next, or zero if the answer stands: it adds half until one is
// enough, halves the gap below that, and then tries the last few below. Fewer than least are too few.
func (c curve) next(limit float64, least int) int {
	at, tooFew := c.answer(limit), least-1
	if at < 0 {
		return c[len(c)-1].PMs*3/2 + 1
	}
	if at > 0 {
		tooFew = max(tooFew, c[at-1].PMs)
	}
	enough := c[at].PMs
	if tooFew+1 < enough {
		return (tooFew + enough) / 2
	}
	for pms := enough - 1; pms > 0 && pms >= enough-patience; pms-- {
		if !c.has(pms) {
			return pms
		}
	}
	return 0
}

// Plan holds the trials of some policies against one limit.
type Plan struct {
	// Least is the fewest PMs that could be enough, even if they were one pool and the future were known.
	Least int

	sim      *env.Simulator // counts every VM of its trace
	policies []experiment.Named
	limit    float64
	curves   []curve
}

// Answer returns the trial of a policy on the fewest PMs that are enough.
func (p *Plan) Answer(policy int) Trial { return p.curves[policy][p.curves[policy].answer(p.limit)] }

// NewPlan finds for each policy a number of PMs on which it loses at most the share limit, both of the
// requests and of their income, while on one, two or three fewer it loses more. The PMs repeat the
// scenario's list. There is no warm-up: every VM of the trace counts or, if episodes are given, every VM
// that arrives in one of them or is running when one begins.
func NewPlan(ctx context.Context, sim *env.Simulator, policies []experiment.Named, episodes []env.Episode, limit float64) (*Plan, error) {
	if _, rejecting := sim.Scenario.Rules.(env.Rejecting); !rejecting {
		return nil, errors.New("capacity is planned in a scenario that rejects VMs; set env_args.reject, as the rejecting config does")
	}
	if !(limit >= 0 && limit < 1) {
		return nil, fmt.Errorf("the limit is %g; it must be a share from 0 up to 1, such as 0.01", limit)
	}
	counting, err := countingSimulator(sim, episodes)
	if err != nil {
		return nil, err
	}
	p := &Plan{Least: leastPMs(counting, limit), sim: counting, policies: policies, limit: limit, curves: make([]curve, len(policies))}
	bar := progress.Start(ctx, "searching for the number of PMs", float64(usualTrials*len(policies)))
	defer bar.Close()
	for attempts := p.untried(p.Least); len(attempts) > 0; attempts = p.nextAttempts() {
		if err := p.play(ctx, bar, attempts); err != nil {
			return nil, err
		}
	}
	return p, nil
}

type attempt struct{ policy, pms int }

// untried returns the attempts of every policy on the given numbers of PMs that it has not yet made.
func (p *Plan) untried(sizes ...int) (attempts []attempt) {
	for _, pms := range sizes {
		for policy, c := range p.curves {
			if !c.has(pms) {
				attempts = append(attempts, attempt{policy, pms})
			}
		}
	}
	return attempts
}

func (p *Plan) nextAttempts() (attempts []attempt) {
	for policy, c := range p.curves {
		if pms := c.next(p.limit, p.Least); pms > 0 {
			attempts = append(attempts, attempt{policy, pms})
		}
	}
	return attempts
}

func (p *Plan) play(ctx context.Context, bar *progress.Bar, attempts []attempt) error {
	report := func(trials float64) error {
		bar.Add(trials)
		return ctx.Err()
	}
	trials, errs := make([]Trial, len(attempts)), make([]error, len(attempts))
	parallel.For(len(attempts), func(i int) { trials[i], errs[i] = p.trial(attempts[i], report) })
	for i, a := range attempts {
		p.curves[a.policy] = append(p.curves[a.policy], trials[i])
		slices.SortFunc(p.curves[a.policy], func(s, t Trial) int { return s.PMs - t.PMs })
	}
	return cmp.Or(errs...)
}

func (p *Plan) trial(a attempt, report func(float64) error) (Trial, error) {
	if a.pms > MaxPMs {
		return Trial{}, fmt.Errorf("the search has passed the limit of %d PMs", MaxPMs)
	}
	outcomes, err := p.sim.RunReporting(p.policies[a.policy].Policy, []env.Episode{{PMs: a.pms}}, report)
	if err != nil {
		return Trial{}, err
	}
	o := &outcomes[0]
	return Trial{a.pms, o.Allocations + o.Rejected, o.RejectionRate(), o.LostShare(), o.LostIncome}, nil
}
