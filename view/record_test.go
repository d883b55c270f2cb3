package view

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"maps"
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

func unpackBytes(t testing.TB, p packed) []byte {
	t.Helper()
	return envtest.Must(io.ReadAll(envtest.Must(gzip.NewReader(bytes.NewReader(p)))(t)))(t)
}

func unpackInts(t testing.TB, p packed) (values []int) {
	t.Helper()
	for data, value := bytes.NewReader(unpackBytes(t, p)), 0; data.Len() > 0; {
		value += int(envtest.Must(binary.ReadVarint(data))(t))
		values = append(values, value)
	}
	return values
}

func unpackFloats(t testing.TB, p packed) []float32 {
	t.Helper()
	data := unpackBytes(t, p)
	values := make([]float32, len(data)/4)
	envtest.Must(binary.Decode(data, binary.LittleEndian, values))(t)
	return values
}

func tryRecord(t testing.TB, sim *env.Simulator, episode env.Episode, policies ...experiment.Named) (*recording, error) {
	return record(t.Context(), sim, policies, episode)
}

// replayed applies a play's events as a page does, and returns what is then allocated on each PM.
func replayed(t *testing.T, r *recording, p *play, nodes int) map[int]trace.Quantity {
	t.Helper()
	shapes, vms, actions := unpackInts(t, r.Shape), unpackInts(t, p.VMs), unpackInts(t, p.Actions)
	where := map[int]int{}
	for event, kind := range unpackBytes(t, p.Kinds) {
		vm := vms[event]
		_, running := where[vm]
		switch kind := env.EventKind(kind); {
		case kind == env.Placed && !running, kind == env.Moved && running:
			where[vm] = actions[event] / nodes
		case kind == env.Released && running:
			delete(where, vm)
		case kind != env.Grown && kind != env.Rejected:
			t.Fatalf("event %d, of kind %d, does not go with the events before it", event, kind)
		}
	}
	cores := map[int]trace.Quantity{}
	for vm, pm := range where {
		cores[pm] += r.Shapes[shapes[vm]].Size[trace.CPU]
	}
	return cores
}

// checkRecording compares a recording with a plain play of the same episode.
func checkRecording(t *testing.T, sim *env.Simulator, episode env.Episode) *recording {
	t.Helper()
	recorded := envtest.Must(tryRecord(t, sim, episode, heuristics...))(t)
	for i, p := range recorded.Plays {
		e := sim.NewEnv(nil)
		if err := e.Play(heuristics[i].Policy, episode); err != nil {
			t.Fatal(err)
		}
		want, c, cores := e.Outcome(), e.Observation().Cluster, map[int]trace.Quantity{}
		for pm := range c.PMs() {
			for slot := range c.Slots(pm) {
				cores[e.Listed(pm)] += c.VM(slot).Request.Size[trace.CPU]
			}
		}
		if got := replayed(t, recorded, p, c.Nodes()); !maps.Equal(got, cores) {
			t.Errorf("%s: the events leave the cores %v, not %v", sim.Traits.Name, got, cores)
		}
		steps := len(unpackInts(t, p.Steps)) - sim.Traits.Warmup
		if float64(p.Result.Value) != want.Value || p.Result.Ending != sim.Scenario.Ending(&want) || steps != want.Allocations+want.Rejected {
			t.Errorf("%s: recorded %+v in %d steps, evaluated %+v", sim.Traits.Name, p.Result, steps, want)
		}
	}
	return recorded
}

func TestRecordingAgreesWithEvaluation(t *testing.T) {
	for _, name := range append(envtest.ScenarioNames, "fleet") {
		checkRecording(t, envtest.Simulator(t, envtest.Scenario(name), synthetic()), env.Episode{Start: 2000, End: 6000})
	}
}

func TestVMsThatAreLeftOutAreNoSteps(t *testing.T) {
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(80, 64), Lifetime: trace.Never}}, 9)
	requests[0].Size, requests[3].Size, requests[7].Size = trace.Size(999, 1), trace.Size(999, 1), trace.Size(999, 1)
	scenario := envtest.Scenario("recovering")
	scenario.SkipOversized = true
	recorded := checkRecording(t, envtest.Simulator(t, scenario, trace.New("", requests)), env.Episode{})
	result := recorded.Plays[0].Result
	if got := unpackInts(t, recorded.Number); !slices.Equal(got, []int{1, 2, 4, 5, 6, 8}) || result.LeftOut != 3 || !result.Stuck {
		t.Errorf("the requests are VMs %v, and the result is %+v", got, result)
	}
}

func TestShuffledEpisodeKeepsTheNumbersOfItsFiles(t *testing.T) {
	scenario := env.Scenario{Layout: env.Uniform(6, 8, 32, 10), Rules: env.Packing{Inflate: 1.3}}
	scenario.Nodes = 1
	var requests []trace.Request
	for i := range 6 {
		scenario.Machines[i].Capacity[trace.GPU] = trace.Amount(float64(i))
		size := trace.Size(float64(1+i%2), 1)
		size[trace.GPU] = trace.Amount(0.2 * float64(i))
		requests = append(requests, trace.Request{Size: size, Arrival: trace.Time(i) * trace.Second, Lifetime: trace.Never})
	}
	recorded := checkRecording(t, envtest.Simulator(t, scenario, trace.New("", requests)), env.Episode{Start: 3})
	shapes := unpackInts(t, recorded.Shape)
	for vm, number := range unpackInts(t, recorded.Number) {
		if got := recorded.Shapes[shapes[vm]].Size; !slices.Equal(got, requests[number].Size[:3]) {
			t.Errorf("request %d is called VM %d, but asks for %v", vm, number, got)
		}
	}
	p := recorded.Plays[0]
	actions, ranked := unpackInts(t, p.Actions), unpackInts(t, p.Scores.Actions)
	for step, event := range unpackInts(t, p.Steps) {
		if best := ranked[step*p.Scores.Kept]; best != actions[event] {
			t.Errorf("step %d went to PM %d, but PM %d has the best score", step, actions[event], best)
		}
	}
}

func TestFleetFollowsMovesAndItsWasteAddsUp(t *testing.T) {
	scenario := envtest.Scenario("fleet")
	scenario.Rules = env.Fleet{Moves: 0.1}
	sim := envtest.Simulator(t, scenario, synthetic())
	var strangers []env.Resident // the trace lacks them, so events cannot name them
	for pm := range 6 {
		strangers = append(strangers, env.Resident{Name: "stranger", PM: pm, Size: trace.Size(float64(1+pm), 2)})
	}
	past := envtest.Must(sim.Inhabit(strangers, 2000))(t)
	for _, episode := range []env.Episode{{Start: 2000, End: 4000}, {Start: 2000, End: 4000, From: past}} {
		for _, p := range checkRecording(t, sim, episode).Plays {
			if !slices.Contains(unpackBytes(t, p.Kinds), byte(env.Moved)) || p.Inherited == 0 {
				t.Errorf("%s: the recording lacks the moves or the past", p.Name)
			}
			if w := p.Waste; math.Abs(w.MeanStranded+w.MeanPinned-float64(p.Result.Shortfall)) > 1e-6 {
				t.Errorf("%s: %g stranded and %g pinned PMs are not the shortfall of %g", p.Name, w.MeanStranded, w.MeanPinned, p.Result.Shortfall)
			}
		}
	}
}

func TestPowerAddsUpToEnergy(t *testing.T) {
	scenario := envtest.Scenario("energy")
	scenario.Release, scenario.Rules, scenario.Requests = false, env.Energy{By: 1}, 300 // so that power changes only at requests
	recorded := envtest.Must(tryRecord(t, envtest.Simulator(t, scenario, synthetic()), env.Episode{}, heuristics[0]))(t)
	arrivals, watts, kWh := unpackInts(t, recorded.Arrival), unpackFloats(t, recorded.Plays[0].Watts), 0.0
	for i := range scenario.Requests - 1 {
		kWh += float64(watts[i]) * trace.Time(arrivals[i+1]-arrivals[i]).Hours() / 1000
	}
	if want := float64(recorded.Plays[0].Result.Value); want == 0 || math.Abs(kWh-want) > 1e-6*want {
		t.Errorf("the recorded power adds up to %g kWh, not %g", kWh, want)
	}
}

func TestScoresAreExactOrWithinALevel(t *testing.T) {
	for _, pms := range []int{5, 100} {
		scenario := envtest.Scenario("recovering")
		scenario.Layout, scenario.Requests = env.Uniform(pms, 40, 90, 10), 1500
		sim, scorer := envtest.Simulator(t, scenario, synthetic()), baselines.DotProduct.(env.Scorer)
		s := envtest.Must(tryRecord(t, sim, env.Episode{}, experiment.Named{Policy: scorer}))(t).Plays[0].Scores
		if approximate := s.Width > 0; approximate != (pms == 100) {
			t.Fatalf("%d PMs: %d exact scores and %d levels for each request", pms, s.Kept, s.Width)
		}
		actions, exact := unpackInts(t, s.Actions), unpackFloats(t, s.Exact)
		lowest, levels := unpackFloats(t, s.Lowest), unpackBytes(t, s.Levels)
		e, want := sim.NewEnv(nil), make([]float64, 2*pms)
		for o := envtest.Must(e.Reset(env.Episode{}))(t); !e.Done(); envtest.Must(e.Step(scorer.Place(o)))(t) {
			scorer.Scores(want, o)
			row, seen := e.VM(), make([]bool, len(want))
			if actions[row*s.Kept] != scorer.Place(o) {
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
	_, err := tryRecord(t, sim, env.Episode{}, experiment.Named{Name: "stubborn", Policy: stubborn})
	if err == nil || !strings.Contains(err.Error(), "stubborn: episode at VM 0, VM") {
		t.Errorf("got %v", err)
	}
}
