package evaluation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/stats"
	"github.com/vmsched/vmsched/internal/table"
)

// trials holds the intervals of one statistic on many synthetic traces. Their mean stands for the truth.
type trials []table.Interval

// judge returns the share of the trials that have an interval, the share of those that hold the truth, and
// their median width over that of the narrowest interval of fixed width that would hold it in 95% of trials.
func (ts trials) judge() (given, covered, width float64) {
	truth := 0.0
	for _, t := range ts {
		truth += t.Value / float64(len(ts))
	}
	var errors, widths []float64
	for _, t := range ts {
		errors = append(errors, math.Abs(t.Value-truth))
		if math.IsNaN(t.Low) {
			continue
		}
		widths = append(widths, t.High-t.Low)
		if t.Low <= truth && truth <= t.High {
			covered++
		}
	}
	if len(widths) == 0 {
		return 0, math.NaN(), math.NaN()
	}
	slices.Sort(errors)
	slices.Sort(widths)
	n := float64(len(widths))
	return n / float64(len(ts)), covered / n, widths[len(widths)/2] / 2 / errors[len(errors)*95/100]
}

// learner stands in for training: each seed has a skill, which is its chance to play an episode as good
// does, and not as poor does. So seeds differ both overall and in single episodes.
func learner(r *Report, good, poor []env.Outcome, seeds int, random *rand.Rand) stats.Estimate {
	estimates := make([]stats.Estimate, seeds)
	for s := range estimates {
		outcomes, skill := slices.Clone(poor), 0.5+0.15*random.NormFloat64()
		for i := range outcomes {
			if random.Float64() < skill {
				outcomes[i] = good[i]
			}
		}
		estimates[s] = r.Estimate(outcomes)
	}
	return stats.OverSeeds(estimates)
}

// simulate returns the trials of a best-fit's score, of two rules' differences from it, and of learners'.
// The scenario is a config's name and then assignments.
func simulate(tb testing.TB, scenario string, traces int) map[string]trials {
	words, registry := strings.Fields(scenario), experiment.Builtin()
	all, random := map[string]trials{}, rand.New(rand.NewPCG(1, 2))
	add := func(name string, e stats.Estimate) { all[name] = append(all[name], Interval(e)) }
	c := envtest.Must(config.Load(nil, envtest.Must(config.Layers(words[:1], words[1:]...))(tb)...))(tb)
	for seed := range traces {
		if !strings.HasPrefix(scenario, "gpu-packing") {
			c.Trace.Seed = uint64(1 + seed)
		}
		sim := envtest.Must(c.Simulator())(tb)
		suite := envtest.Must(Select(sim, c, registry))(tb)
		if sim.Traits.Shuffled { // the list of pods is given, and chance lies in the orders
			for i := range suite.Episodes {
				suite.Episodes[i].Start = seed*len(suite.Episodes) + i
			}
		}
		r := envtest.Must(Compare(tb.Context(), sim, suite, envtest.Must(registry.Policies(sim, "first-fit", "pack-balance"))(tb)...))(tb)
		bestFit := r.Estimate(r.Baseline)
		add("score", bestFit)
		for _, result := range r.Results {
			add(result.Name, r.Estimate(result.Outcomes).Minus(bestFit))
		}
		for _, seeds := range []int{3, 3, 3, 5, 5, 5} {
			add(fmt.Sprint(seeds, "-seeds"), learner(r, r.Results[1].Outcomes, r.Baseline, seeds, random).Minus(bestFit))
		}
	}
	return all
}

// BenchmarkCoverage reports how often intervals hold the truth, with one synthetic trace an operation.
// Where episodes are long it plays fewer than usual, which still overlap several times over.
func BenchmarkCoverage(b *testing.B) {
	for _, scenario := range []string{
		"fading", "recovering eval.episodes=500", "waiting eval.episodes=500", "expansion eval.episodes=100",
		"rejecting eval.episodes=60", "energy eval.episodes=60", "gpu-packing", "fleet",
	} {
		b.Run(strings.Fields(scenario)[0], func(b *testing.B) {
			for name, ts := range simulate(b, scenario, b.N) {
				given, covered, width := ts.judge()
				b.ReportMetric(100*given, name+"-%given")
				b.ReportMetric(100*covered, name+"-%covered")
				b.ReportMetric(width, name+"-width")
			}
		})
	}
}

func TestIntervalsHoldTheTruthOverSyntheticTraces(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays 30,000 episodes")
	}
	var covered, width []float64
	for _, ts := range simulate(t, "recovering N=2 trace.vms=10000 eval.episodes=100", 100) {
		_, c, w := ts.judge()
		covered, width = append(covered, c), append(width, w)
	}
	if stats.Mean(covered, 0) < 0.94 || !(slices.Min(covered) >= 0.92) || slices.Max(width) > 2.5 {
		t.Errorf("the coverages are %.2f and the widths %.2f", covered, width)
	}
}

func TestAFleetHasAnIntervalOnlyIfItsVMsComeAndGo(t *testing.T) {
	for longest, want := range map[trace.Time]bool{300 * trace.Second: true, 1e8 * trace.Second: false} {
		random, requests := rand.New(rand.NewPCG(1, 2)), make([]trace.Request, 10_000)
		for i := range requests {
			cores := float64(int(1) << random.IntN(5))
			requests[i] = trace.Request{Size: trace.Size(cores, 2*cores), Arrival: trace.Time(i) * 5 * trace.Second, Lifetime: trace.Time(random.Int64N(int64(longest)))}
		}
		sim := envtest.Simulator(t, envtest.Scenario("fleet"), trace.New("steady", requests))
		rows := compared(t, sim, envtest.Must(split(sim, "test", 0, 1))(t), "worst-fit").Table()
		if has := cells(t, rows)[1]["vs_best_fit_low"] != ""; has != want || strings.Contains(written(t, rows, table.Text), "too short") == want {
			t.Errorf("lifetimes of up to %v s give\n%s", longest.Seconds(), written(t, rows, table.Text))
		}
	}
}

func TestTheVMThatDecidesAResultIsNamed(t *testing.T) {
	// Worst-fit spreads the small VMs over both nodes, and so has no room for VM 120 until they leave.
	list := make([]trace.Request, 900)
	for i := range list {
		list[i] = trace.Request{Size: trace.Size(0.1, 0.1), Arrival: trace.Time(i) * trace.Second, Lifetime: 1000 * trace.Second}
	}
	list[120].Size = trace.Size(40, 1)
	suite := Suite{Episodes: env.Episodes(trace.Span{End: 100}, 100)}
	for i := range suite.Episodes {
		suite.Episodes[i].End, suite.Episodes[i].Requests = 0, 200
	}
	for _, name := range []string{"fading", "waiting", "rejecting"} {
		scenario := envtest.Scenario(name)
		if scenario.Layout = env.Uniform(1, 40, 90, 100); name == "rejecting" {
			scenario.Rules = env.Rejecting{}
		}
		sim := envtest.Simulator(t, scenario, trace.New("t", list))
		const want = "100% of what it loses comes from VM 120 (40 cores, 1 GB: 100%)"
		if got := written(t, compared(t, sim, suite, "worst-fit").Table(), table.CSV); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(1, 100_000))
	if notes := compared(t, sim, envtest.Must(split(sim, "test", 300, 0))(t), "best-fit").decisiveNotes(); len(notes) > 0 {
		t.Errorf("a loss that is spread widely gives %q", notes)
	}
}
