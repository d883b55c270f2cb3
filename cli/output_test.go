package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestOutputsKeepClearOfEachOtherAndOfInputsInTheirDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	envtest.Must(0, os.WriteFile("in.csv", nil, 0o666))(t)
	file := func(path string) cli.Output { return cli.Output{Flag: "file", Path: path} }
	dir := func(path string) cli.Output { return cli.Output{Flag: "dir", Path: path, Files: []string{"in.csv"}} }
	for want, outputs := range map[string][]cli.Output{
		"-file writes the same file": {file("new.csv"), file("./new.csv")},
		"-dir writes the same file":  {dir("a"), file("a/in.csv")},
		"would overwrite in.csv":     {dir(".")},
		"in.csv is a file":           {dir("in.csv")},
		"names a directory":          {file("new/")},
	} {
		if err := cli.CheckOutputs([]string{"in.csv"}, outputs...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	envtest.Must(0, cli.CheckOutputs([]string{"in.csv", "best-fit", ""}, file(""), file(""), file(os.DevNull), file(os.DevNull), dir("a/b"), file("new.csv")))(t)
	if left := envtest.Must(os.ReadDir("."))(t); len(left) != 1 {
		t.Errorf("the check left %v", left)
	}
}
