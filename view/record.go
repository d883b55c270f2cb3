package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/waste"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

// record plays an episode with each policy.
func record(ctx context.Context, sim *env.Simulator, policies []experiment.Named, episode env.Episode) (*recording, error) {
	if len(policies) == 0 {
		return nil, errors.New("there is no policy to show")
	}
	// In a fleet each policy plays twice, side by side: for the recording, and for the mean of its waste.
	tasks := len(policies)
	if sim.Traits.Continuous {
		tasks *= 2
	}
	bar := progress.Start(ctx, fmt.Sprint("recording the episode at VM ", episode.Start), float64(tasks))
	defer bar.Close()
	recorders, means, errs := make([]*recorder, len(policies)), make([]waste.Waste, len(policies)), make([]error, tasks)
	parallel.For(tasks, func(task int) {
		i := task % len(policies)
		if task == i {
			recorders[i] = &recorder{sim: sim, policy: policies[i].Policy, bar: bar, metered: sim.Scenario.Metered(), play: play{Name: policies[i].Name}}
			errs[task] = recorders[i].run(ctx, episode)
		} else {
			means[i], errs[task] = waste.NewMeter(sim).Average(ctx, policies[i].Policy, episode)
			bar.Add(1)
		}
	})
	for task, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", policies[task%len(policies)].Name, err)
		}
	}
	for i, r := range recorders {
		if r.waste != nil {
			r.play.Waste = r.waste.plot(means[i])
		}
	}
	return assemble(sim, recorders), nil
}

// assemble lists the VMs that the recorders have met, and packs their events.
func assemble(sim *env.Simulator, recorders []*recorder) *recording {
	first, requests := recorders[0], 0
	for _, r := range recorders {
		requests = max(requests, len(r.steps)+1) // the last may have fitted nowhere
	}
	vms := roster{hardware: new(describeLayout(&sim.Scenario.Layout, sim.Trace.ResourceName)), began: first.began}
	positions := map[int]int{} // in the roster, by the VM of an event
	for vm := first.shown.Start; vm < first.shown.End && len(positions) < requests; vm++ {
		if number := first.env.Number(vm); sim.Plays(number) {
			arrival := sim.Trace.VMs[number].Arrival
			if sim.Traits.Shuffled {
				arrival = first.began // shuffled VMs have no times
			}
			positions[vm] = vms.add(sim.Request(number), number, sim.Trace.ID(number), arrival)
		}
	}
	// The same VMs run at the beginning under every policy, though on other PMs.
	for _, vm := range first.inherited {
		number, id := env.Anonymous, ""
		if vm.ID >= 0 {
			number, id = vm.ID, sim.Trace.ID(vm.ID)
		}
		positions[vm.ID] = vms.add(vm.Request, number, id, vm.Since)
	}
	var plays []*play
	scored := 0
	for _, r := range recorders {
		for i := range r.events {
			r.events[i].VM = positions[r.events[i].VM]
		}
		vms.packEvents(&r.play, r.events, r.steps)
		plays, scored = append(plays, &r.play), scored+r.scored
	}
	recorded := vms.recording(plays)
	recorded.Start, recorded.Requests, recorded.scored = first.env.Episode().Start, first.env.Episode().Requests, scored
	return recorded
}

// recorder follows one policy through one episode.
type recorder struct {
	sim     *env.Simulator
	policy  env.Policy
	bar     *progress.Bar
	env     *env.Env
	play    play
	metered bool

	shown     trace.Span // the VMs whose requests the page shows
	began     trace.Time
	inherited []env.VM
	events    []env.Event
	steps     []int
	values    []float32
	watts     []float32
	waste     *wasteSampler
	scored    int
}

func (r *recorder) run(ctx context.Context, episode env.Episode) error {
	r.env = r.sim.NewEnv(nil)
	// A reset may already reject VMs or add PMs. In a fleet, the page begins with the window.
	if !r.sim.Traits.Continuous {
		r.env.Watch = r.note
	}
	o, err := r.env.Reset(episode)
	if err != nil {
		return err
	}
	played, counted := r.env.Played()
	r.shown, r.play.PMs = played, cmp.Or(episode.PMs, len(r.sim.Scenario.Machines))
	if !r.sim.Traits.Shuffled {
		r.began = r.sim.Trace.VMs[played.Start].Arrival
	}
	_, r.play.Scored = r.policy.(env.Scorer)
	share := 1.0 // of the bar, for each pass through the episode
	if r.play.Scored {
		share = 0.5
	}
	advance := func(until int) error {
		return playUntil(ctx, r.env, r.policy, until, nil, r.bar, share/float64(max(played.Len(), 1)))
	}
	if r.sim.Traits.Continuous {
		if err := advance(counted); err != nil {
			return err
		}
		r.openWindow(counted, o.Cluster)
	}
	if err := advance(played.End); err != nil {
		return err
	}
	r.finish()
	if r.play.Scored {
		return r.recordScores(ctx, share)
	}
	return nil
}

// playUntil lets a policy play up to a VM. It calls deciding, if that is not nil, before each placement,
// and adds perVM to the bar for each VM.
func playUntil(ctx context.Context, e *env.Env, policy env.Policy, until int, deciding func(choice int), bar *progress.Bar, perVM float64) error {
	const reportedVMs = 256
	reported := e.VM()
	for !e.Done() && e.VM() < until {
		err := e.LetMove(policy)
		if err == nil {
			choice := policy.Place(e.Observation())
			if deciding != nil {
				deciding(choice)
			}
			_, err = e.Step(choice)
		}
		if err != nil {
			return fmt.Errorf("episode at VM %d, VM %d: %w", e.Episode().Start, e.VM(), err)
		}
		if e.VM()-reported >= reportedVMs {
			bar.Add(perVM * float64(e.VM()-reported))
			reported = e.VM()
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

// openWindow begins the recording with the VMs that are running.
func (r *recorder) openWindow(counted int, c *env.Cluster) {
	r.shown.Start, r.began, r.env.Watch = counted, c.Now, r.note
	for pm := range c.PMs() {
		for slot := range c.Slots(pm) {
			vm := *c.VM(slot)
			if vm.ID == env.Anonymous {
				vm.ID = anonymousID(slot)
			}
			r.inherited = append(r.inherited, vm)
			r.events = append(r.events, env.Event{Kind: env.Placed, Time: c.Now, VM: vm.ID, Action: vm.Action, Cards: vm.Cards})
		}
	}
	r.waste = newWasteSampler(r.sim, c.Now, r.sim.Trace.VMs[r.shown.End-1].Arrival)
}

// anonymousID tells apart the VMs of a state file that are not the trace's. They never leave their slots.
func anonymousID(slot env.Slot) int { return env.Anonymous - int(slot) }

func (r *recorder) note(event env.Event) {
	c := r.env.Observation().Cluster
	if event.VM == env.Anonymous {
		for slot := range c.Slots(c.PM(event.Action)) {
			event.VM = anonymousID(slot) // it has just been moved there
			break
		}
	}
	if event.Kind != env.Grown && event.Kind != env.Rejected {
		event.Action = listedAction(r.env, event.Action)
	}
	if event.Kind == env.Placed || event.Kind == env.Rejected {
		r.steps = append(r.steps, len(r.events))
		r.values = append(r.values, float32(r.env.Value()))
		if r.metered {
			r.watts = append(r.watts, float32(r.env.Watts()))
		}
		if r.waste != nil {
			r.waste.note(c, r.env.VM() == r.shown.End-1)
		}
	}
	r.events = append(r.events, event)
}

// listedAction returns an action in the layout's numbering of PMs, which an episode may have shuffled.
func listedAction(e *env.Env, action int) int {
	c := e.Observation().Cluster
	return e.Listed(c.PM(action))*c.Nodes() + action%c.Nodes()
}

// finish adds the result, and what has been noted at each step.
func (r *recorder) finish() {
	p := &r.play
	p.Result, p.Inherited = newResult(r.sim, new(r.env.Outcome())), len(r.inherited)
	p.MostPMs = r.env.Observation().Cluster.PMs()
	p.Objective, p.Watts = packFloats(r.values), packFloats(append(r.watts, float32(r.env.Watts())))
	if r.waste != nil {
		p.PMs = p.MostPMs // a fleet has no event for a PM that it adds, which stays off until it is needed
	}
}
