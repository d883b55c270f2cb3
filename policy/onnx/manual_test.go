//go:build integration

package onnx_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
)

// manualExample returns the Python example of the manual that imports a module.
func manualExample(t *testing.T, module string) string {
	page := string(envtest.Must(os.ReadFile("../../docs/export.md"))(t))
	for _, block := range regexp.MustCompile("(?s)```python\r?\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if strings.Contains(block[1], module) {
			return block[1]
		}
	}
	t.Fatalf("the manual has no example with %s", module)
	return ""
}

func TestManualExamplePlacesAsGoDoes(t *testing.T) {
	p := policytest.Untrained(t, policytest.Uniform(t, 5), policytest.Shared)
	c := envtest.Must(env.NewCluster(env.Uniform(3, 40, 90, 10)))(t)
	for action, free := range [][2]float64{{40, 90}, {2, 4}, {12, 30}, {8, 16}, {6, 50}, {20, 10}} {
		if err := c.SetFree(action/2, action%2, trace.Size(free[0], free[1])); err != nil {
			t.Fatal(err)
		}
	}
	at := envtest.Must(p.Choose(c, trace.Size(4, 8)))(t)
	if got, want := python(t, export(t, p), nil, "-c", manualExample(t, "onnxruntime")), fmt.Sprintf("PM %d, node %d", at.PM, at.Node); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSafetensorsLibraryReadsAPolicy(t *testing.T) {
	p, dir := policytest.Untrained(t, policytest.Uniform(t, 5), policytest.Flat), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "policy.safetensors"), p.Encode(), 0o666); err != nil {
		t.Fatal(err)
	}
	widths := p.Network.Widths
	want := strings.ReplaceAll(fmt.Sprint(widths), " ", ", ")
	for i, outputs := range widths[1:] {
		weights, bias := p.Network.Layer(i)
		want += fmt.Sprintf("\nlayers.%d.bias (%d,) %v", i, outputs, slices.Max(bias))
		want += fmt.Sprintf("\nlayers.%d.weight (%d, %d) %v", i, outputs, widths[i], slices.Max(weights))
	}
	if got := python(t, dir, nil, "-c", manualExample(t, "safetensors")); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
