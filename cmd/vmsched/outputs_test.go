package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/configtest"
	"github.com/vmsched/vmsched/internal/envtest"
)

// workspace moves to a directory with an input of every kind, and a finished run in runs/a.
func workspace(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"c.yaml": "N: 1\n", "t.csv": "cpu,mem,at,lt\n1,1,0,5\n", "e.csv": "start\n0\n", "tasks.csv": "length\n100\n",
		"nodes.csv": "cpu,mem\n80,180\n", "state.csv": "vm,pm,node,cpu,mem\nx,0,0,1,1\n",
		"power.csv": "cpu,watts,throughput\n0,100,0\n0.5,150,50\n1,200,100\n",
	} {
		envtest.Must(0, os.WriteFile(name, []byte(text), 0o666))(t)
	}
	output(t, "train -config fading -agent a2c -out runs/a", configtest.Flags("train.steps=1000")...)
}

// contents returns all that the regular files under the working directory hold.
func contents(t *testing.T) map[string]string {
	files := map[string]string{}
	envtest.Must(0, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = string(envtest.Must(os.ReadFile(path))(t))
		}
		return err
	}))(t)
	return files
}

func wantRefusal(t *testing.T, line, want string) {
	t.Helper()
	before := contents(t)
	out, _, err := runWith(t, experiment.Builtin(), line)
	if err == nil || !strings.Contains(err.Error(), want) || out != "" {
		t.Errorf("%s gives %v, want %s", line, err, want)
	}
	if !maps.Equal(before, contents(t)) {
		t.Fatalf("%s changed the files", line)
	}
}

func TestNoOutputReplacesAnInputUnderAnyName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need privileges")
	}
	workspace(t)
	envtest.Must(0, os.Symlink(".", "here"))(t)
	const episode = " -config c.yaml -trace t.csv -episodes e.csv -policy runs/a"
	const fleet = " -config fleet -nodes nodes.csv -set cluster_args.power.profile=power.csv -policy best-fit"
	run := "runs/a/policy.safetensors runs/a/metrics.csv runs/a/config.yaml runs/a/curve.png runs/a/checkpoint.safetensors "
	for start, inputs := range map[string]string{
		"eval" + episode + " -per-episode ":                             run + "c.yaml t.csv e.csv",
		"view" + episode + " -out ":                                     run + "c.yaml t.csv e.csv",
		"eval -state state.csv" + fleet + " -placements ":               "nodes.csv power.csv state.csv",
		"view" + fleet + " -out ":                                       "nodes.csv power.csv",
		"eval -config rejecting -nodes nodes.csv -capacity 0 -plot ":    "nodes.csv",
		"view runs -out ":                                               run,
		"export -policy runs/a/policy.safetensors -out ":                run,
		"trace convert -config c.yaml t.csv -force -out ":               "c.yaml t.csv",
		"trace stats -config c.yaml t.csv -plot ":                       "c.yaml t.csv",
		"tasks -config sjf -set tasks=tasks.csv -policy runs/a -gantt ": run + "tasks.csv",
	} {
		for input := range strings.FieldsSeq(inputs) {
			envtest.Must(0, os.Symlink(input, "link.png"))(t)
			for _, name := range []string{input, "here/" + input, "link.png"} {
				wantRefusal(t, start+name, "would overwrite")
			}
			envtest.Must(0, os.Remove("link.png"))(t)
		}
	}
	envtest.Must(0, os.Link("t.csv", "hard.csv"))(t)
	wantRefusal(t, "eval"+episode+" -per-episode hard.csv", "would overwrite")
	envtest.Must(0, os.Rename("e.csv", "out.csv.partial"))(t)
	wantRefusal(t, "eval -config c.yaml -episodes out.csv.partial -per-episode out.csv", "would overwrite")
}

func TestAnOutputMayJoinARunAndBeWrittenAgain(t *testing.T) {
	workspace(t)
	for range 2 {
		output(t, "export -policy runs/a -out runs/a/policy.onnx")
		output(t, "view runs -out runs/page.html")
	}
}

// The trace is missing, so an error about the output shows that it was checked first.
func TestOutputsAreCheckedBeforeTheTraceIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	envtest.Must(0, os.Mkdir("dir.png", 0o777))(t)
	envtest.Must(0, os.WriteFile("kept.png", nil, 0o444))(t)
	for _, start := range []string{
		"view -config fading -policy best-fit -trace none.csv -out ", "trace convert none.csv -force -out ",
		"trace stats none.csv -plot ", "export -policy none -out ", "eval -config fading -trace none.csv -per-episode ",
	} {
		wantRefusal(t, start+"absent/a.png", "there is no directory")
		wantRefusal(t, start+"dir.png", "it is a directory")
		wantRefusal(t, start+"kept.png", "read-only")
	}
	wantRefusal(t, "eval -config fleet -trace none.csv -per-episode a.csv -placements ./a.csv", "-per-episode writes the same file")
	wantRefusal(t, "eval -benchmark benchmark-quick -out kept.png", "is a file, not a directory")
	wantRefusal(t, "trace stats none.csv -plot a.jpg", "must end in .png, .svg or .pdf")
	wantRefusal(t, "tasks -config sjf -gantt a.jpg", "must end in .png, .svg or .pdf")
}
