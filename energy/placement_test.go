package energy_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func percent(cpu, disk float64) trace.Vector {
	return trace.Vector{trace.CPU: trace.Amount(cpu), trace.Disk: trace.Amount(disk)}
}

// servers returns the authors' servers, whose optimal point is 80% CPU and 50% disk, under the given loads.
func servers(t *testing.T, loads ...trace.Vector) *env.Cluster {
	machine := env.Machine{Capacity: percent(100, 100), Power: env.LinearPower{Idle: 150, Peak: 250, Optimum: shares{0.8, 0, 0, 0.5}}}
	machine.Capacity[trace.Mem] = trace.Unit
	c := envtest.Must(env.NewCluster(env.Layout{Machines: slices.Repeat([]env.Machine{machine}, len(loads)), Nodes: 1}))(t)
	for pm, load := range loads {
		if load == (trace.Vector{}) {
			continue
		}
		if err := c.Place(pm, c.Observe(load).Request); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func TestAuthorsExample(t *testing.T) {
	o := servers(t, percent(30, 30), percent(40, 10)).Observe(percent(10, 10))
	scores, before := make([]float64, 2), math.Hypot(50, 20)+math.Hypot(40, 40)
	energy.Policy.(env.Scorer).Scores(scores, o)
	if a, b := before+100*scores[0], before+100*scores[1]; math.Abs(a-97.8) > 0.05 || math.Abs(b-96.3) > 0.05 || energy.Policy.Place(o) != 0 {
		t.Errorf("A scores %.2f, B %.2f, and PM %d is chosen", a, b, energy.Policy.Place(o))
	}
}

func TestPolicyWakesAPMOnlyToStayWithinTheOptimalPoint(t *testing.T) {
	for name, c := range map[string]struct {
		loads []trace.Vector
		want  int
	}{
		"the same choice in the other order": {[]trace.Vector{percent(40, 10), percent(30, 30)}, 1},
		"exactly at the point":               {[]trace.Vector{{}, percent(70, 40)}, 1},
		"past it in one resource":            {[]trace.Vector{percent(10, 41), {}, {}}, 1},
		"nothing to wake":                    {[]trace.Vector{percent(85, 10), percent(75, 10), percent(10, 60)}, 1},
	} {
		if got := energy.Policy.Place(servers(t, c.loads...).Observe(percent(10, 10))); got != c.want {
			t.Errorf("%s: PM %d, want %d", name, got, c.want)
		}
	}
}

func TestHeuristicNeedsPowerModels(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(1, 100))
	if _, err := energy.Heuristic.New(sim); err == nil {
		t.Error("no error")
	}
}

// busy returns a small mixed cluster that holds some VMs, and a batch for it.
func busy(t testing.TB, seed uint64, pms, vms int) (*env.Cluster, []trace.Vector) {
	r := rand.New(rand.NewPCG(seed, 0))
	powers := []env.PowerModel{env.LinearPower{Sleep: 5, Idle: 100, Peak: 200}, env.LinearPower{Idle: 60, Peak: 300}, envtest.Must(energy.NewProfile(crowded, 0.02))(t)}
	layout := env.Uniform(pms, 8, 16, 8)
	layout.Nodes = 1 + int(seed%2)
	for pm := range layout.Machines {
		layout.Machines[pm].Power = powers[r.IntN(len(powers))]
	}
	c := envtest.Must(env.NewCluster(layout))(t)
	size := func() trace.Vector { return trace.Size(float64(1+r.IntN(6)), float64(1+r.IntN(10))) }
	for range pms / 2 {
		_ = c.Place(r.IntN(c.Actions()), c.Observe(size()).Request) // one that does not fit is left out
	}
	batch := make([]trace.Vector, vms)
	for i := range batch {
		batch[i] = size()
	}
	return c, batch
}

func replay(actions []int) env.Policy {
	return env.PolicyFunc(func(*env.Observation) int {
		action := actions[0]
		actions = actions[1:]
		return action
	})
}

func TestSearchEqualsPlainEnumeration(t *testing.T) {
	for seed := range uint64(40) {
		c, batch := busy(t, seed, 2+int(seed%3), 4)
		want, n := math.Inf(1), c.Actions()
		for i := range n * n * n * n {
			if plan, err := energy.Follow(c, batch, replay([]int{i % n, i / n % n, i / n / n % n, i / n / n / n})); err == nil {
				want = min(want, plan.WattsPerCore)
			}
		}
		got, err := energy.Search(c, batch)
		if math.IsInf(want, 1) != errors.Is(err, energy.ErrNoRoom) || err == nil && !near(got.WattsPerCore, want) {
			t.Fatalf("seed %d: %+v, %v, want %g", seed, got, err, want)
		}
	}
}

func TestSearchIsNeverBeaten(t *testing.T) {
	beatenPolicies := 0
	for seed := range uint64(30) {
		c, batch := busy(t, seed, []int{5, 30}[seed%3/2], 5-int(seed%3))
		free := *c.TotalFree()
		best := envtest.Must(energy.Search(c, batch))(t)
		if again := envtest.Must(energy.Follow(c, batch, replay(best.Actions)))(t); !near(again.WattsPerCore, best.WattsPerCore) || *c.TotalFree() != free {
			t.Fatalf("seed %d: the plan gives %g, not %g, or the cluster changed", seed, again.WattsPerCore, best.WattsPerCore)
		}
		for _, policy := range []env.Policy{energy.Policy, baselines.FirstFit, baselines.BestFit, baselines.PackBalance, baselines.WorstFit} {
			switch plan, err := energy.Follow(c, batch, policy); {
			case err != nil || near(plan.WattsPerCore, best.WattsPerCore):
			case plan.WattsPerCore < best.WattsPerCore:
				t.Fatalf("seed %d: %+v beats %+v", seed, plan, best)
			default:
				beatenPolicies++
			}
		}
	}
	if beatenPolicies == 0 {
		t.Error("the batches are too easy to tell anything")
	}
}

func TestSearchRefusesLargeBatches(t *testing.T) {
	for vms, want := range map[int]string{energy.MaxBatch + 1: "takes at most", energy.MaxBatch: "placements"} {
		if _, err := energy.Search(busy(t, 1, 1000, vms)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d VMs: %v", vms, err)
		}
	}
}

func TestJudgeTellsConsolidationFromSpreading(t *testing.T) {
	requests, scenario := trace.Synthesize(1, 3000), envtest.Scenario("energy")
	scenario.Requests = 40
	got := envtest.Must(energy.Judge(t.Context(), envtest.Simulator(t, scenario, requests), []env.Policy{energy.Policy, baselines.WorstFit}, env.Episodes(requests.Splits().Test, 20), 3))(t)
	if got[0].Batches < 15 || got[0].Optimal <= got[1].Optimal || got[0].MeanExcess >= got[1].MeanExcess || got[1].WorstExcess <= got[1].MeanExcess {
		t.Errorf("%+v", got)
	}
}

func BenchmarkSearch(b *testing.B) {
	c, batch := busy(b, 1, 5, 8)
	for b.Loop() {
		envtest.Must(energy.Search(c, batch))(b)
	}
}
