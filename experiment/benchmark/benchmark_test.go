package benchmark

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/policy"
)

// options writes a benchmark file, and others beside it as pairs of name and text.
func options(t *testing.T, spec string, files ...string) Options {
	dir := t.TempDir()
	files = append(files, "b.yaml", spec)
	for i := 0; i < len(files); i += 2 {
		envtest.Must(0, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o666))(t)
	}
	return Options{File: filepath.Join(dir, "b.yaml"), Registry: experiment.Builtin(), Layers: configtest.Layers(t), Out: filepath.Join(dir, "out"), Log: io.Discard}
}

func rowsOf(t *testing.T, results *Results) map[string]map[string]any {
	var text strings.Builder
	var parsed struct{ Rows []map[string]any }
	envtest.Must(0, errors.Join(results.Write(&text, table.JSON), json.Unmarshal([]byte(text.String()), &parsed)))(t)
	rows := map[string]map[string]any{}
	for _, row := range parsed.Rows {
		rows[row["scenario"].(string)+" "+row["policy"].(string)] = row
	}
	return rows
}

func TestResultsAreTheMeanOfTheSeedsAndRepeatWithoutTraining(t *testing.T) {
	o := options(t, `
seeds: [1, 2]
heuristics: [first-fit, pack-balance]
scenarios: [fading, {name: busy, configs: [recovering], learners: {a2c: {agent.gamma: 0.5}}}]
learners: [a2c, {name: tuned, configs: ["{scenario}-tuned.yaml"], scenarios: [fading]}]
`, "fading-tuned.yaml", "agent: {name: a2c, hidden: [3]}\nN: 3", "e.csv", "start\n10\n2000\n4000")
	o.Episodes = []string{"fading=" + filepath.Join(filepath.Dir(o.File), "e.csv")}
	rows := rowsOf(t, envtest.Must(Run(t.Context(), o))(t))
	if len(rows) != 9 || rows["busy tuned"] != nil || rows["busy a2c"]["seeds"] != 2.0 {
		t.Fatalf("the rows are %v", rows)
	}

	sim, sum := envtest.Must(configtest.Load(t, o.Registry, "double_thr=32").Simulator())(t), 0.0
	for _, dir := range envtest.Must(filepath.Glob(filepath.Join(o.Out, "jobs", "fading-tuned-*")))(t) {
		p := envtest.Must(policy.Load(experiment.PolicyPath(dir)))(t)
		for _, outcome := range envtest.Run(t, sim, p, env.Episode{Start: 10}, env.Episode{Start: 2000}, env.Episode{Start: 4000}) {
			sum += outcome.Value
		}
		if p.Network.Widths[1] != 3 {
			t.Errorf("the variant's widths are %v", p.Network.Widths)
		}
	}
	tuned := rows["fading tuned"]
	leader := rows["fading "+tuned["best_heuristic"].(string)]
	if score := tuned["score"].(float64); math.Abs(score-sum/6) > 1e-9 || leader != nil && tuned["vs_best_heuristic"] != score-leader["score"].(float64) {
		t.Errorf("the row is %v, want a score of %v", tuned, sum/6)
	}

	published := func() (all string) {
		for _, name := range []string{"results.md", "results.csv", "results.tex", "seeds.csv", "busy.svg", "overview.svg"} {
			text := string(envtest.Must(os.ReadFile(filepath.Join(o.Out, name)))(t))
			if all += text; !strings.Contains(text, "synthetic") || strings.Contains(text, filepath.Dir(o.Out)) {
				t.Errorf("%s names a path or does not say synthetic", name)
			}
		}
		return all
	}
	var log strings.Builder
	first := published()
	o.Log = &log
	if envtest.Must(Run(t.Context(), o))(t); published() != first || !strings.Contains(log.String(), "6 finished already, 0 to run") {
		t.Errorf("the second time differs:\n%s", &log)
	}
}

func TestPeopleSeeBestFitOnceWhenItIsTheBestHeuristic(t *testing.T) {
	results := envtest.Must(Run(t.Context(), options(t, "seeds: 1\nheuristics: best-fit\nscenarios: fading\nlearners: a2c")))(t)
	var text strings.Builder
	if err := results.Write(&text, table.Text); err != nil || strings.Count(text.String(), "vs best-fit") != 1 {
		t.Errorf("got %v:\n%s", err, &text)
	}
	if row := rowsOf(t, results)["fading a2c"]; row["vs_best_heuristic"] == nil || row["vs_best_heuristic"] != row["vs_best_fit"] {
		t.Errorf("the row is %v", row)
	}
}

func TestAnyLabelStaysTextAndGetsItsOwnPlot(t *testing.T) {
	o := options(t, `
seeds: 1
heuristics: first-fit
scenarios: [{name: 小, configs: fading}, {name: 大, configs: fading}, {name: ../Overview, configs: fading}]
learners: {name: =<b>_%, set: {agent.name: a2c}}`)
	envtest.Must(Run(t.Context(), o))(t)
	for name, want := range map[string]string{
		"unnamed.svg": ">小: fading", "unnamed-2.svg": ">大: fading", "Overview-2.svg": ">../Overview: fading", "overview.svg": ">=&lt;b&gt;_%<",
		"results.md": `| =&lt;b&gt;\_% `, "results.tex": `=\textless{}b\textgreater{}\_\%`, "results.csv": ",'=<b>_%,", "seeds.csv": ",'=<b>_%,",
	} {
		if !strings.Contains(string(envtest.Must(os.ReadFile(filepath.Join(o.Out, name)))(t)), want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}

func TestAFailedJobIsReportedBesideTheOtherResults(t *testing.T) {
	results, err := Run(t.Context(), options(t, "seeds: 1\nscenarios: fading\nlearners: [{name: odd, set: {agent.reward: none}}]"))
	if !errors.As(err, new(jobs.Failures)) || rowsOf(t, results)["fading first-fit"] == nil || !strings.Contains(strings.Join(results.scoreboards[0].notes, ""), "odd failed") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesShowBeforeAnyTraining(t *testing.T) {
	for spec, want := range map[string]string{
		"seeds: [1]":                                                    "lists no scenarios",
		"scenarios: [fading]\nseeds: [1, 1]":                            "b.yaml:2: seeds",
		"scenarios: [fading, Fading]":                                   "b.yaml:1: scenarios[1].name",
		"scenarios: [fading]\nlearners: [dqm]":                          "did you mean dqn?",
		"scenarios: [fading]\nheuristics: [best-fat]":                   "did you mean best-fit?",
		"scenarios:\n- {name: fading, learners: {pp0: {}}}":             "b.yaml:2: scenarios[0].learners.pp0: unknown learner",
		"scenarios: fading\nlearners: {name: ppo, scenarios: fadin}":    "b.yaml:2: learners[0].scenarios[0]: unknown scenario",
		"scenarios:\n- fading\n- {name: waiting, set: {train.step: 1}}": "b.yaml:3: train: unknown key",
	} {
		o := options(t, spec)
		_, err := Run(t.Context(), o)
		if _, missing := os.Stat(o.Out); err == nil || !strings.Contains(err.Error(), want) || missing == nil {
			t.Errorf("%q gives %v, want %s", spec, err, want)
		}
	}
}

func TestBuiltInBenchmarksPlan(t *testing.T) {
	for _, name := range []string{"benchmark", "benchmark-quick"} {
		registry := experiment.Builtin()
		b := &benchmark{Campaign: jobs.NewCampaign(jobs.Options{Registry: registry, Log: io.Discard})}
		b.spec = envtest.Must(readSpec(name, registry.Algorithms))(t)
		for _, scenario := range b.spec.Scenarios {
			if c := envtest.Must(b.plan(scenario))(t); len(c.trainees) < 5 {
				t.Errorf("%s has %d learners in %s", name, len(c.trainees), c.name)
			}
		}
	}
}

func saved(t *testing.T, o Options, name string) string {
	return string(envtest.Must(os.ReadFile(filepath.Join(o.Out, name)))(t))
}

func TestALearnerCanBeTheBaselineOfAPapersTable(t *testing.T) {
	o := options(t, "seeds: [1, 2]\nheuristics: first-fit\nscenarios: fading\nlearners: [a2c, {name: mine, set: {agent: {name: a2c, hidden: [3]}}}]")
	o.Baseline, o.Layers = "a2c", configtest.Layers(t, "train.steps=2000")
	rows := rowsOf(t, envtest.Must(Run(t.Context(), o))(t))
	mine, baseline := rows["fading mine"], rows["fading a2c"]
	gain := mine["score"].(float64) - baseline["score"].(float64)
	if mine["vs_baseline"] != gain || mine["vs_baseline_low"].(float64) >= gain || baseline["vs_baseline_high"] != 0.0 {
		t.Errorf("the rows are %v and %v", mine, baseline)
	}
	overview, rest, _ := strings.Cut(saved(t, o, "results.tex"), `\end{table}`)
	if !regexp.MustCompile(`(?s)label\{tab:overview\}.*\\textbf\{[\d.]+\} \[[\d.]+, [\d.]+\]`).MatchString(overview) ||
		!regexp.MustCompile(`(?s)label\{tab:fading\}.*vs a2c.*\\textbf`).MatchString(rest) || !strings.HasPrefix(saved(t, o, "fading.pdf"), "%PDF") {
		t.Errorf("got\n%s%s", overview, rest)
	}
	o.Baseline = "a2x"
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "none of the learners") {
		t.Errorf("got %v", err)
	}
}

func TestCurvesShowTheBestRuleThoughItCameAfterTraining(t *testing.T) {
	o := options(t, "seeds: 1\nscenarios: recovering\nlearners: a2c")
	o.Layers, o.Registry.Heuristics = configtest.Layers(t, "train.steps=2000", "train.compare=[first-fit]"), []baselines.Heuristic{baselines.Fixed("first-fit", baselines.WorstFit)}
	envtest.Must(Run(t.Context(), o))(t)
	var log strings.Builder
	o.Log, o.Registry.Heuristics = &log, append(o.Registry.Heuristics, baselines.Fixed("added", baselines.PackBalance))
	if envtest.Must(Run(t.Context(), o))(t); !strings.Contains(saved(t, o, "recovering.svg"), ">added") || !strings.Contains(log.String(), "0 to run") {
		t.Errorf("the curve lacks the rule, or the job ran again:\n%s", &log)
	}
}

func TestEachScenarioHasItsOwnTraceNodesAndWarnings(t *testing.T) {
	var requests strings.Builder
	envtest.Must(0, trace.Synthesize(3, 1000).Write(&requests, trace.RowForm))(t)
	o := options(t, `
seeds: 1
heuristics: first-fit
scenarios: [{name: east, configs: fleet, trace: east.csv, nodes: big.csv}, {name: west, configs: fleet, trace: east.csv}, gpu-packing]
learners: [refine]`, "east.csv", requests.String(), "big.csv", "cpu,mem\n800,1800\n",
		"west.csv", "cpu,mem,at,lt\n900,1,0,9\n"+strings.Repeat("1,1,5,9\n1,1,9,9\n", 200))
	o.Traces = []string{"west=" + filepath.Join(filepath.Dir(o.File), "west.csv")}
	o.Layers = envtest.Must(config.Layers[string](nil, "train={steps: 1, validations: 1, validation_episodes: 1}", "eval.episodes=3"))(t)
	results := envtest.Must(Run(t.Context(), o))(t)
	rows := rowsOf(t, results)
	if rows["east refine"]["trace"] != "east (synthetic)" || rows["west refine"]["trace"] != "west" || rows["gpu-packing refine"]["vs_best_fit_low"] == nil ||
		results.scoreboards[0].sim.Scenario.LargestNode()[trace.CPU] != trace.Amount(400) {
		t.Errorf("the rows are %v", rows)
	}
	for _, name := range []string{"results.md", "results.csv", "results.tex"} {
		if text := saved(t, o, name); !strings.Contains(text, "sorted by time") || !strings.Contains(text, "VM 0") {
			t.Errorf("%s lacks the warnings:\n%s", name, text)
		}
	}
}
