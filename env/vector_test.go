package env_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func firstLegalActions(v *env.Vector) (actions []int32) {
	for _, o := range v.Observations {
		actions = append(actions, int32(o.FirstLegal()))
	}
	return actions
}

func TestAVectorPlaysEachEpisodeAsOneEnvDoes(t *testing.T) {
	const slots = 3
	for _, name := range envtest.ScenarioNames[:4] {
		sim := envtest.Simulator(t, envtest.Scenario(name), trace.Synthesize(1, 8000))
		start := 0
		v := envtest.Must(sim.NewVector(slots, env.Rewards()["placement"], func(int) env.Episode {
			start += 100
			return env.Episode{Start: start}
		}))(t)
		var returns [slots]float32
		for ended := 0; ended < 2*slots; {
			envtest.Must(0, v.Step(firstLegalActions(v)))(t)
			for slot := range slots {
				returns[slot] += v.Rewards[slot]
				final := v.Final(slot)
				if (final != nil) != (v.Terminated[slot] || v.Truncated[slot]) || v.Env(slot).Done() {
					t.Fatalf("%s: the flags, the final episode and the new one disagree", name)
				}
				if final == nil {
					continue
				}
				firstFit := env.PolicyFunc((*env.Observation).FirstLegal)
				got, want := final.Outcome(), envtest.Run(t, sim, firstFit, final.Episode())[0]
				if got.Value != want.Value || got.Used != want.Used || returns[slot] != float32(want.Allocations) {
					t.Errorf("%s: got %+v and a return of %g, want %+v", name, got, returns[slot], want)
				}
				returns[slot] = 0
				ended++
			}
		}
	}
}

// growingVMs returns a vector of two slots whose episodes may read three VMs, of 1, 2 and 3 cores.
func growingVMs(t *testing.T) *env.Vector {
	var requests []trace.Request
	for cores := 1.0; cores <= 4; cores++ {
		requests = append(requests, trace.Request{Size: trace.Size(cores, 1), Lifetime: trace.Never})
	}
	scenario := envtest.Scenario("fading")
	scenario.Layout = env.Uniform(1, 4, 4, 4)
	sim := envtest.Simulator(t, scenario, trace.New("growing", requests))
	return envtest.Must(sim.NewVector(2, nil, func(int) env.Episode { return env.Episode{End: 3} }))(t)
}

func TestCuttingEarlyLeavesARealFinalObservation(t *testing.T) {
	v := growingVMs(t)
	v.CutEarly = true
	envtest.Must(0, errors.Join(v.Step([]int32{0, 0}), v.Step([]int32{0, 1})))(t)
	for slot, want := range [][]bool{{false, true}, {true, false}} {
		final := v.Final(slot).Observation()
		if !v.Truncated[slot] || v.Terminated[slot] || final.Request.Size != trace.Size(3, 1) || !slices.Equal(final.AppendMask(nil), want) {
			t.Errorf("slot %d ends at %+v with the mask %v", slot, final.Request, final.AppendMask(nil))
		}
		if next := v.Observations[slot]; next.Request.Size != trace.Size(1, 1) {
			t.Errorf("slot %d goes on with %+v", slot, next.Request)
		}
	}
}

func TestAVectorRefusesWhatIsIllegalAndKeepsItsEpisodes(t *testing.T) {
	v := growingVMs(t)
	envtest.Must(0, v.Reset(1, env.Episode{End: 4}, 0, 0))(t)
	for _, actions := range [][]int32{{0}, {0, 0}, {-1, 1}, {2, 1}} {
		if v.Check(actions) == nil {
			t.Errorf("%v passes", actions)
		}
	}
	if v.Reset(1, env.Episode{End: 4}, 0, 0, 0) == nil || !errors.Is(v.Reset(1, env.Episode{End: 1}, 0), env.ErrEpisodeOver) {
		t.Error("a reset that leaves no decision passes")
	}
	masks := slices.Repeat([]bool{true}, 6)
	envtest.Must(0, errors.Join(v.Check([]int32{0, 1}), v.Masks(masks, 3)))(t)
	if !slices.Equal(masks, []bool{true, true, false, false, true, false}) || v.Masks(masks, 1) == nil {
		t.Errorf("the masks are %v", masks)
	}
}
