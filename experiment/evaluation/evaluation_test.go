package evaluation

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/internal/table"
)

func compared(t *testing.T, sim *env.Simulator, suite Suite, names ...string) *Report {
	t.Helper()
	return envtest.Must(Compare(t.Context(), sim, suite, envtest.Must(experiment.Builtin().Policies(sim, names...))(t)...))(t)
}

func written(t *testing.T, rows *table.Table, format table.Format) string {
	t.Helper()
	var out strings.Builder
	if err := rows.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// cells returns a table's CSV by row and key.
func cells(t *testing.T, rows *table.Table) (records []map[string]string) {
	lines := envtest.Must(csv.NewReader(strings.NewReader(written(t, rows, table.CSV))).ReadAll())(t)
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, key := range lines[0] {
			record[key] = line[i]
		}
		records = append(records, record)
	}
	return records
}

// requests returns a trace of VMs with the given cores and 1 GB, an hour apart and never deleted.
func requests(cores ...float64) *trace.Trace {
	var list []trace.Request
	for i, n := range cores {
		list = append(list, trace.Request{Size: trace.Size(n, 1), Arrival: trace.Time(i) * 3600 * trace.Second, Lifetime: trace.Never})
	}
	return trace.New("tiny", list)
}

func TestTextShowsTheReferenceFigures(t *testing.T) {
	huawei := envtest.Huawei(t)
	for scenario, figures := range map[string][]string{
		"fading":     {"179.210", "175.414", "175.196"},
		"recovering": {"921.040", "793.763", "906.655"},
		"expansion":  {"105.3646", "113.2714", "110.6529"},
		"waiting":    {"28,986.96", "104,416.74", "48,515.51"},
	} {
		sim, file := envtest.Simulator(t, envtest.Scenario(scenario), huawei), "reference/test-episodes.csv"
		if scenario == "waiting" {
			file = "reference/waiting-episodes.csv"
		}
		suite := envtest.Must(readSuite(sim, envtest.Shared(t, file)))(t)
		lines := strings.Split(written(t, compared(t, sim, suite, "best-fit", "pack-balance").Table(), table.Text), "\n")
		for i, figure := range figures {
			if !slices.Contains(strings.Fields(lines[3+i]), figure) {
				t.Errorf("%s: no %s in %s", scenario, figure, lines[3+i])
			}
		}
	}
}

func TestFiguresOfAWorkedExample(t *testing.T) {
	scenario := envtest.Scenario("fading")
	scenario.Layout = env.Uniform(1, 4, 10, 100)
	sim := envtest.Simulator(t, scenario, requests(2, 2, 4, 3, 4))
	report := compared(t, sim, Suite{Source: "a file", Episodes: []env.Episode{{Start: 0}, {Start: 2}}}, "worst-fit")
	// From VM 0, worst-fit spreads the two small VMs and has no node for the third. From VM 2, all stop at VM 4.
	for key, want := range map[string]string{
		"allocations": "2", "shortfall": "0.5", "at_bound": "0.5", "vs_best_fit": "-0.5", "vs_best_fit_low": "",
		"wins": "0", "ties": "1", "losses": "1", "cpu_rate": "0.6875", "mem_rate": "0.1", "income": "9.25", "oversized": "0", "truncated": "0",
	} {
		if got := cells(t, report.Table())[1][key]; got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	const first = "policy,start,allocations,bound,truncated,used_cpu,used_mem,income,wait,pm_hours,shortfall,pms,oversized,blocked,requests,cpu_rate,mem_rate,trace\n" +
		"worst-fit,0,2,3,false,4,2,6.75,0,2,1,1,0,false,2,0.5,0.1,tiny\n"
	if got := written(t, report.PerEpisode(), table.CSV); !strings.HasPrefix(got, first) {
		t.Errorf("per episode:\n%s", got)
	}
}

func TestCutAndEmptyEpisodesAreNotAveragedWithWholeOnes(t *testing.T) {
	scenario := envtest.Scenario("rejecting")
	scenario.Layout, scenario.Rules, scenario.Requests = env.Uniform(1, 4, 10, 100), env.Rejecting{Warmup: 2}, 2
	sim := envtest.Simulator(t, scenario, requests(4, 4, 4, 4, 1))
	report := compared(t, sim, Suite{Episodes: []env.Episode{{Start: 0}, {Start: 2}, {Start: 4}}}, "first-fit")
	row := cells(t, report.Table())[0]
	if row["rejection_rate"] != "1" || row["episodes"] != "1" || !strings.Contains(row["warnings"], "before they do: 2 episodes") || len(report.PerEpisode().Rows) != 3 {
		t.Error(row)
	}
	if _, err := Compare(t.Context(), sim, Suite{Episodes: []env.Episode{{Start: 4}}}); err == nil {
		t.Error("an episode with nothing to count has a result")
	}
}

func TestResultsCarryTheirWarnings(t *testing.T) {
	light := requests(append(slices.Repeat([]float64{0.01}, 300), 500)...)
	light.Notes = []string{"rows of totals, skipped: 1"}
	scenario := envtest.Scenario("rejecting")
	scenario.Rules, scenario.Requests = env.Rejecting{}, 50
	sim := envtest.Simulator(t, scenario, light)
	trained := policytest.Untrained(t, sim, policytest.Kind{})
	trained.Info.Trace = light.Name
	report := envtest.Must(Compare(t.Context(), sim, Suite{Chosen: true, Episodes: []env.Episode{{Start: 3}, {Start: 200}}}, experiment.Named{Name: "mine", Policy: trained}))(t)
	for _, format := range []table.Format{table.Text, table.Markdown, table.CSV, table.JSON, table.LaTeX} {
		for _, want := range []string{"rows of totals", "1 for cpu (the first is VM 300", "never filled", "1 start in the training split"} {
			if !strings.Contains(written(t, report.Table(), format), want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
	if !strings.Contains(written(t, report.PerEpisode(), table.CSV), "rows of totals") {
		t.Error("the episodes lack the trace's note")
	}
}

func TestEveryScenarioHasItsColumnsAndSaysSynthetic(t *testing.T) {
	synthetic := trace.Synthesize(1, 20_000)
	synthetic.Name = "saved"
	for scenario, key := range map[string]string{
		"fading": "allocations", "recovering": "shortfall", "expansion": "pm_hours", "waiting": "trimmed_wait", "energy": "awake_hours", "rejecting": "lost_income", "fleet": "pms_peak",
	} {
		sim := envtest.Simulator(t, envtest.Scenario(scenario), synthetic)
		report := compared(t, sim, envtest.Must(split(sim, "test", 8, 0))(t), "first-fit")
		rows := cells(t, report.Table())
		if rows[len(rows)-1][key] == "" || (rows[0]["policy"] == "bound") == (scenario == "rejecting") {
			t.Errorf("%s: %v", scenario, rows)
		}
		for _, format := range []table.Format{table.Text, table.Markdown, table.CSV, table.JSON, table.LaTeX} {
			if !strings.Contains(written(t, report.Table(), format), "synthetic") {
				t.Errorf("%s as %s does not say synthetic", scenario, format)
			}
		}
	}
}

func TestSplitsKeepToTheirOwnVMs(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fading"), trace.Synthesize(1, 10_000))
	for name, span := range map[string]trace.Span{"validation": {Start: 4500, End: 6000}, "test": {Start: 6000, End: 10_000}} {
		if got := envtest.Must(Select(sim, &config.Config{Eval: config.Eval{Episodes: 2, Split: name}}, experiment.Builtin()))(t).Episodes; len(got) != 2 || got[0].Start != span.Start || got[1].End != span.End {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAMeaninglessTraceIsRefused(t *testing.T) {
	light := requests(slices.Repeat([]float64{0.01}, 1000)...)
	for want, sim := range map[string]*env.Simulator{
		"too short to split":     envtest.Simulator(t, envtest.Scenario("fading"), requests(1, 2, 3)),
		"to fill the cluster":    envtest.Simulator(t, envtest.Scenario("waiting"), light),
		"one episode takes 2000": envtest.Simulator(t, envtest.Scenario("expansion"), light),
	} {
		if _, err := split(sim, "test", 10, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFilesOfEpisodes(t *testing.T) {
	sim, path := envtest.Simulator(t, envtest.Scenario("fading"), requests(1, 2, 3)), filepath.Join(t.TempDir(), "e.csv")
	read := func(text string) (Suite, error) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return readSuite(sim, path)
	}
	if got := envtest.Must(read("note;Requests;START\r\nx;2;1\r\ny;;0\r\n"))(t).Episodes; !slices.Equal(got, []env.Episode{{Start: 1, Requests: 2}, {}}) {
		t.Errorf("got %v", got)
	}
	for text, want := range map[string]string{"start\n0\n3": "e.csv:3:", "start,requests\n0,0": "e.csv:2:", "start\n": "no episodes", "first\n1": "start"} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestLargeConfigsFillOrGrowOnTheRealTrace(t *testing.T) {
	huawei := envtest.Huawei(t)
	for _, name := range []string{"recovering-20", "recovering-50", "recovering-100", "expansion-100"} {
		sim := envtest.Must(envtest.Must(config.Load(nil, envtest.Must(config.Open(name))(t)))(t).SimulatorOn(huawei))(t)
		outcomes := envtest.Run(t, sim, baselines.FirstFit, env.Episodes(sim.Trace.Splits().Test, 8)...)
		stayed := func(o *env.Outcome) bool { return sim.Traits.Grows && o.PMs == 100 }
		if count(outcomes, truncated) > 1 || count(outcomes, stayed) > 0 {
			t.Errorf("%s: %d episodes are truncated and %d never grow", name, count(outcomes, truncated), count(outcomes, stayed))
		}
	}
}

func TestSizesAreSpeltOut(t *testing.T) {
	for want, size := range map[string]trace.Vector{
		"1 core, 0 GB":        trace.Size(1, 0),
		"0.5 cores, 1,000 GB": trace.Size(0.5, 1000),
		"10 cores, 0.125 GB, 1 GPU, 100.25 GB disk": {trace.Amount(10), trace.Amount(0.125), trace.Unit, trace.Amount(100.25)},
	} {
		if got := SizeLabel(size); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
