//go:build integration && unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
)

const asCommand = "VMSCHED_TEST_AS_COMMAND"

// TestMain lets the tests start this binary as the command.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

func process(dir string, more ...string) *exec.Cmd {
	flags := configtest.Flags("train.steps=400000", "train.validations=20")
	command := exec.Command(os.Args[0], slices.Concat([]string{"-config", "recovering", "-agent", "dqn", "-out", dir}, flags, more)...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

func finish(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func wantSameRun(t *testing.T, a, b string) {
	t.Helper()
	samePoint := func(p, q training.Point) bool {
		return p.Steps == q.Steps && p.Loss == q.Loss && p.Validation == q.Validation
	}
	curve := envtest.Must(training.ReadSummary(b))(t).Curve
	rows := bytes.Count(envtest.Must(os.ReadFile(filepath.Join(b, training.MetricsFile)))(t), []byte("\n")) - 1
	if !slices.EqualFunc(envtest.Must(training.ReadSummary(a))(t).Curve, curve, samePoint) || rows != len(curve) {
		t.Errorf("the curves differ, or %d rows stand for %d points", rows, len(curve))
	}
	if !bytes.Equal(envtest.Must(os.ReadFile(experiment.PolicyPath(a)))(t), envtest.Must(os.ReadFile(experiment.PolicyPath(b)))(t)) {
		t.Error("the policies differ")
	}
}

func TestARunSurvivesSignals(t *testing.T) {
	whole, began := t.TempDir(), time.Now()
	finish(t, process(whole))
	took := time.Since(began)

	t.Run("kill", func(t *testing.T) {
		dir, random, kills := filepath.Join(t.TempDir(), "run"), rand.New(rand.NewPCG(1, 2)), 0
		for ; ; kills++ {
			command := process(dir, "-resume", "-set", "train.checkpoint_seconds=0.02") // so that kills fall within checkpoints
			var log strings.Builder
			command.Stderr = &log
			envtest.Must(0, command.Start())(t)
			// The first kills come during start-up, and the later ones leave ever more time.
			timer := time.AfterFunc(time.Duration(random.Float64()*float64(kills+1)/40*float64(took)), func() { _ = command.Process.Kill() })
			err := command.Wait()
			if timer.Stop(); err == nil {
				break
			} else if command.ProcessState.Exited() {
				t.Fatalf("after %d kills: %s", kills, &log)
			}
		}
		if wantSameRun(t, whole, dir); kills < 3 {
			t.Errorf("only %d kills came before the end", kills)
		}
	})

	t.Run("interrupt", func(t *testing.T) {
		dir := t.TempDir()
		command := process(dir, "-set", "train.checkpoint_seconds=1000")
		lines := bufio.NewScanner(envtest.Must(command.StderrPipe())(t))
		envtest.Must(0, command.Start())(t)
		var last string
		for sent := false; lines.Scan(); {
			if last = lines.Text(); !sent && strings.Contains(last, "k steps, validation") {
				sent = command.Process.Signal(os.Interrupt) == nil
			}
		}
		if _ = command.Wait(); command.ProcessState.ExitCode() != 130 || !strings.Contains(last, "interrupted and saved") {
			t.Fatalf("it ended with %v: %s", command.ProcessState, last)
		}
		if out := envtest.Must(process(dir, "-resume").CombinedOutput())(t); !bytes.Contains(out, []byte("resuming at step")) {
			t.Errorf("it began again: %s", out)
		}
		wantSameRun(t, whole, dir)
	})
}

const readEvents = `
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1]).Reload()
print(json.dumps({tag: [[e.step, e.value] for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]}))
`

func TestTensorBoardReadsTheCurve(t *testing.T) {
	dir := t.TempDir()
	finish(t, process(dir, "-set", "train.steps=40000", "-set", "train.validations=4"))
	reader := exec.Command(cmp.Or(os.Getenv("VMSCHED_PYTHON"), "python3"), "-c", readEvents, dir)
	reader.Stderr = os.Stderr
	var scalars map[string][][2]float32
	envtest.Must(0, json.Unmarshal(envtest.Must(reader.Output())(t), &scalars))(t)
	var validation, loss [][2]float32
	for _, p := range envtest.Must(training.ReadSummary(dir))(t).Curve {
		validation, loss = append(validation, [2]float32{float32(p.Steps), float32(p.Validation)}), append(loss, [2]float32{float32(p.Steps), float32(p.Loss)})
	}
	if !slices.Equal(scalars["validation_synthetic/allocations"], validation) || !slices.Equal(scalars["train/loss"], loss[1:]) {
		t.Errorf("TensorBoard reads %v, want %v and %v", scalars, validation, loss[1:])
	}
}
