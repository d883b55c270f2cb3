package env

import (
	"errors"

	"github.com/vmsched/vmsched/env/trace"
)

// Waiting holds a VM that fits nowhere, and all behind it, until releases make room. It then runs for its
// full lifetime. Policies are ranked by the total wait, in a trimmed mean, since a few episodes would
// decide a plain one.
type Waiting struct{ usual }

// waitingSlack is the number of requests by which an episode outlasts first-fit's first failure, by default.
const waitingSlack = 40

func (Waiting) traits(*Scenario) Traits {
	wait := Column{Name: "wait", Label: "total wait (s)", Digits: 2, Of: func(o *Outcome) float64 { return o.Wait }}
	return Traits{Name: "waiting", Objective: Objective{Column: wait, Bounded: true, Trim: 0.1, scale: 10_000}}
}

func (Waiting) validate(s *Scenario) error {
	if !s.Release {
		return errors.New("env_args.wait needs allow_release: true, or no queue would ever move")
	}
	return nil
}

func (Waiting) stage(e *Env, episode *Episode, _ *stage) {
	if episode.Requests == 0 {
		episode.Requests = e.recovering().playFirstFit(*episode).Allocations + waitingSlack
	}
}

// First-fit's allocations do not grow steadily with the start, but those of the pool do, and are no fewer.
func (w Waiting) whole(e *Env, episode Episode) bool {
	if episode.Requests == 0 {
		recovering := e.recovering()
		recovering.begin(episode)
		episode.Requests = int(recovering.bound().value) + waitingSlack
	}
	return w.usual.whole(e, episode)
}

// recovering returns an environment like e in which a VM that fits nowhere ends the episode.
func (e *Env) recovering() *Env {
	if e.stopping == nil {
		e.stopping = e.sim.withRules(Filling{}).NewEnv(nil)
	}
	return e.stopping
}

func (Waiting) misfit(e *Env) bool {
	since := e.cluster.Now
	for !e.fits() {
		if !e.releaseSoonest() {
			block(e)
			e.totals.LongestHold, e.totals.HeldBy = trace.Never, e.next
			return false
		}
		e.releaseDue(&e.stage.vms[e.next])
	}
	if hold := e.cluster.Now - since; hold > e.totals.LongestHold {
		e.totals.LongestHold, e.totals.HeldBy = hold, e.next
	}
	return true
}

// block ends an episode whose queue will never move. The requests left wait until the last creation or
// deletion among the episode's own VMs, and no less long than on the pool.
func block(e *Env) {
	e.terminated, e.totals.Blocked = true, true
	until := e.cluster.Now
	if !e.isPool {
		until = max(until, e.bound().time)
	}
	for _, vm := range e.stage.vms[e.stage.first:e.stage.limit] {
		if !e.sim.requests[vm.Flavor].leftOut && vm.Release != trace.Never {
			until = max(until, vm.Release)
		}
	}
	until = max(until, e.stage.lastArrival)
	for _, vm := range e.stage.vms[e.next:e.stage.limit] {
		if !e.sim.requests[vm.Flavor].leftOut {
			e.totals.Wait += (until - vm.Arrival).Seconds()
		}
	}
}

func (w Waiting) ending(o *Outcome) string {
	if o.Blocked {
		return "The queue is blocked: no release will ever make room for the VM at its head."
	}
	return w.usual.ending(o)
}
