package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmsched/vmsched/internal/envtest"
)

// writeRun makes a run directory whose files were written some time ago.
func writeRun(t *testing.T, directory string, age time.Duration, changes map[string]string) {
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
		path, then := filepath.Join(directory, name), time.Now().Add(-age)
		if err := cmp.Or(os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, then, then)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRunsAreFoundAtAnyDepth(t *testing.T) {
	root := t.TempDir()
	writeRun(t, filepath.Join(root, "a"), 0, nil)
	writeRun(t, filepath.Join(root, "sweep", "b"), time.Hour, nil)
	writeRun(t, filepath.Join(root, "sweep", "c"), 0, map[string]string{"summary.json": "{}"})
	runs := embedded[snapshot](t, get(envtest.Must(NewRuns(root))(t).Handler(), "/").Body.String()).Runs
	var got []string
	for _, r := range runs {
		got = append(got, r.Name+" "+r.State)
	}
	if want := []string{"a running", "sweep/b unfinished", "sweep/c finished"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	c := runs[0].Contents
	if c.Problem != "" || c.Task != "waiting, N = 5, week" || c.Measure != "trimmed mean total wait (s)" || c.Maximize ||
		!slices.Equal(c.Metrics["validation"], []number{90, 40}) || c.Baselines[1].Validation != 50 ||
		!slices.Contains(c.Settings, [2]string{"agent.hidden", "[32, 16]"}) {
		t.Errorf("got %+v", c)
	}
}

func TestOnlyChangedRunsAreSentAgain(t *testing.T) {
	root := t.TempDir()
	writeRun(t, filepath.Join(root, "new"), 0, nil)
	writeRun(t, filepath.Join(root, "old"), time.Hour, nil)
	response := get(envtest.Must(NewRuns(root))(t).Handler(), fmt.Sprint("/runs.json?since=", time.Now().Add(-time.Minute).UnixMilli()))
	var now snapshot
	if err := json.Unmarshal(response.Body.Bytes(), &now); err != nil || now.Runs[0].Contents == nil || now.Runs[1].Contents != nil {
		t.Errorf("got %s (%v)", response.Body, err)
	}
}

func TestDamagedRunSparesTheOthers(t *testing.T) {
	for file, text := range map[string]string{"metrics.csv": "steps,seconds\n1,soon\n", "config.yaml": "env_args: [", "baselines.csv": "policy,validation\nbound,\n"} {
		root := t.TempDir()
		writeRun(t, filepath.Join(root, "bad"), 0, map[string]string{file: text})
		writeRun(t, filepath.Join(root, "good"), 0, nil)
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
