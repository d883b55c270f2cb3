package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type part struct {
	Name   string  `yaml:"name" shorthand:"true"`
	Weight float32 `yaml:"weight" range:"0,1"`
	File   Path    `yaml:"file,omitempty"`
}

type sample struct {
	Steps  int64          `yaml:"max_steps" range:"1,"`
	Seed   uint64         `yaml:"seed"`
	Fast   bool           `yaml:"fast"`
	Mode   string         `yaml:"mode" choices:"easy,hard"`
	Source Name           `yaml:"source"`
	Main   part           `yaml:"main"`
	Parts  []part         `yaml:"parts,omitempty"`
	Widths []int          `yaml:"widths,omitempty"`
	Counts map[string]int `yaml:"counts,omitempty"`
}

func read(texts ...string) (sample, *Decoder, error) {
	s, d := sample{Steps: 1, Mode: "easy"}, new(Decoder)
	for i, text := range texts {
		layer, err := Parse(fmt.Sprintf("%c.yaml", 'a'+i), []byte(text))
		if assignment, isFlag := strings.CutPrefix(text, "-set "); isFlag {
			layer, err = Set(assignment)
		}
		if err == nil {
			err = d.Decode(&s, "", layer)
		}
		if err != nil {
			return s, d, err
		}
	}
	return s, d, nil
}

func TestSpellingsOfOneSettingAgree(t *testing.T) {
	want := sample{Steps: 20_000_000, Fast: true, Mode: "hard", Main: part{Name: "x"}, Widths: []int{8}}
	for _, text := range []string{
		"max_steps: 20000000\nfast: true\nmode: hard\nmain: {name: x}\nwidths: [8]",
		"\ufeffMAX_STEPS: 2e7\r\nFast: True\r\nMode: HARD\r\nMain: x\r\nwidths: 8\r\n",
		"---\nmax-steps: 20_000_000\nfast: yes\nmode: 'hard'\nmain.name: x\nwidths:\n- 8.0\n---\n",
		`{"max_steps": "20000000", "fast": true, "mode": "hard", "main": {"name": "x"}, "widths": [8]}`,
		"<<: {max_steps: 5, fast: on, mode: hard}\nmax_steps: 020000000\nmain: {name: x}\nwidths: [8]",
	} {
		if got, _, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestLaterLayersChangeOnlyTheirKeys(t *testing.T) {
	got, _, err := read("main: {name: x, weight: 0.5}\nwidths: [1, 2]\ncounts: {a: 1}", "main: {name: y}\ncounts: {b: 2}", "", "-set widths=[3]", "-set main.name=a: #b")
	want := sample{Steps: 1, Mode: "easy", Main: part{Name: "a: #b", Weight: 0.5}, Widths: []int{3}, Counts: map[string]int{"a": 1, "b": 2}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"fast: true\nmax_step: 3":              `a.yaml:2: unknown key "max_step"; did you mean max_steps?`,
		"weight: 1":                            `a.yaml:1: unknown key "weight"; did you mean main.weight?`,
		"main: {colour: red}":                  `a.yaml:1: main: unknown key "colour"; choose from name, weight, file`,
		"parts:\n- a\n- {weight: 2}":           "a.yaml:3: parts[1].weight: 2 is out of range; it must be from 0 to 1",
		"max_steps: 1.5":                       "a.yaml:1: max_steps: 1.5 is not a whole number",
		"max_steps: 1e30":                      "a.yaml:1: max_steps: 1e30 is too large",
		"max_steps: 1,000":                     `a.yaml:1: max_steps: "1,000" is not a number`,
		"max_steps:":                           "a.yaml:1: max_steps: the value is missing",
		"max_steps: [1]":                       "a.yaml:1: max_steps: expected one value, not a list",
		"main: {weight: .nan}":                 "is not a number",
		"seed: -1":                             "a.yaml:1: seed: -1 is negative",
		"fast: maybe":                          `a.yaml:1: fast: "maybe" is neither true nor false`,
		"mode: hart":                           `a.yaml:1: mode: unknown value "hart"; did you mean hard?`,
		"seed: 1\nSEED: 2":                     "a.yaml:2: SEED: already set on line 1",
		"seed: 1\n---\nseed: 2":                "a.yaml:2: a second YAML document",
		"seed: 1\n\tfast: true":                "a.yaml:2: found a tab",
		"main:\n\tfast: true":                  "indent with spaces, not tabs",
		"fast: true\nseed:\u00a01\nmode: hard": "no-break space",
		"just words":                           `a.yaml:1: expected lines of the form "key: value"`,
		"main: &loop {<<: *loop}":              "its aliases expand to too many values",
		"-set seed":                            "-set seed: write KEY=VALUE",
		"-set main.wieght=1":                   `-set: main: unknown key "wieght"; did you mean weight?`,
		strings.Repeat(" ", MaxFileSize+1):     "larger than the limit",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %s", text, err, want)
		}
	}
}

func TestBlameFindsTheKeyThatAMessageNames(t *testing.T) {
	_, d, _ := read("main:\n  weight: 1\n  name: x", "seed: 3")
	for message, want := range map[string]string{"weight is too high.": "a.yaml:2: ", "no good": "a.yaml:3: "} {
		if got := d.Blame("main", errors.New(message)).Error(); got != want+message {
			t.Errorf("got %q", got)
		}
	}
}

func TestPathsAreRelativeToTheirFile(t *testing.T) {
	dir := t.TempDir()
	for source, want := range map[string]string{"t.csv": filepath.Join(dir, "t.csv"), "built-in": "built-in"} {
		path := filepath.Join(dir, "c.yaml")
		if err := os.WriteFile(path, []byte("parts: [{file: ../up}]\nsource: "+source), 0o666); err != nil {
			t.Fatal(err)
		}
		var s sample
		layer, err := ReadFile(path)
		if err := errors.Join(err, new(Decoder).Decode(&s, "", layer)); err != nil {
			t.Fatal(err)
		}
		if files := Files(&s); len(files) != 2 || *files[0] != want || *files[1] != filepath.Join(filepath.Dir(dir), "up") {
			t.Errorf("got %+v", s)
		}
	}
}

func TestAnEmptyFileIsRefused(t *testing.T) {
	if _, err := ReadFile(os.DevNull); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("got %v", err)
	}
}

func TestEncodedSettingsReadBackEqual(t *testing.T) {
	want := sample{
		Steps: 1<<62 + 1, Seed: 1<<64 - 1, Mode: "hard", Main: part{Name: "null", Weight: 0.1},
		Parts: []part{{Name: "a: [b\n"}, {Name: "1e3", Weight: 1e-9}}, Widths: []int{3, 4}, Counts: map[string]int{"x.y": 1},
	}
	got, _, err := read(string(Encode(want)))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	got.Main.Weight = 0.25
	if changes := fmt.Sprint(Differences(want, got)); changes != "[main.weight was 0.1 and is now 0.25]" {
		t.Errorf("got %s", changes)
	}
}

func TestSuggestionsAreLikelyOnes(t *testing.T) {
	for name, want := range map[string]string{"LR": "did you mean learning_rate?", "调度器名": "choose from", "dqm": "did you mean dqn?"} {
		if err := Unknown("key", name, []string{"dqn", "learning_rate"}); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	var two struct {
		A part `yaml:"a"`
		B part `yaml:"b"`
	}
	if err := new(Decoder).Decode(&two, "", Flag("-x", "weight", "1")); err == nil || !strings.Contains(err.Error(), "a.weight or b.weight?") {
		t.Errorf("got %v", err)
	}
}
