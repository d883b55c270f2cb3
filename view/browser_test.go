//go:build integration

package view

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestPagesInBrowsers runs the tests in browser/ against a fresh vmsched. It needs `npm ci` to have run
// in this directory, and node, chromium and firefox-esr on the PATH: see browser/browsers.js.
func TestPagesInBrowsers(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "vmsched.exe")
	if output, err := exec.Command("go", "build", "-o", binary, "../cmd/vmsched").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, browser := range []string{"chromium", "firefox"} {
		t.Run(browser, func(t *testing.T) {
			node := exec.Command("node", "--test", "--test-reporter=spec", "browser/all.js")
			node.Env = append(os.Environ(), "VMSCHED="+binary, "VMSCHED_BROWSER="+browser)
			output, err := node.CombinedOutput()
			if t.Logf("%s", output); err != nil {
				t.Fatal(err)
			}
		})
	}
}
