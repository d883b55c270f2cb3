package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/queue/server"
)

const asProgram = "VMSCHED_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for a user's program, which has a reward of its own.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	registry := experiment.Builtin()
	registry.Rewards["mine"] = func(t *env.Transition) float64 { return -float64(t.Action) }
	Main(registry)
}

func TestAProgramSweepsItsOwnRewardHereAndOnItsWorkers(t *testing.T) {
	dir, executable := t.TempDir(), envtest.Must(os.Executable())(t)
	program := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), executable, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), asProgram+"=1")
		return cmd
	}
	envtest.Must(0, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(`
scenarios: [fading]
seeds: [1]
set: {agent.name: a2c, trace.vms: 3000, train: {steps: 2000, validations: 1, validation_episodes: 5}}
grid: {agent.reward: [mine]}`), 0o666))(t)
	local := string(envtest.Must(program("sweep", "-config", "s.yaml", "-out", "local", "-format", "csv").Output())(t))
	if !strings.Contains(local, "\nfading,1,mine,") {
		t.Fatalf("the reward has no rank:\n%s", local)
	}

	s := envtest.Must(server.Start(server.Options{Listen: "127.0.0.1:0", Dir: t.TempDir()}))(t)
	t.Cleanup(s.Stop)
	worker := program("worker", "-nats", s.URL(), "-dir", t.TempDir())
	envtest.Must(0, worker.Start())(t)
	t.Cleanup(func() { _ = worker.Wait() }) // the test's context has killed it
	remote := envtest.Must(program("sweep", "-config", "s.yaml", "-out", "remote", "-format", "csv", "-nats", s.URL()).Output())(t)
	if string(remote) != local {
		t.Errorf("the worker gave\n%s\nand this machine\n%s", remote, local)
	}
}
