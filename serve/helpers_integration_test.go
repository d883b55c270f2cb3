//go:build integration

package serve_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
)

var buildDir string

func TestMain(m *testing.M) {
	buildDir, _ = os.MkdirTemp("", "vmsched") // without it, the build fails and says so
	defer os.RemoveAll(buildDir)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", buildDir, "../cmd/vmsched").CombinedOutput()
})

func binary(t testing.TB) string {
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(buildDir, "vmsched")
}

// vmsched runs a command to its end, and returns its standard output.
func vmsched(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, exec.Command(binary(t), args...))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, &log)
	}
	return string(out)
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	envtest.Must(0, os.WriteFile(path, []byte(text), 0o600))(t)
	return path
}

// service is `vmsched serve` as a process.
type service struct {
	*kubetest.Process
	t      testing.TB
	url    string
	client http.Client
	args   []string
}

// startService returns one that is healthy. If it has a certificate, that is the client's too.
func startService(t testing.TB, args ...string) *service {
	address := "127.0.0.1:" + kubetest.FreePort(t)
	s := &service{t: t, url: "http://" + address, args: append([]string{"serve", "-listen", address}, args...)}
	if at := slices.Index(args, "-tls-cert"); at >= 0 {
		pair := envtest.Must(tls.LoadX509KeyPair(args[at+1], args[slices.Index(args, "-tls-key")+1]))(t)
		security := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
		security.RootCAs.AddCert(pair.Leaf)
		s.url, s.client.Transport = "https://"+address, &http.Transport{TLSClientConfig: security}
	}
	s.start()
	return s
}

func (s *service) start() {
	s.Process = kubetest.Run(s.t, binary(s.t), s.args...)
	kubetest.Eventually(s.t, "serve is healthy", func() bool {
		s.MustRun()
		return s.get("/healthz") == "ok\n"
	})
}

// get returns the body of an answer, or "" if there is none.
func (s *service) get(path string) string {
	response, err := s.client.Get(s.url + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a part is as good as none
	return string(body)
}

func (s *service) metric(name string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindStringSubmatch(s.get("/metrics"))
	if match == nil {
		s.t.Fatalf("there is no metric %s:\n%s", name, s.Output())
	}
	return envtest.Number(s.t, match[1])
}

// awaitPods waits until serve has seen just so many pods bound.
func (s *service) awaitPods(pods int) {
	kubetest.Eventually(s.t, "serve has caught up", func() bool {
		return s.metric("vmsched_pods") == float64(pods) && s.metric("vmsched_unconfirmed_picks") == 0
	})
}

func (s *service) schedulerConfiguration() string {
	return vmsched(s.t, append(s.args, "-print", "scheduler")...)
}

// startPlane returns a control plane on which the printed RBAC has been applied.
func startPlane(t testing.TB) *kubetest.Plane {
	plane := kubetest.Start(t)
	plane.Kubectl(vmsched(t, "serve", "-print", "rbac"), "apply", "--validate=false", "-f", "-")
	return plane
}

func distinct(nodeOf map[string]string) int {
	nodes := map[string]bool{}
	for _, node := range nodeOf {
		nodes[node] = true
	}
	return len(nodes)
}
