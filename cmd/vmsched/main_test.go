package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
)

func runWith(t *testing.T, registry experiment.Registry, line string, more ...string) (out, log string, err error) {
	var stdout, stderr strings.Builder
	err = command(registry).Run(t.Context(), cli.Console{Out: &stdout, Err: &stderr}, slices.Concat(strings.Fields(line), more)...)
	return stdout.String(), stderr.String(), err
}

func output(t *testing.T, line string, more ...string) string {
	t.Helper()
	out, _, err := runWith(t, experiment.Builtin(), line, more...)
	return envtest.Must(out, err)(t)
}

func lastLine(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[len(lines)-1]
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	var check func(path string, c cli.Command)
	check = func(path string, c cli.Command) {
		if help := output(t, path+" -h"); c.Setup != nil && !strings.Contains(help, "Example:") || help != output(t, "help "+path) {
			t.Errorf("%s:\n%s", path, help)
		}
		for _, sub := range c.Commands {
			check(path+" "+sub.Name, sub)
		}
	}
	check("", command(experiment.Builtin()))
}

func TestEvalAgreesWithTheTableThatEndsTraining(t *testing.T) {
	t.Chdir(t.TempDir())
	const run = "runs/recovering-a2c-7"
	trained := output(t, "train -config recovering -agent a2c -seed 7 -format csv", configtest.Flags()...)
	evaluated := output(t, "eval -format csv -config "+run+"/config.yaml -policy first-fit -policy "+run)
	if lastLine(evaluated) != run+strings.TrimPrefix(lastLine(trained), "a2c") {
		t.Errorf("train:\n%s\neval:\n%s", trained, evaluated)
	}
	if again := output(t, "train -resume -format csv -out "+run); again != trained {
		t.Errorf("resuming a finished run gives\n%s", again)
	}
}

func TestChosenEpisodesRunOnATinyTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"t.csv": "cpu,mem,at,lt\n40,1,5,\n40,1,1,\n1,1,9,\n", "e.csv": "start\n1\n0\n"} {
		envtest.Must(0, os.WriteFile(name, []byte(text), 0o666))(t)
	}
	_, log, err := runWith(t, experiment.Builtin(), "eval -config fading -set N=1 -trace t.csv -episodes e.csv -policy first-fit -per-episode out.csv")
	if err != nil || !strings.Contains(log, "sorted by time") {
		t.Fatalf("got %v and the warnings %q", err, log)
	}
	rows := strings.Split(string(envtest.Must(os.ReadFile("out.csv"))(t)), "\n")
	if !strings.HasPrefix(rows[1], "first-fit,1,2,2,true,41,2,") || !strings.HasPrefix(rows[2], "first-fit,0,2,2,false,80,2,") {
		t.Errorf("got %q", rows)
	}
}

func TestAnAddedHeuristicAndRewardAreUsed(t *testing.T) {
	t.Chdir(t.TempDir())
	registry := experiment.Builtin()
	registry.Heuristics = append(registry.Heuristics, baselines.Fixed("mine", baselines.WorstFit))
	registry.Rewards["mine"] = func(step *env.Transition) float64 { return float64(step.Action) }
	out, _, err := runWith(t, registry, "train -config fading -agent a2c -out mine", configtest.Flags("agent.reward=mine", "train.compare=[]")...)
	output(t, "train -config fading -agent a2c -out plain", configtest.Flags()...)
	same := slices.Equal(envtest.Must(os.ReadFile(experiment.PolicyPath("mine")))(t), envtest.Must(os.ReadFile(experiment.PolicyPath("plain")))(t))
	if err != nil || same || !strings.Contains(out, "\nmine ") {
		t.Errorf("got %v, the same policy: %v, and\n%s", err, same, out)
	}
}

func TestBadInputGetsOneMessageAndLeavesNoFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"trian":                                           "did you mean train?",
		"train":                                           "give a scenario",
		"train fading":                                    `unexpected argument "fading"`,
		"train -confg fading":                             "-confg",
		"train -config fading -resume":                    "-resume needs -out",
		"train -config fading -agent dnq":                 "-agent: unknown agent",
		"train -config fading -seed one":                  `-seed: train.seed: "one" is not a number`,
		"train -config fading -init none":                 "train.init",
		"train -config fading -set trace.vms=50":          "too short to split",
		"train -config fading -set train.compare=nope":    "train.compare",
		"train -config expansion -set agent.network=flat": "flat",
		"eval -config fading -policy bestfit":             "did you mean best-fit?",
		"eval -config fading -policy energy":              "power model",
		"eval -config fading -trace none.csv":             "none.csv",
		"eval -config fading -format xml":                 "unknown format",
		"eval -config fading -out x":                      "only with -benchmark",
		"eval -benchmark benchmark -policy best-fit":      "names its own",
		"eval -benchmark benchmark -episodes fadin=e":     "did you mean fading?",
	} {
		if out, _, err := runWith(t, experiment.Builtin(), line); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
	if left := envtest.Must(os.ReadDir("."))(t); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
