//go:build integration

package sweepcmd

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vmsched/vmsched/cli/internal/natsflags"
	"github.com/vmsched/vmsched/internal/envtest"
)

var program string // vmsched, as built by TestMain

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "vmsched")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "vmsched.exe")
	if output, err := exec.Command("go", "build", "-o", program, "../../cmd/vmsched").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, output)
	}
	m.Run()
}

// process is a running vmsched with a working directory of its own.
type process struct {
	*testing.T
	cmd   *exec.Cmd
	log   string // the file of both its outputs
	ended chan struct{}
}

func start(t *testing.T, args ...string) *process { return launch(t, exec.Command(program, args...)) }

func launch(t *testing.T, cmd *exec.Cmd) *process {
	dir := t.TempDir()
	p := &process{T: t, cmd: cmd, log: filepath.Join(dir, "log"), ended: make(chan struct{})}
	log := envtest.Must(os.Create(p.log))(t)
	defer log.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, log, log
	p.cmd.Env = append(os.Environ(), natsflags.TokenVariable+"=a token")
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.cmd.Wait(); close(p.ended) }()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%q:\n%s", cmd.Args, p.output())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

func (p *process) output() string { return string(envtest.Must(os.ReadFile(p.log))(p.T)) }

const patience = 2 * time.Minute

// await waits until the output matches pattern, and returns the last group of the match.
func (p *process) await(pattern string) string {
	p.Helper()
	for re, deadline := regexp.MustCompile(pattern), time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := re.FindStringSubmatch(p.output()); match != nil {
			return match[len(match)-1]
		}
	}
	p.Fatalf("the output never matched %s", pattern)
	return ""
}

// exits waits for the process to end with this code.
func (p *process) exits(code int) {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Fatal("it did not end")
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("it ended with code %d, want %d", got, code)
	}
}

func (p *process) url() string { return p.await(`worker -nats nats://(\S+)\n`) }

func serve(t *testing.T, address, store string) *process {
	return start(t, "sweep", "-listen", address, "-store", store)
}

func worker(t *testing.T, url string) *process {
	w := start(t, "worker", "-nats", url, "-slots", "1", "-dir", ".")
	w.await("ready for jobs")
	return w
}

// finished counts the jobs that the workers have trained to the end.
func finished(workers ...*process) (n int) {
	for _, w := range workers {
		n += strings.Count(w.output(), " finished ")
	}
	return n
}

// fingerprint lists a hash of each policy, config, table and plot in out.
func fingerprint(t *testing.T, out string) string {
	var list strings.Builder
	for _, pattern := range []string{"results.*", "runs.csv", "best*.yaml", "*.png", "jobs/*/policy.safetensors", "jobs/*/config.yaml"} {
		for _, path := range envtest.Must(filepath.Glob(filepath.Join(out, pattern)))(t) {
			fmt.Fprintf(&list, "%s %x\n", strings.TrimPrefix(path, out), sha256.Sum256(envtest.Must(os.ReadFile(path))(t)))
		}
	}
	return list.String()
}
