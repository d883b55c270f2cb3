//go:build integration && unix

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/envtest"
)

// followEvents keeps open the reader that TensorBoard serves from. For each line of input it prints the
// steps of the losses that this reader has, and those that a new one finds.
const followEvents = `
import json, sys
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
running = EventAccumulator(sys.argv[1])
for _ in sys.stdin:
    readers = running, EventAccumulator(sys.argv[1])
    print(json.dumps([[e.step for e in r.Reload().Tensors("train/loss")] for r in readers]), flush=True)
`

func TestARunningTensorBoardFollowsAResumedRun(t *testing.T) {
	dir := t.TempDir()
	reader := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("VMSCHED_PYTHON"), "python3"), "-c", followEvents, dir)
	reader.Stderr = os.Stderr
	ask, answers := envtest.Must(reader.StdinPipe())(t), json.NewDecoder(envtest.Must(reader.StdoutPipe())(t))
	envtest.Must(0, reader.Start())(t)
	t.Cleanup(func() { _ = reader.Wait() }) // the test's context has killed it
	read := func() (steps [2][]int64) {
		fmt.Fprintln(ask)
		envtest.Must(0, answers.Decode(&steps))(t)
		return steps
	}

	// The run is killed with points after its checkpoint, and with half a record at the end of its events.
	first := process(dir, "-set", "train.checkpoint_seconds=1000")
	log := bufio.NewScanner(envtest.Must(first.StderrPipe())(t))
	envtest.Must(0, first.Start())(t)
	for log.Scan() {
		if strings.Contains(log.Text(), "k steps, validation") {
			_ = first.Process.Kill()
		}
	}
	_ = first.Wait()
	events := envtest.Must(os.OpenFile(filepath.Join(dir, "events.out.tfevents.vmsched"), os.O_WRONLY|os.O_APPEND, 0))(t)
	envtest.Must(events.WriteString("\x1a\x00\x00"))(t)
	envtest.Must(0, events.Close())(t)
	before := read()[0]

	finish(t, process(dir, "-resume"))
	var want []int64
	for _, p := range envtest.Must(training.ReadSummary(dir))(t).Curve[1:] {
		want = append(want, p.Steps)
	}
	if got := read(); len(before) == 0 || len(before) == len(want) || !slices.Equal(got[0], want) || !slices.Equal(got[1], want) {
		t.Errorf("it had %v, and then the running and the new reader have %v; want %v", before, got, want)
	}
}
