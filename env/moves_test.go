package env_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// restless tries moves at random, and takes some of them back.
type restless struct{ env.Policy }

func (restless) Move(o *env.Observation, d *env.Draft) {
	c, rng := o.Cluster, rand.New(rand.NewPCG(uint64(o.Placed), 1))
	for range 20 {
		if slots := slices.Collect(c.Slots(rng.IntN(c.PMs()))); len(slots) > 0 {
			_ = d.Move(slots[rng.IntN(len(slots))], rng.IntN(c.Actions())) // most are illegal
		}
	}
	d.Undo(rng.IntN(3))
}

// spreading takes a PM that is off whenever it can.
var spreading = env.PolicyFunc(func(o *env.Observation) int {
	for action := range o.Cluster.Actions() {
		if o.Legal(action) && !o.Cluster.On(o.Cluster.PM(action)) {
			return action
		}
	}
	return o.FirstLegal()
})

func randomFleet(t *testing.T, rng *rand.Rand, moves float64) *env.Simulator {
	s := env.Scenario{Layout: envtest.RandomLayout(rng, 1+rng.IntN(4)), Rules: env.Fleet{Moves: moves}, Release: true, SkipOversized: true}
	requests := make([]trace.Request, 500)
	for i := range requests {
		r := &requests[i]
		r.Size, r.Terms = envtest.RandomRequest(rng)
		r.Terms.Pinned = rng.IntN(20) == 0
		r.Arrival, r.Lifetime = trace.Seconds(float64(i/2)), trace.Seconds(float64(rng.IntN(120)))
	}
	return envtest.Simulator(t, s, trace.New("random", requests))
}

func TestMovesAreLegalPaidForAndCounted(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for round := range 18 {
		budget := []float64{0.05, 0.3}[round%2]
		sim, policy := randomFleet(t, rng, budget), []env.Policy{baselines.BestFit, spreading, restless{baselines.FirstFit}}[round%3]
		e, placed, moves, moved := sim.NewEnv(nil), 0, 0, 0.0
		e.Watch = func(event env.Event) {
			if event.Kind == env.Placed {
				placed++
			}
			if event.Kind != env.Moved {
				return
			}
			moves++
			moved += sim.Request(event.VM).Size[trace.Mem].Float()
			if err := audit(e.Observation().Cluster); err != nil || sim.Request(event.VM).Terms.Pinned || float64(moves) > budget*float64(placed)+1e-9 {
				t.Fatalf("move %d, after %d requests: %v, %+v", moves, placed, err, event)
			}
		}
		envtest.Must(0, e.Play(policy, env.Episode{}))(t)
		got, c := e.Outcome(), e.Observation().Cluster
		var onCapacity trace.Vector
		for action := range c.Actions() {
			if c.On(c.PM(action)) {
				onCapacity.Add(c.Capacity(c.PM(action)))
			}
		}
		if moves == 0 || got.Moves != moves || got.MovedGB != moved || got.Capacity != onCapacity || got.Shortfall < 0 {
			t.Errorf("round %d: %d moves of %g GB, and %v on, but the outcome is %+v", round, moves, moved, onCapacity, got)
		}
	}
}

func TestASnapshotKeepsTheCredits(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for range 10 {
		sim := randomFleet(t, rng, 0.07)
		whole := envtest.Run(t, sim, baselines.PackBalance, env.Episode{Start: 237})[0]
		past := envtest.Must(sim.PlayUntil(baselines.PackBalance, env.Episode{}, 237))(t)
		if rest := envtest.Run(t, sim, baselines.PackBalance, past.Rest())[0]; rest.Value != whole.Value || rest.Moves != whole.Moves {
			t.Errorf("%g PMs on after %d moves, but %g after %d without the snapshot", rest.Value, rest.Moves, whole.Value, whole.Moves)
		}
	}
}

func TestCreditsAreEarnedCappedAndSpent(t *testing.T) {
	sim := fleetOf(t, slices.Repeat([]trace.Request{hourly(1, 1, 0, 9)}, 500), 4)
	for _, test := range []struct {
		budget          float64
		requests, saved int
	}{{0, 400, 0}, {0.01, 99, 0}, {0.01, 100, 1}, {0.7, 400, env.MaxCredits}} {
		e := envtest.Must(sim.WithMoveBudget(test.budget))(t).NewEnv(nil)
		o := envtest.Must(e.Reset(env.Episode{}))(t)
		for range test.requests {
			envtest.Must(e.Step(o.FirstLegal()))(t)
		}
		first := slices.Collect(o.Cluster.Slots(0))[0]
		if err := e.Move(first, 1); err == nil || e.Credits() != test.saved {
			t.Errorf("%+v: a move to a full PM gives %v, and leaves %d credits", test, err, e.Credits())
		}
		if err := e.Move(first, o.FirstLegal()); errors.Is(err, env.ErrNoCredit) != (test.saved == 0) || e.Credits() != max(test.saved-1, 0) {
			t.Errorf("%+v: a legal move gives %v, and leaves %d credits", test, err, e.Credits())
		}
	}
}

func TestDrainEmptiesThePMWithFewestVMsUnlessOneIsPinned(t *testing.T) {
	// First-fit fills PMs of 4 cores. From hour 1, PM 0 holds two VMs and PM 1 holds one.
	requests := []trace.Request{hourly(1, 1, 0, 9), hourly(1, 1, 0, 9), hourly(2, 1, 0, 1), hourly(1, 7, 0, 9)}
	requests = append(requests, slices.Repeat([]trace.Request{hourly(0, 0, 2, 0)}, 30)...)
	for pinned, want := range map[bool]env.Outcome{false: {Moves: 1, MovedGB: 7}, true: {Moves: 2, MovedGB: 2}} {
		requests[3].Terms.Pinned = pinned
		sim := envtest.Must(fleetOf(t, requests, 4).WithMoveBudget(0.1))(t)
		if got := envtest.Run(t, sim, baselines.FirstFit, env.Episode{})[0]; got.PMs != 1 || got.Moves != want.Moves || got.MovedGB != want.MovedGB {
			t.Errorf("pinned %v: %+v", pinned, got)
		}
	}
}
