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
	if got := tr.Digest(); got != "118da58c161fc239232fbb8b22110c5073878733c69b30dba9991b289666ccd4" {
		t.Errorf("the digest, which checkpoints hold, is now %s", got)
	}
}

func TestHuaweiHasTheFiguresThatTheSyntheticTraceAimsAt(t *testing.T) {
	checkFigures(t, readReal(t, "Huawei-East-1-lt.csv", Options{}), 0.005)
}

func TestAlibabasPodsReadAsPublished(t *testing.T) {
	tr := readReal(t, "openb_pod_list_default.csv", Options{
		CPU: Measure{Column: "cpu_milli", Per: 1000},
		Mem: Measure{Column: "memory_mib", Per: 1024},
		GPU: Measure{Column: "num_gpu", Times: "gpu_milli", Per: 1000},
	})
	if got := tr.Digest(); got != "ad3d99dadf40c4219df1f75b1209e63ebd9d60475c52cf52ef8f85099deb600d" {
		t.Errorf("the digest, which checkpoints hold, is now %s", got)
	}
	s := tr.Describe(1)
	if peak := s.Peak[GPU].Float(); len(tr.VMs) != 8152 || peak <= 65 || peak > 66 || !tr.consistent() {
		t.Errorf("%d pods hold up to %v GPUs; notes %q", len(tr.VMs), peak, tr.Notes)
	}
}
