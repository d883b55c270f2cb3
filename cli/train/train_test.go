package train

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

// The sample was saved by 1.0.0, whose defaults for SchedQ were others.
func TestTheCommandThatBeganAnOldRunResumesItAndEndsWithAVerdict(t *testing.T) {
	dir := t.TempDir()
	sample := envtest.Must(os.ReadFile("../../experiment/training/testdata/checkpoint-v1-schedq.safetensors"))(t)
	envtest.Must(0, os.WriteFile(filepath.Join(dir, "checkpoint.safetensors"), sample, 0o666))(t)
	resume := func(more string) (string, error) {
		var out strings.Builder
		args := strings.Fields("-config fading -set cluster_args.N=1 -set cluster_args.double_thr=10 -set trace.vms=6000 -set eval.episodes=20 -resume" + more)
		err := Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &out, Err: io.Discard}, append(args, "-out", dir)...)
		return out.String(), err
	}
	if _, err := resume(" -set agent.gamma=0.5"); err == nil || !strings.Contains(err.Error(), "agent.gamma was") {
		t.Errorf("another discount gives %v", err)
	}
	for range 2 {
		lines := strings.Split(strings.TrimSpace(envtest.Must(resume(""))(t)), "\n")
		if last := lines[len(lines)-1]; !strings.HasPrefix(last, "schedq") || !strings.Contains(last, "the best rule, ") {
			t.Errorf("it ends with %q", last)
		}
	}
}
