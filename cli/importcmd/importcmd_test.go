package importcmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/importcmd"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

func run(t *testing.T, c cli.Command, args ...string) (text string, err error) {
	var out strings.Builder
	err = c.Run(t.Context(), cli.Console{Out: &out, Err: &out}, args...)
	return out.String(), err
}

// readBack imports, and describes all that the other commands then read, a line for each PM and VM.
func readBack(t *testing.T, args ...string) (summary, read string) {
	dir := t.TempDir()
	summary = envtest.Must(run(t, importcmd.Import, append(args, "-out", dir)...))(t)
	layers := envtest.Must(config.Layers([]string{"fleet", filepath.Join(dir, "cluster.yaml")}, "cluster_args.state="+filepath.Join(dir, "state.csv")))(t)
	c := envtest.Must(config.Load(nil, layers...))(t)
	c = envtest.Must(config.Parse(nil, "saved", c.YAML()))(t)
	sim, state := envtest.Must(c.Simulator())(t), envtest.Must(c.ReadState())(t)
	if notes := slices.Concat(sim.Notes(), state.Reading.Notes); len(notes) > 0 {
		t.Errorf("reading warns: %q", notes)
	}
	amounts := func(v trace.Vector) string {
		return fmt.Sprintf("%g/%.5g/%g/%g/%g", v[0].Float(), v[1].Float(), v[2].Float(), v[3].Float(), v[4].Float())
	}
	var text strings.Builder
	for pm, m := range state.Layout.Machines {
		fmt.Fprintf(&text, "pm %s %s closed=%v\n", state.Layout.Names[pm], amounts(m.Capacity), m.Closed)
	}
	for _, vm := range state.Residents {
		fmt.Fprintf(&text, "running %s on %d for %gh pinned=%v\n", vm.Name, vm.PM, vm.Age.Hours(), vm.Terms.Pinned)
	}
	for i, vm := range sim.Trace.VMs {
		r, end := sim.Request(i), "never"
		if vm.Release != trace.Never {
			end = fmt.Sprint(vm.Release.Hours())
		}
		accepted := slices.DeleteFunc(slices.Clone(state.Layout.Names), func(name string) bool {
			return !state.Layout.Machines[slices.Index(state.Layout.Names, name)].Labels.Satisfy(r.Terms.Accepts)
		})
		fmt.Fprintf(&text, "vm %g-%s %s %q limit=%d %v\n", vm.Arrival.Hours(), end, amounts(r.Size), r.Terms.Group, r.Terms.Limit, accepted)
	}
	envtest.Run(t, sim, env.PolicyFunc((*env.Observation).FirstLegal), env.Episode{})
	return summary, text.String()
}

func TestAKubectlExportReadsBackAsKubernetesCountsIt(t *testing.T) {
	const want = `pm a 7.81/31.75/0/100/109 closed=false
pm b 8/32/0/0/110 closed=true
pm gpu 32/128/3/0/110 closed=false
running shop/web-5d8f-x on 0 for 11h pinned=false
running shop/virt-launcher-db-x on 1 for 10h pinned=false
running shop/train on 2 for 9h pinned=true
vm 0-never 2.1/2/0/0/1 "shop/web" limit=1 [a b]
vm 1-never 4.25/8.125/0/0/1 "shop/db" limit=0 [a b]
vm 2-never 8/32/2/0/1 "" limit=0 [gpu]
vm 3-3.5 1/1/0/10/1 "shop/report" limit=0 [a b]
`
	text := string(envtest.Must(os.ReadFile("testdata/cluster.json"))(t))
	powerShell := envtest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))(t)
	for _, text := range []string{text, powerShell, text + text} {
		path := filepath.Join(t.TempDir(), "cluster.json")
		envtest.Must(0, os.WriteFile(path, []byte(text), 0o666))(t)
		summary, got := readBack(t, path)
		if got != want {
			t.Errorf("got\n%s", got)
		}
		for _, line := range []string{"3 nodes, 3 running pods, 4 pods", "1 pods with a node selector", "constraints of 1 pods", "1 with persistent volumes", "left out: 1"} {
			if !strings.Contains(summary, line) {
				t.Errorf("%q is not in\n%s", line, summary)
			}
		}
	}
}

func TestAnOpenStackExportReadsBack(t *testing.T) {
	const want = `pm a.example 120/186/0/950/0 closed=false
pm b.example 64/63.5/0/500/0 closed=true
running web on 0 for 54h pinned=false
running db on 1 for 30h pinned=false
vm 0-1 1/2/0/20/0 "lab" limit=0 [a.example b.example]
vm 24-never 2/4/0/30/0 "frontends" limit=2 [a.example b.example]
vm 48-never 8/32/0/0/0 "shop" limit=0 [a.example b.example]
vm 72-78 4/0.5/0/20/0 "lab" limit=0 [a.example b.example]
`
	summary, got := readBack(t, "-hosts", "testdata/hosts.tsv", "-instances", "testdata/instances.tsv")
	if got != want || !strings.Contains(summary, "shelved ones, and are left out: 1") {
		t.Errorf("got\n%s%s", summary, got)
	}
}

func TestBadInputIsRefusedAndReplacesNothing(t *testing.T) {
	export := string(envtest.Must(os.ReadFile("testdata/cluster.json"))(t))
	hosts := string(envtest.Must(os.ReadFile("testdata/hosts.tsv"))(t))
	t.Chdir(t.TempDir())
	files := map[string]string{
		"good.json": export, "cut.json": export[:900], "yaml.json": "apiVersion: v1\n", "pods.json": `{"items": []}`, "empty.yaml": "",
		"amount.json": strings.Replace(export, "7910m", "lots", 1), "hosts.tsv": hosts, "trace.csv": export,
	}
	for name, text := range files {
		envtest.Must(0, os.WriteFile(name, []byte(text), 0o666))(t)
	}
	group := cli.Command{Commands: []cli.Command{importcmd.Import, importcmd.Record}}
	for line, want := range map[string]string{
		"import good.json":                                      "-out",
		"import -out new":                                       "give either",
		"import -out new -hosts hosts.tsv":                      "give either",
		"import -out new cut.json":                              "cut short",
		"import -out new yaml.json":                             "not the output of kubectl",
		"import -out new pods.json":                             "lists no nodes",
		"import -out new amount.json":                           `"a": quantities`,
		"import -out new -hosts hosts.tsv -instances hosts.tsv": "uuid",
		"import -out . good.json":                               "-force replaces it",
		"import -out . -force trace.csv":                        "would overwrite",
		"record -out new":                                       "give either -kubeconfig",
		"record -out new -kubeconfig empty.yaml":                "names no cluster",
	} {
		if _, err := run(t, group, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
	if left := envtest.Must(os.ReadDir("."))(t); len(left) != len(files) || string(envtest.Must(os.ReadFile("trace.csv"))(t)) != export {
		t.Errorf("left %v", left)
	}
}
