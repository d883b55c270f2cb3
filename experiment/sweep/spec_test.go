package sweep

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/envtest"
)

// options returns the options of a sweep with this file, in a directory of its own.
func options(t *testing.T, text string) jobs.Options {
	dir := t.TempDir()
	o := jobs.Options{File: filepath.Join(dir, "s.yaml"), Registry: experiment.Builtin(), Out: filepath.Join(dir, "out"), Log: io.Discard}
	if err := os.WriteFile(o.File, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return o
}

func pointsOf(t *testing.T, text string) (points []string) {
	for _, p := range envtest.Must(readSpec(options(t, "scenarios: fading\n"+text).File))(t).points("") {
		points = append(points, fmt.Sprint(p))
	}
	return points
}

func TestAGridHasEveryCombinationWithTheLearnerFirst(t *testing.T) {
	got := pointsOf(t, "grid: {agent.hidden: [[8], [4, 4]], agent.name: [dqn, ppo], agent.gamma: 1}")
	if want := []string{"[dqn 1 [8]]", "[dqn 1 [4, 4]]", "[ppo 1 [8]]", "[ppo 1 [4, 4]]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMoreTrialsKeepTheEarlierDrawsAndAnotherSeedDoesNot(t *testing.T) {
	const search = "grid: {c: [x, y]}\nrandom: {a: {min: 0, max: 1}, b: {values: [p, q]}}\n"
	few, many := pointsOf(t, search+"trials: 3"), pointsOf(t, search+"trials: 20")
	if len(few) != 6 || len(many) != 40 || !slices.Equal(few, many[:6]) {
		t.Errorf("3 trials: %q; 20: %q", few, many)
	}
	if all := strings.Join(many, ""); !strings.Contains(all, " p ") || !strings.Contains(all, " q ") {
		t.Errorf("a value is never drawn: %q", many)
	}
	if other := pointsOf(t, search+"trials: 3\nsearch_seed: 2"); slices.Equal(few, other) {
		t.Error("the seed has no effect")
	}
}

func TestDrawsCoverTheirRangeEvenly(t *testing.T) {
	span := func(low, high float64, log, integer bool) Distribution {
		return Distribution{Min: &low, Max: &high, Log: log, Integer: integer}
	}
	for _, c := range []struct {
		Distribution
		want [3]float64 // at 0, a half and nearly 1
	}{
		{span(1e-5, 1e-1, true, false), [3]float64{1e-5, 1e-3, 1e-1}},
		{span(0.999, 0.9999, false, false), [3]float64{0.999, 0.99945, 0.9999}},
		{span(-1, 3, false, false), [3]float64{-1, 1, 3}},
		{span(1, 3, false, true), [3]float64{1, 2, 3}},
		{span(1, 99, true, true), [3]float64{1, 10, 99}},
		{span(2, 2, false, false), [3]float64{2, 2, 2}},
	} {
		if got := [3]float64{c.number(0), c.number(0.5), c.number(math.Nextafter(1, 0))}; got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestMistakesAreReportedWithTheirLineBeforeAnythingIsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"grids: {}":                                            `s.yaml:2: unknown key "grids"`,
		"seeds: [1, 1]":                                        "s.yaml:2: seeds must",
		"trials: 4":                                            "s.yaml:2: trials has no effect",
		"grid:\n  agent.gamma: []":                             "s.yaml:3: grid.agent.gamma has no values",
		"grid:\n  agent.gama: [1]":                             `s.yaml:3: agent: unknown key "gama"`,
		"grid:\n  agent.gamma:\n  - 1\n  - high":               `s.yaml:5: agent.gamma: "high" is not a number`,
		"grid:\n  train.seed: [1, 2]":                          "s.yaml:3: train.seed cannot be varied",
		"grid: {a: 1}\nrandom:\n  A: {values: 1}":              "is varied twice",
		"random:\n  a: {min: 0, max: 1, log: true}":            "s.yaml:3: random.a: a logarithmic range",
		"random:\n  a: {min: 2, max: 1}":                       "s.yaml:3: random.a: the range ends before",
		"random:\n  a: {min: 2}":                               "s.yaml:3: random.a: give a range",
		"random: {a: {min: 0, max: 1}}\ntrials: 50000":         "150000 jobs",
		"set: {agent.gamma: 1}\ngrid: {agent.gamma: [0.5, 1]}": "varies agent.gamma, so it cannot also be set",
	} {
		o := options(t, "scenarios: fading\n"+text)
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		if _, err := os.Stat(o.Out); err == nil {
			t.Errorf("%q made the output directory", text)
		}
	}
}
