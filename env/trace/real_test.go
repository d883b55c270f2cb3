package trace

import (
	"os"
	"path/filepath"
	"testing"
)

// readReal reads one of the public traces, which their licences keep out of the repository.
func readReal(t testing.TB, file string, opts Options) *Trace {
	t.Helper()
	path := filepath.Join("..", "..", "..", "shared", "data", file)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the real trace is absent: %v", err)
	}
	tr, err := Read(path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func TestHuaweiReadsWhole(t *testing.T) {
	tr := readReal(t, "Huawei-East-1-lt.csv", Options{})
	if len(tr.VMs) != 116_313 || len(tr.Releases) != 116_313 || len(tr.Flavors) != 15 || len(tr.Notes) != 0 || !tr.consistent() {
		t.Errorf("%d VMs, %d releases, %d flavours, notes %q", len(tr.VMs), len(tr.Releases), len(tr.Flavors), tr.Notes)
	}
}
