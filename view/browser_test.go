//go:build integration

package view

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
)

// TestPagesInChromium runs browser/*.test.js against a fresh vmsched. It needs `npm ci` to have run
// in this directory, and node and chromium (or $VMSCHED_CHROMIUM) on the PATH.
func TestPagesInChromium(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "vmsched.exe")
	if output, err := exec.Command("go", "build", "-o", binary, "../cmd/vmsched").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	tests := envtest.Must(filepath.Glob("browser/*.test.js"))(t)
	node := exec.Command("node", append([]string{"--test", "--test-reporter=spec"}, tests...)...)
	node.Env = append(os.Environ(), "VMSCHED="+binary)
	output, err := node.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
}
