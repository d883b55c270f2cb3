package view

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

var (
	synthetic  = sync.OnceValue(func() *trace.Trace { return trace.Synthesize(1, 20_000) })
	heuristics = []experiment.Named{{Name: "best-fit", Policy: baselines.BestFit}, {Name: "first-fit", Policy: baselines.FirstFit}}
)

func unpack[T uint8 | int32 | float32 | float64](t *testing.T, p packed) []T {
	t.Helper()
	raw := envtest.Must(io.ReadAll(envtest.Must(gzip.NewReader(bytes.NewReader(p)))(t)))(t)
	values := make([]T, len(raw)/binary.Size(T(0)))
	envtest.Must(binary.Decode(raw, binary.LittleEndian, values))(t)
	return values
}

func TestRecordingAgreesWithEvaluation(t *testing.T) {
	for _, name := range envtest.ScenarioNames {
		sim, episode := envtest.Simulator(t, envtest.Scenario(name), synthetic()), env.Episode{Start: 9000}
		recorded := envtest.Must(record(sim, heuristics, episode))(t)
		for i, p := range recorded.Plays {
			want := envtest.Run(t, sim, heuristics[i].Policy, episode)[0]
			if float64(p.Result.Value) != want.Value || float64(p.Result.Income) != want.Income {
				t.Errorf("%s: recorded %+v, evaluated %+v", name, p.Result, want)
			}
			values := unpack[float64](t, p.Objective)
			if len(values) != p.Handled+1 || values[p.Handled-1] != want.Value {
				t.Errorf("%s: %d samples for %d requests end with %g, not %g", name, len(values), p.Handled, values[len(values)-2], want.Value)
			}
			var used trace.Vector
			flavors, vms := unpack[int32](t, recorded.Flavor), unpack[int32](t, p.VMs)
			for event, kind := range unpack[uint8](t, p.Kinds) {
				switch size := &recorded.Flavors[flavors[vms[event]]].Size; env.EventKind(kind) {
				case env.Placed:
					used.Add(size)
				case env.Released:
					used.Sub(size)
				}
			}
			if used != want.Used {
				t.Errorf("%s: the events leave %v allocated, not %v", name, used, want.Used)
			}
		}
	}
}

func TestPowerAddsUpToEnergy(t *testing.T) {
	scenario := envtest.Scenario("energy")
	scenario.Release, scenario.Rules, scenario.Requests = false, env.Energy{Expansion: env.Expansion{By: 1}}, 300 // so that power changes only at requests
	recorded := envtest.Must(record(envtest.Simulator(t, scenario, synthetic()), heuristics, env.Episode{}))(t)
	arrivals, watts, kWh := unpack[float64](t, recorded.Arrival), unpack[float32](t, recorded.Plays[0].Watts), 0.0
	for i := range scenario.Requests - 1 {
		kWh += float64(watts[i]) * (arrivals[i+1] - arrivals[i]) / 3.6e6
	}
	if want := float64(recorded.Plays[0].Result.KWh); want == 0 || math.Abs(kWh-want) > 1e-6*want {
		t.Errorf("the recorded power adds up to %g kWh, not %g", kWh, want)
	}
}

func TestEveryEndingIsNamed(t *testing.T) {
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(80, 64), Lifetime: trace.Never}}, 8)
	for _, c := range []struct {
		want, scenario string
		episode        env.Episode
		handled        int
	}{
		{"full", "recovering", env.Episode{}, 5},
		{"complete", "recovering", env.Episode{Requests: 3, End: 3}, 3},
		{"truncated", "recovering", env.Episode{End: 3}, 3},
		{"blocked", "waiting", env.Episode{}, 5},
	} {
		sim := envtest.Simulator(t, envtest.Scenario(c.scenario), trace.New("", requests))
		if p := envtest.Must(record(sim, heuristics, c.episode))(t).Plays[0]; p.Ending != c.want || p.Handled != c.handled {
			t.Errorf("got %s after %d requests, want %s after %d", p.Ending, p.Handled, c.want, c.handled)
		}
	}
}

func TestScoresAreExactOrWithinALevel(t *testing.T) {
	for _, pms := range []int{5, 100} {
		scenario := envtest.Scenario("recovering")
		scenario.Layout, scenario.Requests = env.Uniform(pms, 40, 90, 10), 1500
		sim, scorer := envtest.Simulator(t, scenario, synthetic()), baselines.DotProduct.(env.Scorer)
		s := envtest.Must(recordPlay(sim, experiment.Named{Policy: scorer}, env.Episode{}))(t).Scores
		if approximate := s.Width > 0; approximate != (pms == 100) {
			t.Fatalf("%d PMs: %d exact scores and %d levels for each request", pms, s.Kept, s.Width)
		}
		actions, exact := unpack[int32](t, s.Actions), unpack[float32](t, s.Exact)
		lowest, levels := unpack[float32](t, s.Lowest), unpack[uint8](t, s.Levels)
		e, want := sim.NewEnv(nil), make([]float64, 2*pms)
		for o := envtest.Must(e.Reset(env.Episode{}))(t); !e.Done(); envtest.Must(e.Step(scorer.Place(o)))(t) {
			scorer.Scores(want, o)
			row, seen := e.VM(), make([]bool, len(want))
			if int(actions[row*s.Kept]) != scorer.Place(o) {
				t.Fatalf("request %d: the chosen action is not ranked first", row)
			}
			for i := row * s.Kept; i < (row+1)*s.Kept && actions[i] >= 0; i++ {
				if seen[actions[i]] = true; exact[i] != float32(want[actions[i]]) || i%s.Kept > 0 && exact[i] > exact[i-1] {
					t.Fatalf("request %d: wrong or misplaced score for action %d", row, actions[i])
				}
			}
			step := float64(exact[row*s.Kept]-lowest[row]) / (topLevel - 1)
			for action, level := range levels[row*s.Width:][:s.Width] {
				if got := float64(lowest[row]) + step*float64(level-1); level > 0 && math.Abs(got-want[action]) <= 0.51*step+1e-6 {
					seen[action] = true
				}
			}
			if !slices.Equal(seen, o.AppendMask(nil)) {
				t.Fatalf("request %d: the actions with a right score are not the legal ones", row)
			}
		}
	}
}

func TestIllegalActionNamesThePolicy(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fading"), synthetic())
	stubborn := env.PolicyFunc(func(*env.Observation) int { return 0 })
	_, err := record(sim, []experiment.Named{{Name: "stubborn", Policy: stubborn}}, env.Episode{})
	if err == nil || !strings.Contains(err.Error(), "stubborn: episode at VM 0, VM") {
		t.Errorf("got %v", err)
	}
}
