//go:build integration && unix

package usertest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
)

// publicDir returns a new directory that any user may write to.
func publicDir(t *testing.T) string {
	dir := envtest.Must(os.MkdirTemp("", "vmsched"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkWorks trains, evaluates, exports and advises with a binary in an empty directory, with an empty
// environment, as a user who is not root. It returns the binary's version.
func checkWorks(t *testing.T, binary string) (version string) {
	dir := publicDir(t)
	vmsched := func(line string) string {
		cmd := command(dir, nil, append([]string{binary}, strings.Fields(line)...)...)
		cmd.Env = []string{}
		if os.Geteuid() == 0 {
			const nobody = 65534
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return output(t, cmd)
	}
	const trained = "runs/fading-ppo-1"
	vmsched("train -config fading -agent ppo -set train.steps=50000 -set train.validations=2 -set eval.episodes=50")
	table := vmsched("eval -config fading -set eval.episodes=50 -format csv -policy first-fit -policy " + trained)
	if !strings.Contains(table, "\nfirst-fit,") || !strings.Contains(table, "\n"+trained+",") {
		t.Errorf("the table lacks a policy:\n%s", table)
	}
	vmsched("export -policy " + trained)
	if envtest.Must(os.Stat(filepath.Join(dir, "policy.onnx")))(t).Sys().(*syscall.Stat_t).Uid == 0 {
		t.Error("the commands ran as root")
	}
	vmsched("trace synth -vms 5000 -out vms.csv")
	vmsched("advise -trace vms.csv -set train.steps=1 -set train.validations=1 -out advice")
	envtest.Must(os.Stat(filepath.Join(dir, "advice", "report.html")))(t)
	return strings.Fields(vmsched("version"))[1]
}

// TestGoInstall installs the last commit. Without cgo and with -trimpath, both ways and the release
// script share the packages that one of them compiled.
func TestGoInstall(t *testing.T) {
	const module = "github.com/vmsched/vmsched"
	clone := filepath.Join(t.TempDir(), "vmsched")
	run(t, root, "git", "clone", "--quiet", root, clone)
	install := func(t *testing.T, dir, target string, variables ...string) string {
		bin := publicDir(t)
		output(t, command(dir, append(variables, "GOBIN="+bin, "CGO_ENABLED=0"), "go", "install", "-trimpath", "-modcacherw", target))
		return checkWorks(t, filepath.Join(bin, "vmsched"))
	}
	var versions [2]string
	t.Run("from a clone", func(t *testing.T) { versions[0] = install(t, clone, "./cmd/vmsched") })
	t.Run("through a git URL", func(t *testing.T) {
		run(t, clone, "go", "mod", "graph") // brings the go.mod of every dependency into the cache
		downloads := filepath.Join(run(t, clone, "go", "env", "GOMODCACHE"), "cache", "download")
		versions[1] = install(t, t.TempDir(), module+"/cmd/vmsched@"+run(t, clone, "git", "rev-parse", "HEAD"),
			"GOPRIVATE="+module, "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
			// The rest keeps the test off the network, and its module out of the real cache.
			"GIT_ALLOW_PROTOCOL=file", "GOPROXY=file://"+downloads, "GOSUMDB=off", "GOMODCACHE="+t.TempDir())
	})
	if versions[0] != versions[1] && versions[0] != "" && versions[1] != "" {
		t.Errorf("one commit gave the versions %v", versions)
	}
}

func TestReleaseForThisPlatform(t *testing.T) {
	dist := publicDir(t)
	archive := output(t, command(root, []string{"DIST=" + dist}, "scripts/release.sh", runtime.GOOS+"/"+runtime.GOARCH))
	if checked := run(t, dist, "shasum", "-a", "256", "-c", "SHA256SUMS"); checked != filepath.Base(archive)+": OK" {
		t.Errorf("shasum said %q", checked)
	}
	run(t, dist, "tar", "-xzf", archive)
	unpacked := strings.TrimSuffix(archive, ".tar.gz")
	for name, want := range map[string]string{
		"VERSION":                                checkWorks(t, filepath.Join(unpacked, "vmsched")),
		"LICENSE":                                "MIT",
		"configs/fading.yaml":                    "cluster_args",
		"licenses/go/LICENSE":                    "The Go Authors",
		"licenses/uplot/LICENSE":                 "MIT",
		"licenses/gorgonia.org/gorgonia/LICENSE": "Gorgonia",
	} {
		if text := envtest.Must(os.ReadFile(filepath.Join(unpacked, name)))(t); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}
