package advisecmd_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/advisecmd"
	"github.com/vmsched/vmsched/cli/eval"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

type result struct {
	Notes []string
	Rows  []struct {
		Option, Policy, Name        string
		On                          float64 `json:"pms_on"`
		Cost, KWh, Stranded, Pinned float64
		Moves                       int
		Recommended                 bool
	}
}

func run(t *testing.T, command cli.Command, args ...string) (r result, err error) {
	t.Helper()
	var out strings.Builder
	if err := command.Run(t.Context(), cli.Console{Out: &out, Err: io.Discard}, append(args, "-format=json")...); err != nil {
		return r, err
	}
	return r, json.Unmarshal([]byte(out.String()), &r)
}

func advise(t *testing.T, args ...string) (result, error) {
	t.Helper()
	quick := []string{"-set=train.steps=1", "-set=train.validations=1", "-set=agent.pairs=2"}
	return run(t, advisecmd.Command(experiment.Builtin()), append(quick, args...)...)
}

func write(t *testing.T, path, text string) string {
	envtest.Must(0, os.MkdirAll(filepath.Dir(path), 0o777))(t)
	return envtest.Must(path, os.WriteFile(path, []byte(text), 0o666))(t)
}

func read(t *testing.T, path ...string) string {
	return string(envtest.Must(os.ReadFile(filepath.Join(path...)))(t))
}

// requests returns a trace of 1,000 VMs that come some seconds apart. A seed decides the held-out ones alone.
func requests(seconds int, heldOutSeed uint64) string {
	text, random := "cpu,mem,at,lt\n", rand.New(rand.NewPCG(1, 1))
	for vm := range 1000 {
		if vm == 600 {
			random = rand.New(rand.NewPCG(heldOutSeed, 2))
		}
		cores := 2 << random.IntN(4)
		text += fmt.Sprintf("%d,%d,%d,%.0f\n", cores, cores<<random.IntN(3), vm*seconds, math.Exp(2*random.NormFloat64())*30*float64(seconds))
	}
	return text
}

func TestThePagesCommandsRepeatItsFigures(t *testing.T) {
	for current, file := range map[string]string{"k8s-default": "kube-scheduler.yaml", "nova-default": "nova.conf", "worst-fit": ""} {
		t.Run(current, func(t *testing.T) {
			t.Chdir(t.TempDir())
			got := envtest.Must(advise(t, "-trace", write(t, "vms.csv", requests(3600, 1)), "-current", current, "-moves=0.2"))(t)
			t.Chdir("runs/advice")
			page := html.UnescapeString(read(t, "report.html"))
			var repeated, advised []float64
			for _, command := range regexp.MustCompile(`vmsched eval ([^\n<]*)`).FindAllStringSubmatch(page, -1) {
				for _, row := range envtest.Must(run(t, eval.Command(experiment.Builtin()), strings.Fields(command[1])...))(t).Rows {
					repeated = append(repeated, row.On)
				}
			}
			now, tuned, moving, bound := got.Rows[0], got.Rows[1], got.Rows[3], got.Rows[4]
			for _, row := range got.Rows[:4] {
				if math.Abs(row.Stranded+row.Pinned-(row.On-bound.On)) > 1e-6 {
					t.Errorf("the waste of %+v does not add up", row)
				}
				advised = append(advised, row.On)
			}
			distinct := func(figures []float64) []float64 { return slices.Compact(slices.Sorted(slices.Values(figures))) }
			if !slices.Equal(distinct(repeated), distinct(append(advised, bound.On))) {
				t.Errorf("advise gives %v and the bound %v, and eval %v", advised, bound.On, repeated)
			}
			if now.Recommended || tuned.On >= now.On || moving.Moves == 0 || tuned.Moves+got.Rows[2].Moves > 0 {
				t.Errorf("%+v", got)
			}
			if file != "" && !strings.Contains(page, read(t, file)) {
				t.Errorf("the page lacks the lines of %s", file)
			}
		})
	}
}

func TestTheHeldOutDaysChooseNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed, dir := range []string{"a", "b"} {
		envtest.Must(advise(t, "-trace", write(t, dir+"/vms.csv", requests(3600, uint64(seed))), "-out", dir))(t)
	}
	for file, same := range map[string]bool{"kube-scheduler.yaml": true, "policy.safetensors": true, "results.csv": false} {
		if got := read(t, "a", file) == read(t, "b", file); got != same {
			t.Errorf("%s is the same after other held-out days: %v", file, got)
		}
	}
}

func TestShortDataGetsNoRecommendation(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"minutes":   requests(1, 1),
		"inventory": "cpu,mem,at,lt\n" + strings.Repeat("4,8,,\n16,8,,\n", 100),
		"five":      "cpu,mem,at,lt\n4,8,0,5\n4,8,1,5\n4,8,2,5\n4,8,3,5\n4,8,4,5\n",
	} {
		got := envtest.Must(advise(t, "-trace", write(t, name+".csv", text), "-out", name))(t)
		page := read(t, name, "report.html")
		if !strings.Contains(got.Notes[0], "too short to tell") || !got.Rows[0].Recommended || strings.Contains(page, "NaN") || !strings.Contains(page, "size is assumed") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestThePageStandsAloneAndKeepsTextAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	hosts := "cluster_args={groups: [{count: 1, cpu: 32, mem: 64, cost: 2}], power: {idle: 100, peak: 100, sleep: 0}}"
	got := envtest.Must(advise(t, "-trace", write(t, "a&b'{{c}}.csv", requests(3600, 1)), "-set", hosts, "-out", "out"))(t)
	page := read(t, "out/report.html")
	if strings.Contains(page, "a&b") || !strings.Contains(page, "a&amp;b&#39;{{c}}") || strings.Contains(page, "size is assumed") {
		t.Error("the page lacks the trace's name, has it unescaped, or doubts the hosts")
	}
	for _, link := range regexp.MustCompile(`(?:src|href)="([^"]{0,20})`).FindAllStringSubmatch(page, -1) {
		if !strings.HasPrefix(link[1], "data:image/svg") {
			t.Errorf("the page loads %s", link[1])
		}
	}
	const hours = 399
	if now := got.Rows[0]; math.Abs(now.Cost-2*now.On*hours) > 1e-6 || math.Abs(now.KWh-0.1*now.On*hours) > 1e-6 {
		t.Errorf("the cost and the energy are %+v", now)
	}
	again := envtest.Must(advise(t, "-config=out/config.yaml", "-policy=out/policy.safetensors", "-out=again"))(t)
	if _, err := os.Stat("again/training"); err == nil || !slices.Equal(again.Rows, got.Rows) {
		t.Errorf("a given policy is trained again, or gives %+v", again.Rows)
	}
}

func TestBadQuestionsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "nova/nova.conf", "mine")
	for line, want := range map[string]string{
		"-current k8s-dfault":            "did you mean k8s-default",
		"-policy absent":                 "-policy",
		"-moves -1":                      "-moves",
		"-out nova":                      "already holds a nova.conf",
		"-set eval.split=validation":     "whole test split",
		"-set env_args.fleet=false":      "about a fleet",
		"-set trace.vms=2":               "too short",
		"-trace absent.csv -out results": "absent.csv",
	} {
		if _, err := advise(t, append([]string{"-set=trace.vms=1000"}, strings.Fields(line)...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
	if left := envtest.Must(os.ReadDir("."))(t); len(left) != 1 || read(t, "nova/nova.conf") != "mine" {
		t.Errorf("left %v", left)
	}
}
