package plancmd_test

import (
	"os"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/plancmd"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/envtest"
)

var files = map[string]string{
	"hosts.csv": "name,cpu,mem,gpu\nash,8,32,0\nbirch,8,32,0\ncedar,8,32,0\n",
	"vms.csv":   "vm,pm,cpu,mem,pinned\nweb,ash,2,4,false\ndb,birch,5,8,true\nlog,birch,1,2,false\nbig,cedar,7,8,false\nextra,cedar,2,4,false\n",
	"gap.csv":   "vm,pm,cpu,mem\npending,,1,\na,ash,1,1\nb,birch,1,\n",
	"gpus.csv":  "vm,pm,cpu,mem,gpu\na,3,1,1,0.5\nb,7,1,1,0.5\nc,7,1,1,1\nd,9,1,1,0.7\ne,9,1,1,0.7\nf,9,1,1,0.7\n",
}

const (
	named    = "-set double_numa=false -effort 0.1 -format csv -nodes hosts.csv -state vms.csv "
	numbered = "-set double_numa=false -effort 0.1 -format csv -set CPU=8 -set cluster_args.GPU=2 -state gpus.csv "
)

func plan(t *testing.T, line string) (out, log, moves string, err error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		envtest.Must(0, os.WriteFile(name, []byte(text), 0o666))(t)
	}
	var stdout, stderr strings.Builder
	err = plancmd.Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &stdout, Err: &stderr}, strings.Fields(line)...)
	written, _ := os.ReadFile("plan.csv") // absent after bad input
	return stdout.String(), stderr.String(), string(written), err
}

func TestEachAimGivesItsFiguresAndItsMoves(t *testing.T) {
	for line, want := range map[string][3]string{
		named + "-moves 5":             {"empty PMs,0,1,1,1,4", "to_node\nweb,ash,0,birch,0\n", "PM cedar: node 0 is overfull by 1 cores"},
		named + "-moves 0":             {"empty PMs,0,0,0,0,0", "to_node\n", ""},
		named + "-moves 1 -for 8x16":   {`"room for 8 cores, 16 GB",0,1,1,1,4`, "web,ash,0,birch,0\n", ""},
		named + "-drain ash":           {"named PMs,0,1,1,1,4", "web,ash,0,birch,0\n", ""},
		numbered + "-moves 1":          {"empty PMs,0,1,1,1,1", "to_node,cards\na,3,0,7,0,1\n", "PM 9: card 0 is overfull by 0.4 GPUs"},
		numbered + "-moves 1 -drain 3": {"named PMs,0,1,1,1,1", "a,3,0,7,0,1\n", ""},
	} {
		out, log, moves, err := plan(t, line)
		if err != nil || !strings.Contains(out, want[0]) || !strings.HasSuffix(moves, want[1]) || !strings.Contains(log, want[2]) {
			t.Errorf("%s gives %v\n%s%s%s", line, err, out, moves, log)
		}
	}
}

func TestADrainThatFallsShortFailsAndSaysWhy(t *testing.T) {
	_, log, moves, err := plan(t, named+"-drain birch")
	if err == nil || !strings.Contains(log, "VM db (5 cores, 8 GB) stays on PM birch: it is pinned") || !strings.HasSuffix(moves, "log,birch,0,ash,0\n") {
		t.Errorf("got %v\n%s%s", err, log, moves)
	}
}

func TestBadInputGetsOneMessageAndNoPlan(t *testing.T) {
	for line, want := range map[string]string{
		"-config fleet":               "give -state",
		"-state vms.csv":              "how large the PMs are",
		named + "-moves -1":           "0 or more",
		named + "-for 16":             "like 16x32",
		named + "-for nanx1":          "like 16x32",
		named + "-for 0x0":            "needs some cores",
		named + "-for 1x1 -drain ash": "not both",
		named + "-drain ash,oak":      `"oak"`,
		numbered + "-drain 1":         `no PM is called "1"`,
		named + "-state gap.csv":      "gap.csv:4: the VM has no size",
		named + "-effort 0":           "above 0",
		named + "-out vms.csv":        "would overwrite",
		named + "-out hosts.csv":      "would overwrite",
	} {
		if out, _, moves, err := plan(t, line); err == nil || !strings.Contains(err.Error(), want) || out+moves != "" {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
}
