// Package envtest holds the scenarios, traces and helpers that tests share.
package envtest

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// ScenarioNames lists the scenarios of a few PMs. Scenario also knows fleet.
var ScenarioNames = []string{"fading", "recovering", "expansion", "waiting", "energy", "rejecting"}

// Scenario returns a 5-PM scenario.
func Scenario(name string) env.Scenario {
	s := env.Scenario{Layout: env.Uniform(5, 40, 90, 10), Rules: env.Filling{}, Release: true}
	s.Prices.PerUnit = [trace.Resources]float64{1, 0.25}
	switch name {
	case "fading":
		s.Release, s.SplitAbove = false, trace.Amount(32)
	case "expansion":
		s.Rules, s.Requests = env.Expansion{By: 1, Above: 0.95}, 2000
	case "energy":
		s.Rules, s.Requests = env.Energy{By: 1, Above: 0.95}, 2000
		for pm := range s.Machines {
			s.Machines[pm].Power = env.LinearPower{Sleep: 10, Idle: 200, Peak: 400}
		}
	case "waiting":
		s.Rules = env.Waiting{}
	case "rejecting":
		s.Rules, s.Requests = env.Rejecting{Warmup: 500}, 1500
	case "fleet":
		s.Rules, s.Machines = env.Fleet{}, s.Machines[:1]
	}
	return s
}

// Shared returns the path of a file in the folder "shared" beside the checkout, which holds the data
// that the repository may not. It skips the test if the file is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the real traces")
	}
	path := filepath.Join(checkout, "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs ../shared/%s, which is not part of the repository", name)
	}
	return path
}

// Huawei returns the real trace, or skips the test.
func Huawei(t testing.TB) *trace.Trace {
	t.Helper()
	return Must(trace.Read(Shared(t, "data/Huawei-East-1-lt.csv"), trace.Options{}))(t)
}

// ReferenceRows returns the rows of a reference file below its header, or skips the test.
func ReferenceRows(t testing.TB, name string) [][]string {
	t.Helper()
	text := Must(os.ReadFile(Shared(t, "reference/"+name)))(t)
	return Must(csv.NewReader(bytes.NewReader(text)).ReadAll())(t)[1:]
}

// ReferenceEpisodes returns the published test episodes of a scenario, or skips the test.
func ReferenceEpisodes(t testing.TB, scenario string) (episodes []env.Episode) {
	t.Helper()
	for _, row := range ReferenceRows(t, "waiting-episodes.csv") {
		episode := env.Episode{Start: int(Number(t, row[0]))}
		if scenario == "waiting" {
			episode.Requests = int(Number(t, row[1]))
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

// Number parses a cell.
func Number(t testing.TB, cell string) float64 {
	t.Helper()
	return Must(strconv.ParseFloat(cell, 64))(t)
}

// Simulator returns the simulator of a scenario and a trace.
func Simulator(t testing.TB, scenario env.Scenario, requests *trace.Trace) *env.Simulator {
	t.Helper()
	return Must(env.NewSimulator(scenario, requests))(t)
}

// Run plays episodes.
func Run(t testing.TB, sim *env.Simulator, policy env.Policy, episodes ...env.Episode) []env.Outcome {
	t.Helper()
	return Must(sim.Run(policy, episodes))(t)
}

// Must returns a function that gives value, or stops its test if err is not nil.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// checkout is the root of the module, found before any test changes its directory.
var checkout = func() string {
	dir, _ := os.Getwd() // without it, no real trace is found
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()
