package exportcmd

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// enterRun changes to a new directory that holds a policy, as a run directory does.
func enterRun(t *testing.T) *policy.Policy {
	t.Chdir(t.TempDir())
	p := policytest.Untrained(t, policytest.Mixed(t, 3, 2), policytest.Flat)
	if err := os.WriteFile(experiment.PolicyFile, p.Encode(), 0o666); err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t *testing.T, args ...string) (string, error) {
	var said strings.Builder
	err := Command.Run(t.Context(), cli.Console{Out: &said, Err: &said}, args...)
	return said.String(), err
}

func TestExportsAFileOrARunDirectory(t *testing.T) {
	want := envtest.Must(onnx.Encode(enterRun(t)))(t)
	for out, args := range map[string][]string{
		"policy.onnx": {"-policy", "."},
		"mine.onnx":   {"-policy", experiment.PolicyFile, "-out", "mine.onnx"},
	} {
		if said := envtest.Must(run(t, args...))(t); !strings.Contains(said, "3 2-node PMs; its columns are cpu, mem, gpu, disk") {
			t.Errorf("%v said %q", args, said)
		}
		if !bytes.Equal(envtest.Must(os.ReadFile(out))(t), want) {
			t.Errorf("%s is not the policy's model", out)
		}
	}
}

func TestBadArgumentsAreExplainedAndChangeNothing(t *testing.T) {
	p := enterRun(t)
	for want, args := range map[string][]string{
		"give -policy":    nil,
		"best-fit":        {"-policy", "best-fit"},
		"would overwrite": {"-policy", ".", "-out", "./" + experiment.PolicyFile},
		"no directory":    {"-policy", ".", "-out", filepath.Join("absent", "policy.onnx")},
	} {
		if _, err := run(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got the error %v, want one with %q", args, err, want)
		}
	}
	if len(envtest.Must(os.ReadDir("."))(t)) != 1 || !bytes.Equal(envtest.Must(os.ReadFile(experiment.PolicyFile))(t), p.Encode()) {
		t.Error("the directory changed")
	}
}
