package vmsched

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists folders from the bottom up. A package belongs to the longest that its path begins with.
var layers = [][]string{
	{"", "internal", "configs"},
	{"env"},
	{"policy", "baselines", "energy", "planner"},
	{"agents"},
	{"experiment"},
	{"view", "serve", "tasks"},
	{"cli"},
	{"train", "eval", "cmd", "experiment/command", "experiment/sweep/command"},
}

func layerOf(path string) (layer int) {
	path, longest := strings.TrimPrefix(path, module+"/")+"/", ""
	for i, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(path, folder+"/") && len(folder) > len(longest) {
				layer, longest = i, folder
			}
		}
	}
	return layer
}

func TestEveryImportPointsDown(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if helpsTests := slices.Contains(paths, "testing"); helpsTests {
			continue
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module+"/") && layerOf(imported) > layerOf(paths[0]) {
				t.Errorf("%s imports %s, which lies above it", paths[0], imported)
			}
		}
	}
}
