package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/envtest"
)

// writeRun makes a run directory.
func writeRun(t *testing.T, directory string, changes map[string]string) {
	t.Helper()
	files := map[string]string{
		"config.yaml":   "env_args: {allow_release: true, wait: true}\nagent: {name: mine, hidden: [32, 16]}\n",
		"baselines.csv": "policy,validation\nbound,10\nbest-fit,50\n",
		"metrics.csv":   "steps,seconds,loss,validation,shortfall,trace\n0,0.1,,90,80,week\n1000,2,0.5,40,30,week\n",
	}
	maps.Copy(files, changes)
	if err := os.MkdirAll(directory, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRunsAreFoundAtAnyDepth(t *testing.T) {
	root := t.TempDir()
	writeRun(t, filepath.Join(root, "a"), nil)
	writeRun(t, filepath.Join(root, "sweep", "b"), nil)
	writeRun(t, filepath.Join(root, "sweep", "c"), map[string]string{"summary.json": `{"measure": "mean luck", "best_steps": 0}`})
	runs := embedded[snapshot](t, get(envtest.Must(NewRuns(root))(t).Handler(), "/").Body.String()).Runs
	var got []string
	for _, r := range runs {
		got = append(got, r.Name+" "+string(r.State))
	}
	if want := []string{"a stopped", "sweep/b stopped", "sweep/c finished"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	c := runs[0].Contents
	if c.Problem != "" || c.Task != "waiting, 5 PMs with nodes of 40 cores, 90 GB, trace week" || c.Exported != 1 || c.Measure != "trimmed mean total wait (s)" || c.Maximize ||
		!slices.Equal(c.Metrics["validation"], []number{90, 40}) || c.Baselines[1].Validation != 50 ||
		!slices.Contains(c.Settings, [2]string{"agent.hidden", "[32, 16]"}) {
		t.Errorf("got %+v", c)
	}
}

func TestLinkedRunsAreFoundOnce(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	writeRun(t, filepath.Join(root, "own"), nil)
	writeRun(t, filepath.Join(elsewhere, "far"), nil)
	for name, target := range map[string]string{"alias": "own", "linked": elsewhere, "loop": root, "broken": "absent"} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Skip("this system makes no links: ", err)
		}
	}
	runs := envtest.Must(NewRuns(root))(t).read(nil).Runs
	if len(runs) != 2 || runs[0].Name != "linked/far" || runs[1].Name != "own" {
		t.Errorf("got %+v", runs)
	}
}

func TestRunKeepsTheMeasureThatItWasScoredWith(t *testing.T) {
	const config = "env_args: {allow_release: true, reject: true}\n"
	for want, files := range map[string]map[string]string{
		"mean income lost true 1":     {training.EventsFile: "\x00validation/lost_income_share\x15"},
		"mean rejection rate false 1": {training.EventsFile: "\x00validation_synthetic/rejection_rate\x15"},
		"mean rejection rate false 0": {training.SummaryFile: `{"measure": "mean rejection rate", "best_steps": 0}`},
	} {
		directory := t.TempDir()
		files[training.ConfigFile] = config
		writeRun(t, directory, files)
		c := readContents(directory)
		if got := fmt.Sprint(c.Measure, " ", c.Percent, c.Exported, c.Problem); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyUnknownContentsAreSent(t *testing.T) {
	root := t.TempDir()
	writeRun(t, filepath.Join(root, "changed"), nil)
	writeRun(t, filepath.Join(root, "same"), nil)
	runs := envtest.Must(NewRuns(root))(t)
	has := runs.read(nil).Runs[0].Digest
	writeRun(t, filepath.Join(root, "changed"), map[string]string{"baselines.csv": "policy,validation\nbound,11\n"})
	response := get(runs.Handler(), "/runs.json?has=other,"+has)
	var now snapshot
	if err := json.Unmarshal(response.Body.Bytes(), &now); err != nil || now.Runs[0].Contents == nil || now.Runs[1].Contents != nil {
		t.Errorf("got %s (%v)", response.Body, err)
	}
}

func TestDamagedRunSparesTheOthers(t *testing.T) {
	for file, text := range map[string]string{"metrics.csv": "steps,seconds\n1,soon\n", "config.yaml": "env_args: [", "baselines.csv": "policy,validation\nbound,\n"} {
		root := t.TempDir()
		writeRun(t, filepath.Join(root, "bad"), map[string]string{file: text})
		writeRun(t, filepath.Join(root, "good"), nil)
		var page strings.Builder
		if err := envtest.Must(NewRuns(root))(t).WritePage(&page); err != nil {
			t.Fatal(err)
		}
		runs := embedded[snapshot](t, page.String()).Runs
		if bad, good := runs[0].Contents.Problem, runs[1].Contents.Problem; !strings.Contains(bad, file) || good != "" {
			t.Errorf("%s: the problems are %q and %q", file, bad, good)
		}
	}
}
