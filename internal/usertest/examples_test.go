//go:build integration

package usertest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
)

// example builds a program of the examples' module, and returns a function that runs it in dir.
func example(t *testing.T, name string) (program func(args string) string, dir string) {
	dir = t.TempDir()
	run(t, filepath.Join(root, "examples"), "go", "build", "-o", dir, "./"+name)
	return func(args string) string {
		return run(t, dir, append([]string{filepath.Join(dir, name)}, strings.Fields(args)...)...)
	}, dir
}

func TestExampleServiceReservesWhatItPlaces(t *testing.T) {
	service, dir := example(t, "service")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "policy", "testdata"))); err != nil {
		t.Fatal(err)
	}
	// Only the last VM leaves the policy a choice.
	want := regexp.MustCompile(`^32 cores, 64 GB: rack2-a, both nodes
12 cores, 8 GB: rack1-a, node 1
32 cores, 64 GB: no room
2 cores, 4 GB: rack(1-a|1-b|2-a), node 0$`)
	if got := service("v1-shared.safetensors"); !want.MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}

func TestExampleHeuristicJoinsTheTable(t *testing.T) {
	eval, _ := example(t, "heuristic")
	table, figures := eval("-config recovering -set eval.episodes=50 -format csv"), map[string]string{}
	for line := range strings.Lines(table) {
		name, rest, _ := strings.Cut(line, ",")
		figures[name] = rest
	}
	if figures["memory-pack"] == "" || figures["first-fit"] == "" || figures["memory-pack"] == figures["first-fit"] {
		t.Errorf("got:\n%s", table)
	}
}

const brief = " -config fading -set train.validations=1 -set eval.episodes=20"

func TestExampleRewardChangesWhatIsLearnt(t *testing.T) {
	train, dir := example(t, "reward")
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(2, 20_000))
	// meanGap returns the free cores between the emptiest PM and the fullest, on a trace new to the policy.
	meanGap := func(reward string) (gap float64) {
		train("-agent ppo -set train.steps=300000 -set train.keep=last -set agent.reward=" + reward + " -out " + reward + brief)
		p := envtest.Must(policy.Load(experiment.PolicyPath(filepath.Join(dir, reward))))(t)
		states := policytest.States(t, sim, p, 1000)
		for _, o := range states {
			free := make([]float64, o.Cluster.PMs())
			for pm := range free {
				free[pm] = o.Cluster.PMFree(pm, trace.CPU).Float()
			}
			gap += (slices.Max(free) - slices.Min(free)) / float64(len(states))
		}
		t.Logf("%s: a mean gap of %.1f cores", reward, gap)
		return gap
	}
	if meanGap("huddle") < 3*meanGap("spread") {
		t.Error("opposite rewards taught much the same")
	}
}

func TestExampleLearnerLearnsAndRepeats(t *testing.T) {
	train, dir := example(t, "learner")
	var files [2][]byte
	for i, out := range []string{"first", "second"} {
		if table := train("-agent climb -set agent.episodes=16 -set train.steps=500000 -out " + out + brief); !strings.Contains(table, "climb") {
			t.Errorf("the table lacks the learner:\n%s", table)
		}
		files[i] = envtest.Must(os.ReadFile(experiment.PolicyPath(filepath.Join(dir, out))))(t)
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("one seed gave two policies")
	}
	summary := envtest.Must(training.ReadSummary(filepath.Join(dir, "first")))(t)
	random := summary.Baselines[slices.IndexFunc(summary.Baselines, func(b training.Baseline) bool { return b.Name == "random" })]
	if untrained := summary.Curve[0]; summary.Validation <= max(untrained.Validation, random.Validation) {
		t.Errorf("it reached %v, from %v; random placement has %v", summary.Validation, untrained.Validation, random.Validation)
	}
}

func TestExampleNetworkLearnsAndIsEvaluated(t *testing.T) {
	program, dir := example(t, "network")
	program("train -agent ppo -set agent.network=contrast -set train.steps=150000 -out contrast" + brief)
	summary := envtest.Must(training.ReadSummary(filepath.Join(dir, "contrast")))(t)
	if untrained := summary.Curve[0]; summary.Validation <= untrained.Validation {
		t.Errorf("it reached %v, from %v", summary.Validation, untrained.Validation)
	}
	if table := program("eval -policy contrast" + brief); !strings.Contains(table, "contrast") {
		t.Errorf("the table lacks the policy:\n%s", table)
	}
	if _, err := policy.Load(experiment.PolicyPath(filepath.Join(dir, "contrast"))); !errors.Is(err, policy.ErrUnknownNetwork) {
		t.Errorf("a program without the network gets %v", err)
	}
}

func TestExampleFeatureGivesAnOrdinaryPolicy(t *testing.T) {
	train, dir := example(t, "feature")
	var inputs [2]int
	for i, extra := range []string{"[]", "exact-fit"} {
		out := filepath.Join(dir, fmt.Sprint("run", i))
		train("-agent ppo -set train.steps=20000 -set agent.extra_features=" + extra + " -out " + out + brief)
		inputs[i] = envtest.Must(policy.Load(experiment.PolicyPath(out)))(t).Schema.Inputs
	}
	if inputs[1] != inputs[0]+1 {
		t.Errorf("the networks have %v inputs", inputs)
	}
}
