package capacity_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/capacity"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/envtest"
)

var policies = []experiment.Named{{Name: "a", Policy: baselines.FirstFit}, {Name: "b", Policy: baselines.PackBalance}}

// hundred returns a simulator of 100 VMs that never leave, each as large as a PM, and then 100 small ones.
func hundred(t *testing.T, warmup int) *env.Simulator {
	scenario := envtest.Scenario("rejecting")
	scenario.Rules = env.Rejecting{Warmup: warmup}
	large, small := trace.Request{Size: trace.Size(80, 100), Lifetime: trace.Never}, trace.Request{Size: trace.Size(0, 1), Lifetime: trace.Never}
	return envtest.Simulator(t, scenario, trace.New("", append(slices.Repeat([]trace.Request{large}, 100), slices.Repeat([]trace.Request{small}, 100)...)))
}

func TestAnswerIsExactWhereItIsKnown(t *testing.T) {
	for rate, want := range map[float64]int{0: 100, 0.05: 90, 0.49: 2, 0.9: 1} {
		plan := envtest.Must(capacity.NewPlan(t.Context(), hundred(t, 0), policies, nil, rate))(t)
		if got := plan.Table().Rows; got[0][1] != want || got[1][1] != want {
			t.Errorf("rate %g: %v, want %d PMs", rate, got, want)
		}
	}
}

func TestAnswerIsEnoughAndOnePMFewerIsNot(t *testing.T) {
	const rate = 0.01
	sim := envtest.Simulator(t, envtest.Scenario("rejecting"), trace.Synthesize(1, 5000))
	plan := envtest.Must(capacity.NewPlan(t.Context(), sim, policies, nil, rate))(t)
	cold := envtest.Simulator(t, env.Scenario{Layout: sim.Scenario.Layout, Prices: sim.Scenario.Prices, Release: true, Rules: env.Rejecting{}}, sim.Trace)
	for i := range policies {
		pms := plan.Answer(i).PMs
		got := envtest.Run(t, cold, policies[i].Policy, env.Episode{PMs: pms}, env.Episode{PMs: pms - 1})
		enough, fewer := max(got[0].RejectionRate(), got[0].LostShare()), max(got[1].RejectionRate(), got[1].LostShare())
		if enough > rate || fewer <= rate || plan.Least > pms || plan.Least < pms/2 {
			t.Errorf("policy %d: %g on %d PMs and %g on one fewer, with a bound of %d", i, enough, pms, fewer, plan.Least)
		}
	}
	if err := chart.Save(filepath.Join(t.TempDir(), "c.svg"), envtest.Must(plan.Chart(t.Context()))(t)); err != nil {
		t.Error(err)
	}
}

// crowd returns a trace that opens with 1,500 VMs of 8 cores that stay for a day, followed by small, short ones.
func crowd(t *testing.T) *env.Simulator {
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(8, 8), Lifetime: 86_400 * trace.Second}}, 1500)
	for i := range trace.Time(3000) {
		requests = append(requests, trace.Request{Size: trace.Size(0, 1), Arrival: (1 + i) * 60 * trace.Second, Lifetime: trace.Second})
	}
	scenario := envtest.Scenario("rejecting")
	scenario.Rules, scenario.Requests = env.Rejecting{Warmup: 2000}, 100
	return envtest.Simulator(t, scenario, trace.New("", requests))
}

func TestEveryRequestAndEveryRunningVMCounts(t *testing.T) {
	const whileTheyRun, afterTheyLeft = 2000, 3500
	for _, c := range []struct {
		episodes      []env.Episode
		pms, requests int
	}{{nil, 150, 4500}, {[]env.Episode{{Start: whileTheyRun}}, 150, 1500 + 2100}, {[]env.Episode{{Start: afterTheyLeft}}, 1, 1000}} {
		plan := envtest.Must(capacity.NewPlan(t.Context(), crowd(t), policies, c.episodes, 0))(t)
		if got := plan.Answer(0); got.PMs != c.pms || plan.Least != c.pms || got.Requests != c.requests {
			t.Errorf("%v: %+v with a bound of %d", c.episodes, got, plan.Least)
		}
	}
}

func TestTurningAwayOneLargeVMIsNotWithinOnePerCent(t *testing.T) {
	requests := slices.Repeat([]trace.Request{{Size: trace.Size(0.1, 0.1), Lifetime: trace.Never}}, 200)
	requests = append(requests, trace.Request{Size: trace.Size(80, 160), Lifetime: trace.Never}, trace.Request{Arrival: trace.Second})
	sim := envtest.Simulator(t, envtest.Scenario("rejecting"), trace.New("", requests))
	if got := envtest.Must(capacity.NewPlan(t.Context(), sim, policies, nil, 0.01))(t).Answer(0); got.PMs != 2 {
		t.Errorf("%+v", got)
	}
}

func TestQuestionsWithoutAnAnswerAreRefused(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("recovering"), trace.Synthesize(1, 100))
	if _, err := capacity.NewPlan(t.Context(), sim, policies, nil, 0.01); err == nil || !strings.Contains(err.Error(), "rejects VMs") {
		t.Errorf("got %v", err)
	}
	if _, err := capacity.NewPlan(t.Context(), hundred(t, 0), policies, nil, 5); err == nil {
		t.Error("a rate of 500% is taken")
	}
}

func TestFlavorsCountEachRequestAfterTheWarmUp(t *testing.T) {
	sim := hundred(t, 2)
	outcomes := envtest.Run(t, sim, baselines.FirstFit, env.Episode{}, env.Episode{Start: 97}, env.Episode{Start: 199})
	want := [][]any{
		{"0 cores, 1 GB", 0.0, 1.0, 0.0, 0.0, 200, 0.0},
		{"80 cores, 100 GB", 80.0, 100.0, 0.0, 0.0, 99, 95.0 / 99},
	}
	if got := capacity.FlavorTable(sim, []evaluation.Result{{Outcomes: outcomes}}).Rows; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
