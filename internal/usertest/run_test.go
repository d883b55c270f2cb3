//go:build integration

package usertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// root is the top of the repository.
var root, _ = filepath.Abs(filepath.Join("..", ".."))

// command returns a command that runs in dir, with some more environment variables.
func command(dir string, variables []string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), variables...)
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaints)
	}
	return strings.TrimSpace(string(out))
}

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return output(t, command(dir, nil, args...))
}
