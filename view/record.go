package view

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/parallel"
)

// recording is one episode under every policy. Requests are numbered from its start, and times are
// seconds since its first arrival. web/types.js describes the same data for the page.
type recording struct {
	Start    int      `json:"start"`
	Position int      `json:"position"` // among the episodes of the spread, or -1
	Flavors  []flavor `json:"flavors"`
	Flavor   packed   `json:"flavor"`  // int32 by request
	Arrival  packed   `json:"arrival"` // float64 by request
	IDs      packed   `json:"ids"`     // a JSON list
	Plays    []play   `json:"plays"`
}

// size returns the bytes that r adds to a page.
func (r *recording) size() int {
	text, _ := json.Marshal(r) // it holds nothing that JSON refuses
	return len(text)
}

type flavor struct {
	Size    trace.Vector `json:"size"`
	PerNode trace.Vector `json:"perNode"`
	Split   bool         `json:"split"`
}

// play is what one policy made of an episode.
type play struct {
	episode env.Episode // with its defaults filled in

	PMs     int `json:"pms"`     // at the start
	Handled int `json:"handled"` // requests placed or rejected

	// By event.
	Kinds   packed `json:"kinds"`   // uint8: env.EventKind
	VMs     packed `json:"vms"`     // int32
	Actions packed `json:"actions"` // int32
	Times   packed `json:"times"`   // float64

	// After each handled request, and at the end.
	Objective packed `json:"objective"` // float64
	Watts     packed `json:"watts"`     // float32; empty without power models

	Scores *scores `json:"scores"` // nil unless the policy is an env.Scorer
	Ending string  `json:"ending"`
	Result result  `json:"result"`
}

// result is the part of an env.Outcome that the page shows.
type result struct {
	Value       number `json:"value"`
	Bound       number `json:"bound"`
	Shortfall   number `json:"shortfall"`
	Allocations int    `json:"allocations"`
	Rejected    int    `json:"rejected"`
	PMs         int    `json:"pms"`
	Income      number `json:"income"`
	LostIncome  number `json:"lostIncome"`
	KWh         number `json:"kwh"`
	AwakeHours  number `json:"awakeHours"`
	Truncated   bool   `json:"truncated"`
}

func newResult(o *env.Outcome) result {
	return result{
		Value: number(o.Value), Bound: number(o.Bound), Shortfall: number(o.Shortfall),
		Allocations: o.Allocations, Rejected: o.Rejected, PMs: o.PMs,
		Income: number(o.Income), LostIncome: number(o.LostIncome),
		KWh: number(o.KWh), AwakeHours: number(o.AwakeHours), Truncated: o.Truncated,
	}
}

// record plays an episode with each policy.
func record(sim *env.Simulator, policies []experiment.Named, episode env.Episode) (*recording, error) {
	if len(policies) == 0 {
		return nil, errors.New("there is no policy to show")
	}
	r := &recording{Start: episode.Start, Plays: make([]play, len(policies))}
	errs := make([]error, len(policies))
	parallel.For(len(policies), func(i int) { r.Plays[i], errs[i] = recordPlay(sim, policies[i], episode) })
	handled := 0
	for i, p := range r.Plays {
		if errs[i] != nil {
			return nil, errs[i]
		}
		handled = max(handled, p.Handled)
	}
	return r, r.describeRequests(sim, min(handled+1, len(sim.Trace.VMs)-episode.Start))
}

func (r *recording) describeRequests(sim *env.Simulator, count int) error {
	flavors, arrivals, ids := make([]int32, count), make([]float64, count), make([]string, count)
	renumbered := map[flavor]int32{}
	vms := sim.Trace.VMs[r.Start:][:count]
	for i, vm := range vms {
		request := sim.Request(r.Start + i)
		kind := flavor{request.Size, request.PerNode, request.Split}
		if _, known := renumbered[kind]; !known {
			renumbered[kind] = int32(len(r.Flavors))
			r.Flavors = append(r.Flavors, kind)
		}
		flavors[i], arrivals[i], ids[i] = renumbered[kind], (vm.Arrival - vms[0].Arrival).Seconds(), sim.Trace.ID(r.Start+i)
	}
	list, err := json.Marshal(ids)
	r.Flavor, r.Arrival, r.IDs = pack(flavors), pack(arrivals), pack(list)
	return err
}

// recorder collects the events of one Env.
type recorder struct {
	sim     *env.Simulator
	env     *env.Env
	metered bool

	kinds        []uint8
	vms, actions []int32
	times        []float64
	values       []float64
	watts        []float32
}

func recordPlay(sim *env.Simulator, policy experiment.Named, episode env.Episode) (play, error) {
	e := sim.NewEnv(nil)
	r := &recorder{sim: sim, env: e, metered: sim.Scenario.Metered()}
	e.Watch = r.note
	err := e.Play(policy.Policy, episode)
	if err != nil {
		return play{}, fmt.Errorf("%s: %w", policy.Name, err)
	}
	outcome := e.Outcome()
	r.sample(outcome.Value)
	p := play{
		episode: outcome.Episode, PMs: cmp.Or(episode.PMs, len(sim.Scenario.Machines)), Handled: e.VM() - episode.Start,
		Kinds: pack(r.kinds), VMs: pack(r.vms), Actions: pack(r.actions), Times: pack(r.times),
		Objective: pack(r.values), Watts: pack(r.watts),
		Ending: ending(&outcome), Result: newResult(&outcome),
	}
	if scorer, scored := policy.Policy.(env.Scorer); scored {
		p.Scores, err = recordScores(sim, scorer, e)
	}
	return p, err
}

func (r *recorder) note(event env.Event) {
	start := r.env.Episode().Start
	r.kinds, r.vms = append(r.kinds, uint8(event.Kind)), append(r.vms, int32(event.VM-start))
	r.actions = append(r.actions, int32(event.Action))
	r.times = append(r.times, (event.Time - r.sim.Trace.VMs[start].Arrival).Seconds())
	if event.Kind == env.Placed || event.Kind == env.Rejected {
		r.sample(r.env.Value())
	}
}

func (r *recorder) sample(value float64) {
	r.values = append(r.values, value)
	if r.metered {
		r.watts = append(r.watts, float32(r.env.Watts()))
	}
}

// ending names the reason why the episode is over.
func ending(o *env.Outcome) string {
	switch {
	case o.Blocked:
		return "blocked"
	case o.Full:
		return "full"
	case o.Cut:
		return "truncated"
	}
	return "complete"
}
