package eval

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestBaselinePairsWithAnyPolicy(t *testing.T) {
	var out strings.Builder
	line := "-config recovering -set trace.vms=20000 -set eval.episodes=40 -policy best-fit -baseline pack-balance -format json"
	envtest.Must(0, Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &out, Err: io.Discard}, strings.Fields(line)...))(t)
	var table struct{ Rows []map[string]any }
	envtest.Must(0, json.Unmarshal([]byte(out.String()), &table))(t)
	bestFit, baseline := table.Rows[1], table.Rows[2]
	if baseline["policy"] != "pack-balance" || baseline["ties"] != 40.0 || baseline["vs_best_fit"] == 0.0 ||
		bestFit["vs_baseline"] != -baseline["vs_best_fit"].(float64) || bestFit["vs_baseline_low"] != -baseline["vs_best_fit_high"].(float64) {
		t.Errorf("got %s", &out)
	}
}
