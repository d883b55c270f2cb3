package eval_test

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/eval"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

func ask(t *testing.T, line string, more ...string) (string, error) {
	var out strings.Builder
	args := append(strings.Fields("-set trace.vms=12000 -set eval.episodes=5 -policy best-fit "+line), more...)
	err := eval.Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &out, Err: io.Discard}, args...)
	return out.String(), err
}

func rowsOf(t *testing.T, line string, more ...string) [][]string {
	return envtest.Must(csv.NewReader(strings.NewReader(envtest.Must(ask(t, "-format csv "+line, more...))(t))).ReadAll())(t)
}

func TestCapacityStraddlesTheRate(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "c.svg")
	row := rowsOf(t, "-config rejecting -capacity 2% -plot", plot)[1]
	if loss := func(at int) float64 { return max(envtest.Number(t, row[at]), envtest.Number(t, row[at+1])) }; loss(3) > 0.02 || loss(5) <= 0.02 {
		t.Error(row)
	}
	if label := "best-fit: " + row[1] + " PMs"; !strings.Contains(string(envtest.Must(os.ReadFile(plot))(t)), label) {
		t.Errorf("the plot lacks %q", label)
	}
}

func TestFlavorsAddUpToTheRejectionRate(t *testing.T) {
	const scenario = "-config rejecting -set cluster_args.N=2 -set env_args.warmup=100 -set env_args.requests=500"
	rejected := 0.0
	for _, row := range rowsOf(t, scenario+" -by-flavor")[1:] {
		rejected += envtest.Number(t, row[4]) * envtest.Number(t, row[5])
	}
	if gap := rejected - 5*500*envtest.Number(t, rowsOf(t, scenario)[1][8]); rejected == 0 || gap*gap > 1e-12 {
		t.Errorf("%g rejections, %g more than the summary's", rejected, gap)
	}
	if text := envtest.Must(ask(t, scenario))(t); !strings.Contains(text, "income lost") || !strings.Contains(text, "1 core, 2 GB") {
		t.Error(text)
	}
}

func TestExhaustiveJudgesEachPolicy(t *testing.T) {
	rows := rowsOf(t, "-config energy -set env_args.requests=100 -policy worst-fit -exhaustive 2")
	if rows[1][1] != "5" || envtest.Number(t, rows[1][4]) >= envtest.Number(t, rows[2][4]) {
		t.Error(rows)
	}
}

func TestQuestionsThatDoNotSuitAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"-config fading -capacity 0.01":  "rejects VMs",
		"-config fading -by-flavor":      "rejects VMs",
		"-config fading -exhaustive 2":   "power model",
		"-config energy -exhaustive 12":  "placements",
		"-config rejecting -plot a.png":  "needs -capacity",
		"-config rejecting -capacity 1":  "such as 0.01",
		"-config rejecting -capacity 1x": "like 0.01",
	} {
		if _, err := ask(t, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
