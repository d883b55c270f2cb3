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
	scenario.Warmup = warmup
	large, small := trace.Request{Size: trace.Size(80, 100), Lifetime: trace.Never}, trace.Request{Size: trace.Size(0, 1), Lifetime: trace.Never}
	return envtest.Simulator(t, scenario, trace.New("", append(slices.Repeat([]trace.Request{large}, 100), slices.Repeat([]trace.Request{small}, 100)...)))
}

func TestAnswerIsExactWhereItIsKnown(t *testing.T) {
	for rate, want := range map[float64]int{0: 100, 0.05: 90, 0.49: 2, 0.9: 1} {
		plan := envtest.Must(capacity.NewPlan(hundred(t, 0), policies, nil, rate))(t)
		if got := plan.Table().Rows; got[0][1] != want || got[1][1] != want {
			t.Errorf("rate %g: %v, want %d PMs", rate, got, want)
		}
	}
}

func TestAnswerIsEnoughAndOnePMFewerIsNot(t *testing.T) {
	const rate = 0.01
	sim := envtest.Simulator(t, envtest.Scenario("rejecting"), trace.Synthesize(1, 5000))
	plan := envtest.Must(capacity.NewPlan(sim, policies, nil, rate))(t)
	for i := range policies {
		pms := plan.Answer(i).PMs
		got := envtest.Run(t, sim, policies[i].Policy, env.Episode{Requests: 4500, PMs: pms}, env.Episode{Requests: 4500, PMs: pms - 1})
		if got[0].Value > rate || got[1].Value <= rate {
			t.Errorf("policy %d: %g on %d PMs and %g on one fewer", i, got[0].Value, pms, got[1].Value)
		}
	}
	if err := chart.Save(filepath.Join(t.TempDir(), "c.svg"), envtest.Must(plan.Chart())(t)); err != nil {
		t.Error(err)
	}
}

func TestQuestionsWithoutAnAnswerAreRefused(t *testing.T) {
	huge := trace.New("", []trace.Request{{Size: trace.Size(500, 1)}})
	for want, sim := range map[string]*env.Simulator{
		"rejects VMs": envtest.Simulator(t, envtest.Scenario("recovering"), huge),
		"too large":   envtest.Simulator(t, envtest.Scenario("rejecting"), huge),
		"warm-up":     hundred(t, 200),
	} {
		if _, err := capacity.NewPlan(sim, policies, nil, 0.01); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := capacity.NewPlan(hundred(t, 0), policies, nil, 5); err == nil {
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
	if got := capacity.FlavorTable(sim, []evaluation.Result{{Name: "first-fit", Outcomes: outcomes}}).Rows; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
