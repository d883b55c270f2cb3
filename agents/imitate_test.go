package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/agents/ppo"
	"github.com/vmsched/vmsched/agents/schedq"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
)

func TestImitationBeginsAsTheHeuristic(t *testing.T) {
	task := agents.Task{Sim: envtest.Simulator(t, envtest.Scenario("recovering"), trace.Synthesize(1, 8000))}
	for name, rule := range map[string]env.Policy{"pack-balance": baselines.PackBalance, "worst-fit": baselines.WorstFit} {
		p := envtest.Must(with(t, ppo.Algorithm.Defaults(), "imitate: "+name).NewLearner(task))(t).Policy()
		agreed := 0
		for _, o := range policytest.States(t, task.Sim, rule, 300) {
			if p.Place(o) == rule.Place(o) {
				agreed++
			}
		}
		if agreed < 240 {
			t.Errorf("the policy agrees with %s in %d of 300 decisions", name, agreed)
		}
	}
	for want, s := range map[string]agents.Settings{
		"pack-balance": with(t, ppo.Algorithm.Defaults(), "imitate: pack-balanc"),
		"SchedQ":       with(t, schedq.Algorithm.Defaults(), "imitate: best-fit"),
	} {
		if _, err := s.NewLearner(task); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestThePolicyHasTheRunningAverageOfTheWeights(t *testing.T) {
	common := agents.DefaultCommon()
	common.Hidden, common.Average = nil, 0.5
	core := envtest.Must(agents.NewCore(agents.Task{Sim: even(t)}, common, false))(t)
	clear(core.Actor.Params)
	bias := len(core.Actor.Params) - 1
	core.Steps = 100
	core.Progress(0)
	// The round takes as many steps as the average spans, half of all so far, so 1/e of the past remains.
	core.Steps, core.Actor.Params[bias] = 200, 1
	core.Progress(0)
	if got := core.Policy().Network.Params[bias]; got < 0.632 || got > 0.633 {
		t.Errorf("the bias is %g", got)
	}
}
