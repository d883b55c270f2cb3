//go:build integration

// Package kubetest starts a real Kubernetes control plane on loopback, with no kubelet, for tests.
// The programs come from the folder $VMSCHED_KUBE_BIN, or else from the PATH.
package kubetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/vmsched/vmsched/serve/kube"
)

// patience is how long anything may take on a busy machine.
const patience = 2 * time.Minute

// Plane is etcd and kube-apiserver. It ends with the test.
type Plane struct {
	// Kubeconfig gives all rights. Limited gives those of the service account vmsched in the
	// namespace vmsched, which has none until some are applied.
	Kubeconfig, Limited string
	Client              *rest.RESTClient

	t          testing.TB
	dir        string
	etcd, port string
	apiServer  *Process
}

// Start returns a control plane that is ready.
func Start(t testing.TB) *Plane {
	t.Helper()
	p := &Plane{t: t, dir: t.TempDir(), etcd: "http://127.0.0.1:" + FreePort(t), port: FreePort(t)}
	peer := "http://127.0.0.1:" + FreePort(t)
	Run(t, program("etcd"), "--data-dir", p.path("etcd"), "--unsafe-no-fsync", "--log-level", "error",
		"--listen-client-urls", p.etcd, "--advertise-client-urls", p.etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p.check(err)
	encoded, err := x509.MarshalECPrivateKey(key)
	p.check(err)
	p.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))
	admin, limited := rand.Text(), rand.Text()
	p.write("tokens.csv", admin+",admin,1,system:masters\n"+limited+",system:serviceaccount:vmsched:vmsched,2\n")
	p.Kubeconfig = p.write("admin.yaml", p.kubeconfig(admin))
	p.Limited = p.write("limited.yaml", p.kubeconfig(limited))
	p.StartAPIServer()
	return p
}

func (p *Plane) kubeconfig(token string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
users: [{name: test, user: {token: %s}}]
`, p.port, p.path("apiserver.crt"), token)
}

// StartAPIServer starts kube-apiserver, as Start does, and waits until it is ready.
func (p *Plane) StartAPIServer() {
	p.t.Helper()
	p.apiServer = Run(p.t, program("kube-apiserver"), "--etcd-servers", p.etcd, "--cert-dir", p.dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", p.port,
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-key-file", p.path("accounts.key"), "--service-account-signing-key-file", p.path("accounts.key"),
		"--service-account-issuer", "https://127.0.0.1", "--token-auth-file", p.path("tokens.csv"), "--authorization-mode", "RBAC",
		"--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition", "--enable-priority-and-fairness=false")
	Eventually(p.t, "the API server is ready", func() bool {
		p.apiServer.MustRun()
		client, err := kube.Access{Kubeconfig: p.Kubeconfig}.Client() // it fails until the certificate is written
		if err != nil || client.Get().AbsPath("/readyz").MaxRetries(0).Do(p.t.Context()).Error() != nil {
			return false
		}
		if p.Client == nil {
			p.Client = client
		}
		return client.Get().Resource("namespaces").Name(namespace).Do(p.t.Context()).Error() == nil
	})
}

// KillAPIServer ends kube-apiserver without warning.
func (p *Plane) KillAPIServer() { p.apiServer.Kill() }

// Schedule starts kube-scheduler with a KubeSchedulerConfiguration, to which it adds the connection.
func (p *Plane) Schedule(configuration string) *Process {
	p.t.Helper()
	configuration += fmt.Sprintf("\nclientConnection: {kubeconfig: %q, qps: 5000, burst: 5000}\nleaderElection: {leaderElect: false}\n", p.Kubeconfig)
	scheduler := Run(p.t, program("kube-scheduler"), "--config", p.write("scheduler.yaml", configuration), "--secure-port", "0", "-v", "1")
	Eventually(p.t, "kube-scheduler has started", func() bool {
		scheduler.MustRun()
		return strings.Contains(scheduler.Output(), "Starting Kubernetes Scheduler")
	})
	return scheduler
}

// Kubectl runs kubectl with all rights, and returns what it prints.
func (p *Plane) Kubectl(input string, args ...string) string {
	p.t.Helper()
	var log strings.Builder
	cmd := exec.Command(program("kubectl"), append([]string{"--kubeconfig", p.Kubeconfig}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"HOME=" + p.dir}, strings.NewReader(input), &log
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("kubectl %v: %v\n%s", args, err, &log)
	}
	return string(out)
}

func (p *Plane) path(name string) string { return filepath.Join(p.dir, name) }

func (p *Plane) write(name, text string) string {
	p.check(os.WriteFile(p.path(name), []byte(text), 0o600))
	return p.path(name)
}

func (p *Plane) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func program(name string) string { return filepath.Join(os.Getenv("VMSCHED_KUBE_BIN"), name) }

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// Eventually waits for something to become true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(time.Millisecond+time.Since(began)/10, 100*time.Millisecond)) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Process is a program that a test has started.
type Process struct {
	t     testing.TB
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// Run starts a program, with an empty environment, and kills it when the test ends.
func Run(t testing.TB, name string, args ...string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p := &Process{t: t, cmd: exec.Command(name, args...), log: log.Name(), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = []string{}, log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := p.cmd.Start(); err != nil {
		t.Fatalf("%v; .ci/run installs it", err)
	}
	go func() {
		_ = p.cmd.Wait() // most are killed
		close(p.ended)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) } // it may have ended

// Wait waits for the process to end, and returns its exit code.
func (p *Process) Wait() int {
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process without warning.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	p.Wait()
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output returns all that the process has printed.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.log) // Run made it
	return string(text)
}

// MustRun fails the test if the process has ended.
func (p *Process) MustRun() {
	p.t.Helper()
	select {
	case <-p.ended:
		p.t.Fatalf("%s ended:\n%s", p.cmd.Path, p.Output())
	default:
	}
}
